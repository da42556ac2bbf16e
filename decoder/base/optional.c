#include "base/optional.h"

#include "base/problems.h"
#include "common/checked.h"

/* An entered context cannot be closed, yet the run still allocates a little meanwhile: to open a
 * file, say, or to warn. So optional memory leaves this share of the limit free, and at least
 * LEAST_RESERVE bytes. */
enum { RESERVE_SHARE = 8, LEAST_RESERVE = 256 << 10 };

static bool leaves_reserve(const pd_budget *budget, uint64_t more) {
    uint64_t reserve = pd_max(budget->limit / RESERVE_SHARE, LEAST_RESERVE);
    return pd_add_capped(more, reserve) <= budget->limit - budget->held;
}

void pd_optional_close(pd_optional *optional) {
    if (!optional->cx) return;
    pd_budget *budget = &optional->run->budget;
    *(optional->newer ? &optional->newer->older : &budget->newest_optional) = optional->older;
    if (optional->older) optional->older->newer = optional->newer;
    pd_budget_release_all(&optional->cx->budget);
    pd_budget_release(budget, optional->cx);
    optional->cx = NULL;
    optional->is_entered = false;
}

void pd_optional_close_all(pd_context *run) {
    while (run->budget.newest_optional) pd_optional_close(run->budget.newest_optional);
}

static bool reclaim(pd_budget *budget) {
    pd_optional *victim = budget->newest_optional;
    if (victim && victim->is_entered) victim = victim->older;
    if (victim) pd_optional_close(victim);
    return victim;
}

/* The run's budget is the host of an optional context, which may push out only newer ones. */
static void *resize(void *context, void *block, size_t old_size, size_t size) {
    pd_optional *optional = context;
    pd_budget *budget = &optional->run->budget;
    if (!size) {
        pd_budget_release(budget, block);
        return NULL;
    }
    while (!optional->cx->stopped) {
        pd_region *outer = pd_enter_region(optional->run, optional->region);
        void *resized = leaves_reserve(budget, size - pd_min(old_size, size))
                            ? pd_budget_try_resize(budget, block, size, 1)
                            : NULL;
        pd_enter_region(optional->run, outer);
        if (resized || budget->newest_optional == optional) return resized;
        pd_optional_close(budget->newest_optional);
    }
    return NULL;
}

bool pd_optional_open(pd_optional *optional, pd_context *run) {
    pd_budget *budget = &run->budget;
    *optional =
        (pd_optional){.run = run, .region = budget->region, .older = budget->newest_optional};
    if (leaves_reserve(budget, sizeof *run))
        optional->cx = pd_budget_try_resize(budget, NULL, 1, sizeof *run);
    if (!optional->cx) return false;
    pd_context_open(optional->cx, &(pd_memory){optional, resize}, &run->options);
    optional->cx->budget.is_optional = true;
    if (optional->older) optional->older->newer = optional;
    budget->newest_optional = optional;
    budget->reclaim = reclaim;
    return pd_optional_enter(optional);
}

bool pd_optional_enter(pd_optional *optional) {
    while (optional->cx && !leaves_reserve(&optional->run->budget, 0))
        pd_optional_close(optional->run->budget.newest_optional);
    if (!optional->cx) return false;
    optional->is_entered = true;
    return true;
}

bool pd_optional_leave(pd_optional *optional) {
    optional->is_entered = false;
    if (!optional->cx->stopped) return true;
    optional->expanded_too_far = !pd_reported(optional->cx, PD_CODE_MEMORY_LIMIT);
    pd_optional_close(optional);
    return false;
}
