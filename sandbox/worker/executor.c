#include "sandbox/worker/executor.h"

#include <pthread.h>

enum { STACK_SIZE = 256 << 10 };
enum { FINISHED, QUEUED, RUNNING }; /* for pd_executor_task.state */

/* The lock guards the list, and the `next` and `state` of the tasks in it. */
typedef struct task_queue {
    pthread_mutex_t lock;
    pthread_cond_t submitted, finished;
    pd_executor_task *oldest; /* the tasks that are queued or running */
    bool has_started;
} task_queue;

/* Tasks of a series start in order, so one may start if it is queued and no other of its series is
 * running. Two threads have at most one other task running. */
static pd_executor_task *first_ready(const task_queue *queue) {
    const pd_executor_task *running = NULL;
    for (pd_executor_task *task = queue->oldest; task; task = task->next) {
        if (task->state == RUNNING)
            running = task;
        else if (!running || running->series != task->series)
            return task;
    }
    return NULL;
}

/* Call it with the lock held. False if no task can start now. */
static bool run_one(task_queue *queue) {
    pd_executor_task *task = first_ready(queue);
    if (!task) return false;
    task->state = RUNNING;
    pthread_mutex_unlock(&queue->lock);
    task->run(task);
    pthread_mutex_lock(&queue->lock);
    pd_executor_task **link = &queue->oldest;
    while (*link != task) link = &(*link)->next;
    *link = task->next;
    task->state = FINISHED;
    return true;
}

static void *serve(void *context) {
    task_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    queue->has_started = true;
    for (;;) {
        pthread_cond_signal(&queue->finished);
        while (!run_one(queue)) pthread_cond_wait(&queue->submitted, &queue->lock);
    }
    return NULL;
}

static void submit(void *context, pd_executor_task *task) {
    task_queue *queue = context;
    task->next = NULL;
    task->state = QUEUED;
    pthread_mutex_lock(&queue->lock);
    pd_executor_task **link = &queue->oldest;
    while (*link) link = &(*link)->next;
    *link = task;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->submitted);
}

/* Rather than sleep, the caller runs tasks itself. So the parts of a directory decompress side by
 * side, and a busy second core holds nothing up. */
static void wait_for(void *context, pd_executor_task *task) {
    task_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    bool has_run_one = false;
    while (task ? task->state != FINISHED : queue->oldest != NULL) {
        if (run_one(queue))
            has_run_one = true;
        else
            pthread_cond_wait(&queue->finished, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    if (has_run_one) pthread_cond_signal(&queue->submitted); /* the next of its series can start */
}

const pd_executor *executor_start(void) {
    static task_queue queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
                               .submitted = PTHREAD_COND_INITIALIZER,
                               .finished = PTHREAD_COND_INITIALIZER};
    static const pd_executor executor = {&queue, submit, wait_for};
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0) return NULL;
    bool started = pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0 &&
                   pthread_create(&thread, &attributes, serve, &queue) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) return NULL;
    /* A new thread makes system calls of its own, which the filter would not allow. */
    pthread_mutex_lock(&queue.lock);
    while (!queue.has_started) pthread_cond_wait(&queue.finished, &queue.lock);
    pthread_mutex_unlock(&queue.lock);
    return &executor;
}
