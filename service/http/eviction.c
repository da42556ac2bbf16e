#include "service/http/eviction.h"

#include "common/checked.h"
#include "service/http/request.h"

/* A younger connection may be just about to send its request. */
enum { STALE_AFTER_US = 1000000 };

/* The connection with the highest score is cut off. Members are compared from first to last. */
typedef struct eviction_score {
    uint64_t held; /* by its client; 0 if the connection is to be spared */
    uint64_t idleness;
    uint64_t age;
} eviction_score;

static bool exceed(eviction_score one, eviction_score other) {
    if (one.held != other.held) return one.held > other.held;
    if (one.idleness != other.idleness) return one.idleness > other.idleness;
    return one.age > other.age;
}

/* NULL if all are to be spared. */
static connection *find_worst(connection_list *list, const connection *exempt,
                              eviction_score (*score_of)(const connection *, uint64_t now)) {
    uint64_t now = clock_microseconds();
    connection *worst = NULL;
    eviction_score most = {0};
    for (connection *each = LIST_FIRST(&list->open); each; each = LIST_NEXT(each, link)) {
        if (each->is_cut_off || each == exempt) continue;
        eviction_score its = score_of(each, now);
        if (!its.held || !exceed(its, most)) continue;
        worst = each;
        most = its;
    }
    return worst;
}

static eviction_score score_without_upload(const connection *each, uint64_t now) {
    enum { FRESH = 0, WAITING = 1, STALLED = 2, IDLE = 3 }; /* scores */
    if (each->has_upload_slot) return (eviction_score){0};
    uint64_t age = now - each->phase_start;
    unsigned state = each->phase == PHASE_WAITING ? WAITING
                     : age < STALE_AFTER_US       ? FRESH
                     : each->phase == PHASE_IDLE  ? IDLE
                                                  : STALLED;
    return (eviction_score){each->account->connections - each->account->upload_slots, state, age};
}

static eviction_score score_idle(const connection *each, uint64_t now) {
    uint64_t age = now - each->phase_start;
    bool may_go = each->phase == PHASE_IDLE && age >= STALE_AFTER_US && connection_is_surplus(each);
    return (eviction_score){may_go ? each->account->connections : 0, .age = age};
}

/* A connection that falls behind the minimum rate gets near its deadline. One that waits for its
 * decode is not slow. */
static uint64_t slowness(const connection *each) {
    return each->phase == PHASE_DECODE ? 0 : UINT64_MAX - each->deadline;
}

static eviction_score score_upload(const connection *each, uint64_t now) {
    (void)now;
    return (eviction_score){each->has_upload_slot ? each->account->upload_slots : 0,
                            .idleness = slowness(each)};
}

static eviction_score score_storage(const connection *each, uint64_t now) {
    (void)now;
    const request *upload = each->has_upload_slot ? each->owner : NULL;
    if (!upload || upload->task.input.size + upload->task.output.size == 0)
        return (eviction_score){0};
    return (eviction_score){each->account->stored_bytes, .idleness = slowness(each)};
}

void evict_for_newcomer(connection_list *list, const connection *newcomer) {
    if (list->count <= list->config->max_connections + SPARE_CONNECTIONS) return;
    connection *worst = find_worst(list, newcomer, score_without_upload);
    if (!worst) return;
    connection_cut_off(worst, worst->phase == PHASE_WAITING ? REPLY_TOO_MANY_CONNECTIONS
                                                            : REPLY_SLOW_CLIENT);
}

void evict_idle_connections(connection_list *list) {
    while (list->count > list->config->max_connections) {
        connection *worst = find_worst(list, NULL, score_idle);
        if (!worst) return;
        connection_cut_off(worst, REPLY_ABANDONED);
    }
}

bool evict_for_upload_slot(connection_list *list, const client_account *asker) {
    if (list->upload_slots < list->config->max_connections) return true;
    connection *worst = find_worst(list, NULL, score_upload);
    if (!worst || !may_take_one(asker->upload_slots, worst->account->upload_slots)) return false;
    connection_cut_off(worst, REPLY_TOO_MANY_CONNECTIONS);
    return true;
}

bool evict_for_storage(void *list, const client_account *asker, uint64_t size) {
    connection *worst = find_worst(list, NULL, score_storage);
    if (!worst || worst->account->stored_bytes <= pd_add_capped(asker->stored_bytes, size)) {
        return false;
    }
    connection_cut_off(worst, REPLY_SPOOL_FULL);
    return true;
}
