#include "service/shedding.h"

#include "common/checked.h"
#include "service/request.h"

/* A younger connection may be just about to send its request. */
enum { STALE_AFTER_US = 1000000 };

/* The connection that has the greatest of these is cut off. Earlier members count first. */
typedef struct demerits {
    uint64_t held; /* by its client; 0 if the connection is to be spared */
    uint64_t uselessness;
    uint64_t age;
} demerits;

static bool exceed(demerits one, demerits other) {
    if (one.held != other.held) return one.held > other.held;
    if (one.uselessness != other.uselessness) return one.uselessness > other.uselessness;
    return one.age > other.age;
}

/* NULL if all are to be spared. */
static connection *find_worst(connection_list *list, const connection *exempt,
                              demerits (*judge)(const connection *, uint64_t now)) {
    uint64_t now = clock_microseconds();
    connection *worst = NULL;
    demerits most = {0};
    for (connection *each = LIST_FIRST(&list->open); each; each = LIST_NEXT(each, link)) {
        if (each->is_cut_off || each == exempt) continue;
        demerits its = judge(each, now);
        if (!its.held || !exceed(its, most)) continue;
        worst = each;
        most = its;
    }
    return worst;
}

static demerits judge_unseated(const connection *each, uint64_t now) {
    enum { FRESH, WAITING, STALLED, IDLE };
    if (each->has_seat) return (demerits){0};
    uint64_t age = now - each->phase_start;
    unsigned state = each->phase == PHASE_WAITING ? WAITING
                     : age < STALE_AFTER_US       ? FRESH
                     : each->phase == PHASE_IDLE  ? IDLE
                                                  : STALLED;
    return (demerits){each->account->connections - each->account->seats, state, age};
}

static demerits judge_idle(const connection *each, uint64_t now) {
    uint64_t age = now - each->phase_start;
    bool may_go = each->phase == PHASE_IDLE && age >= STALE_AFTER_US && connection_is_surplus(each);
    return (demerits){may_go ? each->account->connections : 0, .age = age};
}

/* The nearer its deadline, the further it is behind the minimum rate. A decode has none. */
static uint64_t slowness(const connection *each) {
    return each->phase == PHASE_DECODE ? 0 : UINT64_MAX - each->deadline;
}

static demerits judge_seated(const connection *each, uint64_t now) {
    (void)now;
    return (demerits){each->has_seat ? each->account->seats : 0, .uselessness = slowness(each)};
}

static demerits judge_spooling(const connection *each, uint64_t now) {
    (void)now;
    const request *upload = each->has_seat ? each->owner : NULL;
    if (!upload || upload->task.input.size + upload->task.output.size == 0) return (demerits){0};
    return (demerits){each->account->spool_bytes, .uselessness = slowness(each)};
}

void shed_for_newcomer(connection_list *list, const connection *newcomer) {
    if (list->count <= list->config->max_connections + SPARE_CONNECTIONS) return;
    connection *worst = find_worst(list, newcomer, judge_unseated);
    if (!worst) return;
    connection_cut_off(worst, worst->phase == PHASE_WAITING ? OUTCOME_TOO_MANY_CONNECTIONS
                                                            : OUTCOME_SLOW_CLIENT);
}

void shed_idle_connections(connection_list *list) {
    while (list->count > list->config->max_connections) {
        connection *worst = find_worst(list, NULL, judge_idle);
        if (!worst) return;
        connection_cut_off(worst, OUTCOME_ABANDONED);
    }
}

bool shed_for_seat(connection_list *list, const client_account *asker) {
    if (list->seats < list->config->max_connections) return true;
    connection *worst = find_worst(list, NULL, judge_seated);
    if (!worst || !may_take_one(asker->seats, worst->account->seats)) return false;
    connection_cut_off(worst, OUTCOME_TOO_MANY_CONNECTIONS);
    return true;
}

bool shed_for_spool(void *list, const client_account *asker, uint64_t size) {
    connection *worst = find_worst(list, NULL, judge_spooling);
    if (!worst || worst->account->spool_bytes <= pd_add_capped(asker->spool_bytes, size)) {
        return false;
    }
    connection_cut_off(worst, OUTCOME_SPOOL_FULL);
    return true;
}
