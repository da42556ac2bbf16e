#include "support/host/late_executor.h"

#include "support/checks/require.h"

static pd_executor_task *oldest;

static void submit(void *context, pd_executor_task *task) {
    (void)context;
    pd_executor_task **link = &oldest;
    for (; *link; link = &(*link)->next) REQUIRE(*link != task, "a task is not submitted twice");
    task->next = NULL;
    task->state = true;
    *link = task;
}

static void wait_for(void *context, pd_executor_task *task) {
    (void)context;
    while (oldest && (!task || task->state)) {
        pd_executor_task *next = oldest;
        oldest = next->next;
        next->run(next);
        next->state = false;
    }
}

const pd_executor test_late_executor = {NULL, submit, wait_for};
