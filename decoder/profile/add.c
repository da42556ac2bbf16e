#include "profile/add.h"

/* Each list gives the sum's number for each item of the added profile. */
struct addition {
    pd_context *cx;
    pd_profile_sum *sum;
    pd_profile *to;
    const pd_profile *from;
    pd_index_list strings, files, modules, functions, lines, locations, callers, events, labels;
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
    for (size_t i = 0; i < a->from->modules.count && !a->cx->stopped; i++) {
        pd_module module = PD_AT(&a->from->modules, i);
        uint32_t facts[] = {module.image.kind, module.image.version, module.image.build_id.size};
        add_to_key(a, facts, sizeof facts);
        add_to_key(a, module.image.build_id.bytes, module.image.build_id.size);
        add_to_key(a, module.image.path.data, module.image.path.size);
        if (number_key(a, &a->sum->module_keys, &a->modules))
            PD_IGNORE(PD_APPEND(a->cx, &a->to->modules, pd_module_copy(a->cx, module)));
        else if (!a->cx->stopped)
            PD_AT(&a->to->modules, PD_LAST(&a->modules)).samples += module.samples;
    }
    return !a->cx->stopped;
}

static bool add_functions(struct addition *a) {
    for (size_t i = 0; i < a->from->functions.count && !a->cx->stopped; i++) {
        pd_function function = PD_AT(&a->from->functions, i);
        function.module = PD_AT(&a->modules, function.module);
        function.file = PD_AT(&a->files, function.file);
        uint64_t facts[] = {function.module, function.named, function.start};
        add_to_key(a, facts, sizeof facts);
        add_to_key(a, function.mangled_name.data, function.mangled_name.size);
        if (number_key(a, &a->sum->function_keys, &a->functions))
            PD_IGNORE(PD_APPEND(a->cx, &a->to->functions, pd_function_copy(a->cx, function)));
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
        location.module = PD_AT(&a->modules, location.module);
        location.lines = PD_LAST(&a->lines);
        uint64_t facts[] = {location.lines, location.position, location.is_return,
                            location.is_guess};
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
    if (!PD_APPEND(a->cx, &lengths, 0) || !PD_APPEND(a->cx, &a->labels, 0)) return false;
    for (size_t i = 0; i < a->from->labels.count && !a->cx->stopped; i++) {
        pd_table_entry label = PD_AT(&a->from->labels, i);
        uint32_t length = PD_AT(&lengths, label.scope);
        if (pd_keys[PD_AT(&a->from->label_keys, length)].kind == PD_AS_TEXT)
            label.key = PD_AT(&a->strings, label.key);
        uint32_t labels = pd_add_label(a->to, PD_AT(&a->labels, label.scope), label.key);
        PD_IGNORE(PD_APPEND(a->cx, &lengths, length + 1) && PD_APPEND(a->cx, &a->labels, labels));
    }
    PD_VECTOR_RELEASE(a->cx, &lengths);
    return !a->cx->stopped;
}

static bool add_events(struct addition *a) {
    const pd_profile_event *shown = a->to->recordings.count ? pd_shown_event(a->to) : NULL;
    pd_bytes shown_name = shown ? shown->name : pd_string("");
    for (uint32_t i = 0; i < a->from->events.count && !a->cx->stopped; i++) {
        pd_profile_event event = PD_AT(&a->from->events, i);
        pd_bytes name = shown && i == a->from->shown_event ? shown_name : event.name;
        add_to_key(a, name.data, name.size);
        if (number_key(a, &a->sum->event_names, &a->events)) {
            event.name = PD_LAST(&a->sum->event_names.strings);
            PD_IGNORE(PD_APPEND(a->cx, &a->to->events, event));
        } else if (!a->cx->stopped) {
            pd_weight_add(&PD_AT(&a->to->events, PD_LAST(&a->events)).weight, event.weight);
        }
    }
    if (a->cx->stopped) return false;
    if (!shown)
        a->to->shown_event =
            pd_shown_event(a->from) ? PD_AT(&a->events, a->from->shown_event) : PD_NONE;
    return true;
}

static bool add_rows(struct addition *a) {
    uint32_t first_thread = (uint32_t)a->to->threads.count;
    for (size_t i = 0; i < a->from->threads.count; i++) {
        pd_profile_thread thread = PD_AT(&a->from->threads, i);
        thread.name = PD_AT(&a->strings, thread.name);
        thread.recording += (uint32_t)a->to->recordings.count;
        PD_IGNORE(PD_APPEND(a->cx, &a->to->threads, thread));
    }
    for (size_t i = 0; i < a->from->recordings.count; i++)
        PD_IGNORE(PD_APPEND(a->cx, &a->to->recordings,
                            pd_recording_copy(a->cx, PD_AT(&a->from->recordings, i))));
    for (size_t i = 0; i < a->from->rows.count; i++) {
        const pd_row *source = &PD_AT(&a->from->rows, i);
        pd_row row = {
            {PD_AT(&a->locations, source->stack.leaf), PD_AT(&a->callers, source->stack.callers)},
            PD_AT(&a->events, source->event),
            first_thread + source->thread,
            PD_AT(&a->labels, source->labels),
            .weight = source->weight};
        if (source->longest) pd_note_span(a->to, &row, pd_longest_of(a->from, source));
        PD_IGNORE(PD_APPEND(a->cx, &a->to->rows, row));
    }
    return !a->cx->stopped;
}

bool pd_profile_add(pd_profile_sum *sum, const pd_profile *more) {
    pd_profile *to = &sum->profile;
    struct addition a = {to->cx, sum, to, .from = more};
    to->weighs_by_samples = more->weighs_by_samples;
    to->label_keys = more->label_keys;
    to->samples += more->samples;
    to->may_lack_maps |= more->may_lack_maps;
    bool added = add_texts(&a, &to->strings, &more->strings, &a.strings) &&
                 add_texts(&a, &to->source_files, &more->source_files, &a.files) &&
                 add_modules(&a) && add_functions(&a) && add_locations(&a) && add_callers(&a) &&
                 add_labels(&a) && add_events(&a) && add_rows(&a);
    pd_index_list *lists[] = {&a.strings,   &a.files,   &a.modules, &a.functions, &a.lines,
                              &a.locations, &a.callers, &a.events,  &a.labels};
    for (size_t i = 0; i < PD_COUNT_OF(lists); i++) PD_VECTOR_RELEASE(to->cx, lists[i]);
    PD_VECTOR_RELEASE(to->cx, &a.key);
    return added;
}
