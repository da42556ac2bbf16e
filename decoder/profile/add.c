#include "profile/add.h"

#include "profile/rows.h"

/* Each list gives the sum's number for each item of the added profile. */
struct addition {
    pd_context *cx;
    pd_profile_sum *sum;
    pd_profile *to;
    const pd_profile *from;
    pd_index_list strings, files, modules, functions, lines, locations, callers, events, labels,
        threads;
    pd_buffer key;
};

static void add_to_key(struct addition *a, const void *bytes, size_t size) {
    PD_IGNORE(pd_buffer_add(a->cx, &a->key, pd_bytes_at(bytes, size)));
}

/* Notes the number that `known` has for the key in hand. True if that is new. */
static bool number_key(struct addition *a, pd_interner *known, pd_index_list *numbers) {
    size_t count = known->strings.count;
    uint32_t number = pd_intern(a->cx, known, pd_buffer_bytes(&a->key));
    PD_CLEAR(&a->key);
    return PD_APPEND(a->cx, numbers, number) && number == count;
}

static bool add_texts(struct addition *a, pd_interner *to, const pd_interner *from,
                      pd_index_list *numbers) {
    for (size_t i = 0; i < from->strings.count; i++)
        PD_IGNORE(PD_APPEND(a->cx, numbers, pd_intern(a->cx, to, PD_AT(&from->strings, i))));
    return !a->cx->stopped;
}

static bool add_modules(struct addition *a) {
    for (size_t i = 0; i < a->from->modules.count && !a->cx->stopped; i++)
        PD_IGNORE(
            PD_APPEND(a->cx, &a->modules,
                      pd_match_module(&a->sum->matcher, a->to, &PD_AT(&a->from->modules, i))));
    return !a->cx->stopped;
}

static uint64_t shift_of(const struct addition *a, uint32_t module) {
    return pd_shift_between(&PD_AT(&a->from->modules, module),
                            &PD_AT(&a->to->modules, PD_AT(&a->modules, module)));
}

static bool add_functions(struct addition *a) {
    for (size_t i = 0; i < a->from->functions.count && !a->cx->stopped; i++) {
        pd_function function = PD_AT(&a->from->functions, i);
        if (function.start) function.start += shift_of(a, function.module);
        function.module = PD_AT(&a->modules, function.module);
        function.file = PD_AT(&a->files, function.file);
        PD_IGNORE(
            PD_APPEND(a->cx, &a->functions, pd_match_function(&a->sum->matcher, a->to, function)));
    }
    return !a->cx->stopped;
}

static bool add_locations(struct addition *a) {
    for (uint32_t i = 0; i < a->from->locations.count && !a->cx->stopped; i++) {
        pd_line_list lines = pd_lines_of(a->from, i);
        for (size_t k = 0; k < lines.count; k++) {
            pd_line line = PD_AT(&lines, k);
            line = (pd_line){PD_AT(&a->functions, line.function), PD_AT(&a->files, line.file),
                             line.number};
            add_to_key(a, &line, sizeof line);
        }
        (void)number_key(a, &a->to->line_lists, &a->lines);
        if (a->cx->stopped) break;
        pd_location location = PD_AT(&a->from->locations, i);
        uint64_t shift = shift_of(a, location.module);
        location.position += shift;
        location.map = (pd_map){location.map.start + shift, location.map.end + shift,
                                location.map.position + shift, location.map.image};
        location.module = PD_AT(&a->modules, location.module);
        location.lines = PD_LAST(&a->lines);
        /* Nameless code stays with its own build, whose file is what the user must ask for. */
        bool has_place = !a->to->is_merged || a->sum->keeps_positions;
        uint64_t facts[] = {location.lines, location.is_guess,
                            has_place || !pd_is_named(a->from, i) ? location.module : 0,
                            has_place ? location.position : 0, has_place && location.is_return};
        add_to_key(a, facts, sizeof facts);
        if (number_key(a, &a->sum->location_keys, &a->locations))
            PD_IGNORE(PD_APPEND(a->cx, &a->to->locations, location));
        else if (!a->cx->stopped)
            PD_AT(&a->to->locations, PD_LAST(&a->locations)).samples += location.samples;
    }
    return !a->cx->stopped;
}

static bool add_callers(struct addition *a) {
    for (uint32_t i = 0; i < a->from->caller_lists.strings.count; i++) {
        pd_location_list callers = pd_callers(a->from, i);
        for (size_t k = 0; k < callers.count; k++)
            add_to_key(a, &PD_AT(&a->locations, PD_AT(&callers, k)), sizeof(uint32_t));
        (void)number_key(a, &a->to->caller_lists, &a->callers);
    }
    return !a->cx->stopped;
}

