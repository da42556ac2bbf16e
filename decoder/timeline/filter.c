#include "timeline/filter.h"

#include "base/choice.h"
#include "base/cursor.h"

enum fit { FITS_NOT, FITS_LOOSELY, FITS_EXACTLY };

pd_sieve pd_sieve_for(const pd_filter *filter) {
    bool chooses = filter->event[0] || filter->comm[0] || filter->pids.count ||
                   filter->tids.count || filter->cpus.count || filter->from || filter->to;
    return (pd_sieve){.filter = filter, .keeps_all = !chooses};
}

/* Nothing, ":upp" or "/period=1/u"; but not the second half of "sched:sched_switch". */
static bool is_modifiers(pd_cursor rest) {
    if (pd_peek(&rest) == '/') return true;
    if (rest.left && !pd_accept(&rest, ":")) return false;
    while (rest.left)
        if (!strchr("ukhIGHpPSDWebR", pd_u8(&rest))) return false;
    return true;
}

static enum fit event_fit(pd_bytes name, const char *wanted) {
    if (pd_bytes_are(name, wanted)) return FITS_EXACTLY;
    pd_cursor rest = pd_cursor_over(name, false);
    if (pd_accept(&rest, wanted) && is_modifiers(rest)) return FITS_LOOSELY;

    /* "cycles" also stands for a hybrid CPU's "cpu_core/cycles/". */
    rest = pd_cursor_over(name, false);
    (void)pd_take_until(&rest, '/');
    bool inside = pd_accept(&rest, wanted) && strchr("/:,", pd_peek(&rest));
    return inside ? FITS_LOOSELY : FITS_NOT;
}

static bool keeps_event(pd_sieve *sieve, pd_context *cx, const pd_recording *recording,
                        uint32_t event) {
    while (sieve->event_fits.count < recording->event_count) {
        enum fit fit =
            event_fit(recording->events[sieve->event_fits.count]->name, sieve->filter->event);
        if (!PD_APPEND(cx, &sieve->event_fits, (uint8_t)fit)) return false;
        sieve->has_exact_event |= fit == FITS_EXACTLY;
    }
    return sieve->event_fits.items[event] == (sieve->has_exact_event ? FITS_EXACTLY : FITS_LOOSELY);
}

/* The whole list is tried too, for a name with a comma in it. */
static bool is_listed(pd_bytes name, const char *list) {
    for (pd_cursor rest = pd_cursor_over(pd_string(list), false); rest.left;)
        if (pd_bytes_equal(pd_take_until(&rest, ','), name)) return true;
    return pd_bytes_are(name, list);
}

static bool keeps_name(pd_sieve *sieve, const pd_machine *machine, uint32_t name) {
    while (sieve->name_fits.count <= name) {
        pd_bytes next = machine->names.strings.items[sieve->name_fits.count];
        if (!PD_APPEND(machine->cx, &sieve->name_fits, is_listed(next, sieve->filter->comm)))
            return false;
    }
    return sieve->name_fits.items[name];
}

bool pd_sieve_keeps(pd_sieve *sieve, const pd_machine *machine, const pd_recording *recording,
                    const pd_entry *sample, uint32_t identity) {
    const pd_filter *filter = sieve->filter;
    const pd_named_thread *thread = &machine->identities.items[identity];
    return sample->time >= filter->from && (!filter->to || sample->time <= filter->to) &&
           pd_is_chosen(&filter->pids, (uint32_t)thread->pid) &&
           pd_is_chosen(&filter->tids, (uint32_t)thread->tid) &&
           pd_is_chosen(&filter->cpus, (uint32_t)sample->as.sample.cpu) &&
           (!filter->comm[0] || keeps_name(sieve, machine, thread->name)) &&
           (!filter->event[0] || keeps_event(sieve, machine->cx, recording, sample->event));
}
