#include "profile/rankings.h"

static bool start_ranking(pd_context *cx, pd_ranking *ranking, size_t count) {
    for (uint32_t number = 0; number < count; number++)
        if (!PD_APPEND(cx, ranking, (pd_rank){.number = number})) return false;
    return true;
}

static int by_weight(const void *a, const void *b, void *profile) {
    return pd_order(pd_weigh(profile, ((const pd_rank *)b)->weight),
                    pd_weigh(profile, ((const pd_rank *)a)->weight));
}

static bool end_ranking(const pd_profile *profile, pd_ranking *ranking) {
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++)
        if (PD_AT(ranking, i).weight.samples) PD_AT(ranking, kept++) = PD_AT(ranking, i);
    PD_TRUNCATE(ranking, kept);
    return PD_SORT(profile->cx, ranking, by_weight, (void *)profile);
}

bool pd_rank_profile(const pd_profile *profile, pd_rankings *rankings) {
    const pd_machine *machine = profile->machine;
    *rankings = (pd_rankings){0};
    if (!start_ranking(profile->cx, &rankings->threads, machine->named_threads.count) ||
        !start_ranking(profile->cx, &rankings->names, machine->names.strings.count) ||
        !start_ranking(profile->cx, &rankings->modules, profile->modules.count))
        return false;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        if (row->event != profile->busiest_event) continue;
        uint32_t module = PD_AT(&profile->locations, row->stack.leaf).module;
        pd_weight_add(&PD_AT(&rankings->threads, row->thread).weight, row->weight);
        pd_weight_add(&PD_AT(&rankings->modules, module).weight, row->weight);
    }
    if (!end_ranking(profile, &rankings->threads) || !end_ranking(profile, &rankings->modules))
        return false;

    for (size_t i = 0; i < rankings->threads.count; i++) {
        const pd_rank *rank = &PD_AT(&rankings->threads, i);
        const pd_named_thread *thread = &PD_AT(&machine->named_threads, rank->number);
        pd_rank *name = &PD_AT(&rankings->names, thread->name);
        pd_weight_add(&name->weight, rank->weight);
        name->threads++;
        name->tid = thread->tid;
    }
    return end_ranking(profile, &rankings->names);
}