/* A list of labels comes after the shorter list that it extends. */
static bool add_labels(struct addition *a) {
    pd_index_list lengths = {0};
    PD_IGNORE(PD_APPEND(a->cx, &lengths, 0) && PD_APPEND(a->cx, &a->labels, 0));
    for (size_t i = 0; i < a->from->labels.count && !a->cx->stopped; i++) {
        pd_table_entry label = PD_AT(&a->from->labels, i);
        uint32_t length = PD_AT(&lengths, label.scope);
        pd_key_kind kind = pd_keys[PD_AT(&a->from->label_keys, length)].kind;
        if (kind == PD_AS_TEXT || kind == PD_AS_FIELD) label.key = PD_AT(&a->strings, label.key);
        uint32_t labels = pd_add_label(a->to, PD_AT(&a->labels, label.scope), label.key);
        PD_IGNORE(PD_APPEND(a->cx, &lengths, length + 1) && PD_APPEND(a->cx, &a->labels, labels));
    }
    PD_VECTOR_RELEASE(a->cx, &lengths);
    return !a->cx->stopped;
}

static bool joins_shown_events(const pd_profile *sum) {
    return !sum->is_merged && sum->recordings.count && pd_shown_event(sum);
}

/* `-e cycles,cycles` counts everything twice, so such events of one recording stay apart. */
static uint32_t number_event(struct addition *a, pd_table *counts, pd_profile_event event,
                             bool is_chosen) {
    pd_profile_event named = event;
    if (is_chosen) named.name = a->sum->chosen_event;
    pd_bytes key = pd_event_meaning(a->cx, &a->key, &named);
    uint32_t meaning = pd_intern(a->cx, &a->sum->event_meanings, key);
    PD_CLEAR(&a->key);
    uint32_t earlier = pd_table_get(counts, 0, meaning) + 1;
    /* In a comparison, only the later recording's shown event may join the earlier one's. */
    if (joins_shown_events(a->to) &&
        pd_table_get(&a->sum->event_numbers, meaning, earlier) == a->to->shown_event)
        earlier++;
    if (event.weight.samples) PD_IGNORE(pd_table_put(a->cx, counts, 0, meaning, earlier));
    uint32_t number = pd_table_number(a->cx, &a->sum->event_numbers, meaning, earlier);
    bool is_new = number == a->to->events.count;
    if (a->cx->stopped || !PD_EXTEND(a->cx, &a->to->events, (size_t)number + 1)) return PD_NONE;

    pd_profile_event *sum = &PD_AT(&a->to->events, number);
    /* The first event with samples gives its name, unless the user's name has joined others to it.
     */
    if (is_new || (event.weight.samples && !sum->weight.samples)) {
        *sum = event;
        sum->name = pd_keep(a->cx, event.name);
        sum->merged_into = number;
        sum->weight = (pd_weight){0};
    } else if (is_chosen && !pd_bytes_equal(sum->name, event.name)) {
        sum->name = a->sum->chosen_event;
    }
    /* perf's own offcpu-time has only sums, so no wait is known to be the longest beside those. */
    if (event.weight.samples) sum->is_produced &= event.is_produced;
    return number;
}

static size_t count_sampled_events(const pd_profile *profile) {
    size_t count = 0;
    for (size_t i = 0; i < profile->events.count; i++)
        count += PD_AT(&profile->events, i).weight.samples > 0;
    return count;
}

static bool add_events(struct addition *a) {
    /* A name that fits both cycles:u and cycles:k of one recording has chosen neither. */
    bool has_choice = a->sum->chosen_event.size && count_sampled_events(a->from) == 1;
    bool has_shown = joins_shown_events(a->to);
    pd_table counts = {0};
    for (uint32_t i = 0; i < a->from->events.count && !a->cx->stopped; i++) {
        pd_profile_event event = PD_AT(&a->from->events, i);
        bool joins_shown = has_shown && i == a->from->shown_event;
        uint32_t number = joins_shown
                              ? a->to->shown_event
                              : number_event(a, &counts, event, has_choice && event.weight.samples);
        if (PD_APPEND(a->cx, &a->events, number) && !a->cx->stopped)
            pd_weight_add(&PD_AT(&a->to->events, number).weight, event.weight);
    }
    pd_table_release(a->cx, &counts);
    if (a->cx->stopped) return false;
    if (!has_shown)
        a->to->shown_event =
            pd_shown_event(a->from) ? PD_AT(&a->events, a->from->shown_event) : PD_NONE;
    return true;
}

/* What the merge's keys do not ask about is left out, so that threads that differ only there join.
 */
static pd_profile_thread reduce_thread(const pd_key_list *keys, pd_profile_thread thread) {
    return (pd_profile_thread){
        .pid = pd_key_list_has(keys, PD_KEY_process) ? thread.pid : -1,
        .tid = pd_key_list_has(keys, PD_KEY_tid) ? thread.tid : -1,
        .name = pd_key_list_has(keys, PD_KEY_thread) ? thread.name : 0,
        .recording_name = pd_key_list_has(keys, PD_KEY_recording) ? thread.recording_name : 0,
        .host = pd_key_list_has(keys, PD_KEY_host) ? thread.host : 0};
}

static bool add_threads(struct addition *a) {
    for (size_t i = 0; i < a->from->threads.count && !a->cx->stopped; i++) {
        pd_profile_thread thread = PD_AT(&a->from->threads, i);
        thread.name = PD_AT(&a->strings, thread.name);
        thread.recording_name = PD_AT(&a->strings, thread.recording_name);
        thread.host = PD_AT(&a->strings, thread.host);
        thread.recording += (uint32_t)a->to->recordings.count;
        if (a->to->is_merged) thread = reduce_thread(&a->sum->keys, thread);
        add_to_key(a, &thread, sizeof thread);
        if (number_key(a, &a->sum->thread_keys, &a->threads))
            PD_IGNORE(PD_APPEND(a->cx, &a->to->threads, thread));
    }
    return !a->cx->stopped;
}

/* Counts and durations add up, and a text stays only if all recordings agree on it. */
static void join_recording(pd_profile_recording *all, const pd_profile_recording *more) {
    pd_bytes *texts[] = {&all->command, &all->hostname, &all->os_release,
                         &all->arch,    &all->cpu,      &all->name};
    const pd_bytes others[] = {more->command, more->hostname, more->os_release,
                               more->arch,    more->cpu,      more->name};
    for (size_t i = 0; i < PD_COUNT_OF(texts); i++)
        if (!pd_bytes_equal(*texts[i], others[i])) texts[i]->size = 0;
    all->count += more->count;
    all->samples += more->samples;
    all->lost = pd_add_capped(all->lost, more->lost);
    all->dropped_by_bpf = pd_add_capped(all->dropped_by_bpf, more->dropped_by_bpf);
    all->data.size = pd_add_capped(all->data.size, more->data.size);
    all->data.lost = pd_add_capped(all->data.lost, more->data.lost);
    all->has_times |= more->has_times;
    all->duration = pd_add_capped(all->duration, more->duration);
    if (more->wall_time && (!all->wall_time || more->wall_time < all->wall_time))
        all->wall_time = more->wall_time;
    all->lacks_stacks &= more->lacks_stacks;
}

static bool add_recordings(struct addition *a) {
    for (size_t i = 0; i < a->from->recordings.count; i++) {
        const pd_profile_recording *more = &PD_AT(&a->from->recordings, i);
        if (a->to->is_merged && a->to->recordings.count)
            join_recording(&PD_LAST(&a->to->recordings), more);
        else
            PD_IGNORE(PD_APPEND(a->cx, &a->to->recordings, pd_recording_copy(a->cx, *more)));
    }
    return !a->cx->stopped;
}

static bool add_rows(struct addition *a) {
    for (size_t i = 0; i < a->from->rows.count; i++) {
        const pd_row *source = &PD_AT(&a->from->rows, i);
        pd_row row = {
            {PD_AT(&a->locations, source->stack.leaf), PD_AT(&a->callers, source->stack.callers)},
            PD_AT(&a->events, source->event),
            PD_AT(&a->threads, source->thread),
            PD_AT(&a->labels, source->labels),
            .weight = source->weight};
        uint32_t number = pd_add_row(a->to, &a->sum->rows, &row);
        if (number == PD_NONE) return false;
        if (source->longest)
            pd_note_span(a->to, &PD_AT(&a->to->rows, number), pd_longest_of(a->from, source));
    }
    return !a->cx->stopped;
}

bool pd_profile_add(pd_profile_sum *sum, const pd_profile *more) {
    pd_profile *to = &sum->profile;
    struct addition a = {to->cx, sum, to, .from = more};
    to->weighs_by_samples = more->weighs_by_samples;
    pd_keep_key_names(to, more->field_keys, more->weight_key);
    to->label_keys = more->label_keys;
    to->samples += more->samples;
    to->may_lack_maps |= more->may_lack_maps;
    bool added = add_texts(&a, &to->strings, &more->strings, &a.strings) &&
                 add_texts(&a, &to->source_files, &more->source_files, &a.files) &&
                 add_modules(&a) && add_functions(&a) && add_locations(&a) && add_callers(&a) &&
                 add_labels(&a) && add_events(&a) && add_threads(&a) && add_recordings(&a) &&
                 add_rows(&a);
    pd_index_list *lists[] = {&a.strings,   &a.files,   &a.modules, &a.functions, &a.lines,
                              &a.locations, &a.callers, &a.events,  &a.labels,    &a.threads};
    for (size_t i = 0; i < PD_COUNT_OF(lists); i++) PD_VECTOR_RELEASE(to->cx, lists[i]);
    PD_VECTOR_RELEASE(to->cx, &a.key);
    return added;
}

bool pd_profile_sum_finish(pd_profile_sum *sum) {
    pd_hash_index_release(sum->profile.cx, &sum->rows);
    sum->profile.shown_event = pd_default_event(&sum->profile.events);
    return pd_fit_periods(&sum->profile);
}
