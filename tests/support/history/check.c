/* Reads a history through the timeline, and compares each sample with the replay's. */
#include "common/keys.h"
#include "support/history/check_memory.h"
#include "timeline/replaced_files.h"

enum { PLENTY = 24 << 20, SURELY_DEFERRED = 6, LARGEST_RECORD = 16 << 10 };

/* One way to read a history. */
typedef struct reading {
    test_source source; /* first, because its own functions get this as their context too */
    const history *h;
    pd_filter filter;
    pd_timeline_options wanted;
    pd_options options;
    test_heap heap;
    bool foresees, has_small_queue;
    tw_buffer changed; /* what the file has become after the first pass; or empty */

    pd_context cx;
    pd_timeline timeline;
    size_t observed;
    replay *replay;
    replay_sample *due; /* the first that has not been given */
    history_versions versions;
    uint64_t given, digest;
    const char *fault; /* the first difference from the replay */
} reading;

static void expect(reading *g, bool holds, const char *property) {
    if (!holds && !g->fault) g->fault = property;
}

static bool is_same_text(pd_bytes found, const char *expected) {
    return tw_same(found, model_bytes_of(expected));
}

static bool has_stack(const reading *g, const pd_timed_sample *timed, const replay_sample *sample) {
    replay_stack expected = replay_stack_of(g->replay, sample);
    replay_stack found = {&(replay_frame){timed->entry.as.sample.address, timed->entry.mode}, 1};
    const pd_callchain *callers = timed->callers;
    if (callers)
        replay_add_frames(&found, (tw_words){callers->words, callers->count}, callers->mode);
    bool is_same = found.depth == expected.depth;
    for (size_t i = 0; is_same && i < found.depth; i++)
        is_same = found.frames[i].address == expected.frames[i].address &&
                  found.frames[i].mode == expected.frames[i].mode;
    return is_same;
}

/* A stack is not unwound if the recorder has done so. */
static bool needs_unwinding(const reading *g, const history_step *step) {
    tw_words words = replay_callchain(g->replay, step);
    for (size_t i = 0; i + 1 < words.count; i++)
        if (words.items[i] == PD_CONTEXT_USER || words.items[i] == PD_CONTEXT_USER_DEFERRED)
            return false;
    return step->at.user_registers.abi && step->at.user_stack.size &&
           g->wanted.parts.depth != PD_DEPTH_ADDRESS && !g->wanted.parts.skips_unwinding;
}

static void compare_payload(reading *g, const pd_payload *payload, const history_step *step) {
    const tw_sample *at = &step->at;
    const tw_words registers = at->user_registers.values;
    if (g->wanted.parts.raw && history_is_tracepoint(step->role))
        expect(g,
               payload->raw.size >= at->raw.size &&
                   tw_same((pd_bytes){payload->raw.data, at->raw.size}, at->raw),
               "a tracepoint's sample keeps its RAW data");
    bool keeps_record =
        g->wanted.parts.record || (g->timeline.queueing.parts.branches && at->branch_count);
    expect(g, !payload->record.size == !keeps_record, "a sample keeps its record on request");
    if (payload->record.size) {
        pd_record record;
        pd_decode_again(g->timeline.reader, payload->record, &record);
        expect(g, record.sample_id.time == at->time, "that record is its own");
    }
    bool unwinds = needs_unwinding(g, step);
    expect(g,
           !payload->registers.abi == !unwinds &&
               tw_same(payload->stack, unwinds ? at->user_stack : (pd_bytes){0}),
           "a sample keeps its stack if that is to be unwound");
    for (size_t i = 0; unwinds && i < registers.count; i++)
        expect(g, pd_word_at(payload->registers.values, i) == registers.items[i],
               "and its registers");
    if (replay_callchain(g->replay, step).count)
        expect(g,
               payload->link_register ==
                   (registers.count && !at->user_stack.size ? registers.items[1] : 0),
               "without a stack, a sample keeps its link register");
}

static void compare_attached(reading *g, const pd_payload *payload, const replay_sample *sample) {
    static const uint8_t keys[PD_PRODUCER_COUNT][3] = {
        [PD_PRODUCER_waits] = {PD_KEY_state, PD_KEY_waker, PD_KEY_ended},
        [PD_PRODUCER_runqueue] = {PD_KEY_state, PD_KEY_waker},
        [PD_PRODUCER_syscalls] = {PD_KEY_syscall, PD_KEY_error}};
    for (size_t i = 0; i < TW_COUNT(sample->texts) && sample->texts[i]; i++) {
        uint8_t key = keys[sample->event][i];
        expect(g,
               is_same_text(pd_attached_text(payload, key), sample->texts[i]) &&
                   (!*sample->texts[i] || pd_timeline_has_attached(&g->timeline, key)),
               "a produced sample has its state, waker, end, call and error");
    }
    expect(g,
           !pd_attached(payload, PD_KEY_function) &&
               !pd_timeline_has_attached(&g->timeline, PD_KEY_function),
           "and no other key");
    for (size_t i = 0; sample->event == PD_PRODUCER_timehist && i < 2; i++)
        expect(g, payload->attachment->values[i].number == sample->numbers[i],
               "a run has its wait time and its delay");
}

static void compare_branch(reading *g, const pd_payload *payload, const replay_sample *sample) {
    expect(g,
           pd_attached(payload, PD_KEY_from)->number == sample->branch->from &&
               pd_attached(payload, PD_KEY_to)->number == sample->branch->to &&
               pd_attached(payload, PD_KEY_mispredicted)->number == sample->branch->mispredicted &&
               pd_timeline_has_attached(&g->timeline, PD_KEY_to) && payload->record.size &&
               !payload->stack.size,
           "a branch has its two ends and its record, and no stack to unwind");
}

static bool is_chosen(const reading *g, const replay_sample *sample) {
    const char *event = g->filter.event;
    if (!*event) return true;
    if (pd_is_produced(sample->event)) return true; /* only the one that is asked for runs */
    return model_equal(event, "cpu-clock")
               ? sample->event == pd_number_of_recorded(g->h->event_of[ROLE_CLOCK]) &&
                     history_has(g->h, ROLE_CLOCK)
               : model_equal(event, "off-cpu") && sample->source->role == ROLE_BPF_OFF_CPU;
}

static void skip_given(reading *g) {
    while (g->due && (g->due->was_given || !is_chosen(g, g->due))) g->due = g->due->next;
}

/* The samples that one step gives rise to may come in any order. */
static replay_sample *find_due(reading *g, const pd_timed_sample *timed) {
    const pd_entry *entry = &timed->entry;
    skip_given(g);
    for (replay_sample *s = g->due; s && s->moment == g->due->moment; s = s->next)
        if (!s->was_given && s->event == timed->event && s->tid == entry->tid &&
            s->time == entry->time && s->period == entry->as.sample.period &&
            s->cpu == entry->as.sample.cpu && has_stack(g, timed, s))
            return s;
    return NULL;
}

static void require_bounded_queue(const reading *g) {
    REQUIRE(g->timeline.queueing.queue.memory <= g->timeline.sorter.capacity + LARGEST_RECORD,
            "the queue keeps to its capacity");
}

static void compare(reading *g, const pd_timed_sample *timed) {
    static const pd_payload no_payload;
    g->given += !pd_is_produced(timed->event);
    g->digest = g->digest * 31 + timed->entry.time + timed->named_thread;
    require_bounded_queue(g);
    if (g->fault) return;
    replay_sample *sample = find_due(g, timed);
    expect(g, sample,
           "samples come in order, with their events, tids, CPUs, times, periods and frames");
    if (!sample) return;
    sample->was_given = true;
    const pd_process_table *processes = &g->timeline.processes;
    const pd_named_thread *thread = &PD_AT(&processes->named_threads, timed->named_thread);
    expect(g,
           thread->pid == sample->pid && thread->tid == sample->tid &&
               is_same_text(PD_AT(&processes->names.strings, thread->name), sample->name),
           "a sample has the process and the name that its thread has then");

    const pd_payload *payload = timed->entry.as.sample.payload;
    if (sample->source && !sample->branch)
        compare_payload(g, payload ? payload : &no_payload, sample->source);
    (sample->branch ? compare_branch : compare_attached)(g, payload, sample);
    if (!g->fault)
        g->fault = history_compare_memory(&g->versions, g->h, sample, processes, timed->space);
}

/* Takes the fast path as the profile builder does. */
static void compare_plain_samples(reading *g) {
    pd_timeline *timeline = &g->timeline;
    pd_entry_list due = pd_timeline_peek(timeline);
    size_t count = 0;
    for (const pd_thread *thread;
         count < due.count && (thread = pd_thread_of_plain_sample(timeline, &due.items[count]));
         count++) {
        const pd_entry *entry = &due.items[count];
        uint32_t callers = entry->as.sample.callers;
        compare(
            g, &(pd_timed_sample){*entry, pd_number_of_recorded(entry->event), thread->named_thread,
                                  pd_processes_space(&timeline->processes, thread),
                                  callers == PD_NONE
                                      ? NULL
                                      : pd_callchain_at(&timeline->queueing.callchains, callers)});
    }
    pd_timeline_pass(timeline, count);
}

static void observe(void *context, const pd_record *record) {
    reading *g = context;
    require_bounded_queue(g);
    g->observed += record->type < PD_RECORD_HEADER_ATTR || record->type == PD_RECORD_THREAD_MAP ||
                   record->type == PD_RECORD_FINISHED_ROUND;
}

static void compare_longest(reading *g, uint32_t producer, const replay_pairs *pairs) {
    const pd_longest_spans *longest = &g->timeline.productions[producer].longest;
    expect(g, longest->count == (pairs->listed ? pairs->whole : 0), "all spans are counted");
    const pd_listed_span *found = longest->listed;
    for (const replay_sample *span = pairs->listed;
         span && found < longest->listed + PD_LISTED_SPANS; span = span->next, found++)
        expect(g,
               found->start == span->time - span->period && found->length == span->period &&
                   found->tid == span->tid && is_same_text(found->thread_name, span->name) &&
                   is_same_text(found->detail, span->texts[0]),
               "the longest spans are listed");
}

static void compare_counters(reading *g) {
    const pd_counters *counters = &g->timeline.queueing.counters;
    for (size_t member = 0; g->h->has_group && member < 2; member++) {
        model_weight sum = {0};
        for (size_t i = 0; i < g->h->count; i++)
            if (g->h->steps[i]->counted[member])
                model_add_up_to_limit(&sum, g->h->steps[i]->counted[member]);
        pd_counter_total total = {0};
        if (member < counters->totals.count) total = PD_AT(&counters->totals, member);
        expect(g, total.samples == sum.samples && total.count == sum.period,
               "a counter's total is that of its steps");
    }
}

static bool has_problem(const reading *g, const char *code, const char *words,
                        const char *more_words) {
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(&g->cx, i)); i++)
        if (model_equal(problem->code, code) && !strncmp(problem->message, words, strlen(words)) &&
            strstr(MODEL_TEXT(problem->message, "\n"), more_words))
            return true;
    return false;
}

/* The recorded samples that a producer works from do not count as left out. */
static void warn_of_filter(reading *g) {
    const char *event = g->filter.event;
    bool is_recorded = model_equal(event, "cpu-clock") ||
                       (model_equal(event, "off-cpu") && history_has(g->h, ROLE_BPF_OFF_CPU));
    uint64_t kept = 0, all = 0, roles_left_out = 0;
    for (const replay_sample *sample = g->replay->samples; sample; sample = sample->next) {
        kept += is_chosen(g, sample);
        all++;
        if (!is_chosen(g, sample)) roles_left_out |= 1 << (sample->event - PD_PRODUCER_COUNT);
    }
    const char *names = "";
    for (uint32_t i = 0; i < g->h->event_count; i++) {
        pd_bytes name = pd_event_at(g->timeline.reader, i)->name;
        if (roles_left_out >> i & 1 && strlen(names) < 100)
            names = MODEL_TEXT(names, *names ? ", " : ": ", model_copy(name.data, name.size));
    }
    if (*event && !kept && (all || !is_recorded))
        replay_warn(g->replay, "nothing-matched", "the recording ", is_recorded ? names : "");
    else if (is_recorded && kept < all)
        replay_warn(g->replay, "filtered",
                    MODEL_TEXT("the filters keep ", model_grouped(kept), " of the ",
                               model_grouped(all), " samples"),
                    names);
}

static void compare_warnings(reading *g) {
    const replay *r = g->replay;
    warn_of_filter(g);
    for (const replay_warning *w = r->warnings; w < r->warnings + r->warning_count; w++)
        expect(g, has_problem(g, w->code, w->words, w->more_words),
               MODEL_ROW("a warning is due", w->code, w->words, w->more_words));
    size_t of_reader =
        has_problem(g, "lost-samples", "", "") + has_problem(g, "no-samples", "", "");
    expect(g, g->cx.problem_count == r->warning_count + of_reader, "there is no other problem");
}

static void compare_end(reading *g) {
    skip_given(g);
    expect(g, !g->due, "no sample is missing");
    compare_longest(g, PD_PRODUCER_runqueue, &g->replay->delays);
    compare_longest(g, PD_PRODUCER_syscalls, &g->replay->calls);
    compare_counters(g);
    compare_warnings(g);
    if (!g->fault) g->fault = history_compare_files(g->replay, &g->timeline.processes.images);
}

static uint64_t recorded_samples(const reading *g) {
    uint64_t count = 0;
    for (const replay_sample *sample = g->replay->samples; sample; sample = sample->next)
        count += !pd_is_produced(sample->event) && is_chosen(g, sample);
    return count;
}

static void explain(const reading *g) {
    const char *path = getenv("PERFDECODE_KEEP_STORY");
    if (path) (void)tw_save(&g->h->image, path);
    (void)fprintf(stderr, "event \"%s\", after %" PRIu64 " recorded samples\n", g->filter.event,
                  g->given);
    for (size_t i = 0; i < g->cx.problem_count; i++)
        (void)fprintf(stderr, "%s [%s]\n", g->cx.problems[i].message, g->cx.problems[i].code);
}

/* Order may be lost only for the causes that the warning names, and no sample ever is. A small
 * queue also gives up on user frames early. */
static void judge(reading *g) {
    bool is_late = g->h->has_late_step && has_problem(g, "out-of-order", "some records", "");
    bool has_overflowed = g->source.stream && g->has_small_queue &&
                          has_problem(g, "out-of-order", "the stream is too far", "");
    bool may_give_up = g->has_small_queue && g->replay->most_deferred > SURELY_DEFERRED;
    compare_end(g);
    if (is_late || has_overflowed || may_give_up || g->h->has_no_sure_order) g->fault = NULL;
    expect(g, g->given == recorded_samples(g), "each recorded sample is given once");
    expect(g, g->observed == g->h->other_records, "each other record is observed once");
    expect(g, !g->timeline.queueing.queue.memory && !g->timeline.deferred,
           "no memory is charged once all entries have left");
    if (!g->fault) g->fault = history_check_trees(&g->timeline.processes);
    if (g->fault) explain(g);
    REQUIRE(!g->fault, g->fault);
}

static int64_t read_changing_file(void *context, uint32_t part, uint64_t offset, void *buffer,
                                  size_t size) {
    reading *g = context;
    if (!pd_is_first_pass(&g->timeline.queueing.passes)) g->source.parts[0] = tw_view(&g->changed);
    return test_source_input(&g->source).read(context, part, offset, buffer, size);
}

static void read_history(reading *g) {
    pd_memory memory = test_heap_memory(&g->heap);
    pd_input input = test_source_input(&g->source);
    if (g->changed.size) input.read = read_changing_file;
    g->wanted.filter = &g->filter;
    g->wanted.observer = (pd_observer){observe, g};
    g->replay = replay_history(g->h, &g->wanted);
    g->due = g->replay->samples;
    pd_context_open(&g->cx, &memory, &g->options);
    pd_reader *reader = pd_reader_open(&g->cx, &input);
    if (reader && pd_timeline_open(&g->timeline, &g->cx, reader, &g->wanted)) {
        pd_images *images = &g->timeline.processes.images;
        if (g->foresees) pd_foresee_replaced_files(&g->cx, images, reader);
        if (g->foresees && !g->cx.stopped) g->fault = history_compare_files(g->replay, images);
        for (const pd_timed_sample *timed; (timed = pd_timeline_next(&g->timeline));) {
            compare(g, timed);
            compare_plain_samples(g);
        }
        pd_timeline_report(&g->timeline);
    }
    bool read_failed = g->source.fail_at && g->source.reads >= g->source.fail_at;
    bool was_refused = g->heap.refuse_at && g->heap.requests >= g->heap.refuse_at;
    if (read_failed)
        REQUIRE(g->cx.status != PD_COMPLETE, "a read that fails in any pass is reported");
    else if (was_refused || (g->cx.stopped && g->options.limits.max_memory < PLENTY))
        REQUIRE(g->cx.status == PD_LIMIT, "a lack of memory ends the run");
    else if (g->source.parts[0].size >= g->h->image.parts[0].size ||
             !has_problem(g, "read-failed", "", "had changed"))
        judge(g);
    pd_context_close(&g->cx);
    REQUIRE(!g->heap.held, "the context frees all");
}

static void choose_question(reading *g, tw_choices *choices) {
    static const char *const of_scheduler[] = {"off-cpu", "off-cpu", "runqueue", "timehist",
                                               "",        "",        "cpu-clock"};
    static const char *const of_calls[] = {"syscalls", "", ""};
    static const char *const of_others[] = {"", "", "", "", "", "", "cpu-clock"};
    static const pd_depth depths[] = {PD_DEPTH_CHAIN, PD_DEPTH_ADDRESS_AND_CHAIN, PD_DEPTH_CHAIN,
                                      PD_DEPTH_ADDRESS_AND_CHAIN, PD_DEPTH_ADDRESS};
    bool has_producers = g->h->theme == OF_SCHEDULER || g->h->theme == OF_CALLS;
    const char *event = g->h->theme == OF_SCHEDULER ? TW_ANY(choices, of_scheduler)
                        : g->h->theme == OF_CALLS   ? TW_ANY(choices, of_calls)
                                                    : TW_ANY(choices, of_others);
    if (g->h->fields & PD_SAMPLE_BRANCH_STACK && tw_one_in(choices, 3)) event = "taken-branches";
    memcpy(g->filter.event, event, strlen(event));
    g->wanted.adds_produced = !tw_one_in(choices, 3);
    g->wanted.lists_longest = tw_one_in(choices, 2);
    pd_sample_parts *parts = &g->wanted.parts;
    parts->depth = TW_ANY(choices, depths);
    parts->raw = tw_one_in(choices, 2);
    parts->record = tw_one_in(choices, 6);
    parts->skips_unwinding = tw_one_in(choices, 8);
    parts->branches = !has_producers && tw_one_in(choices, 4);
}

static void choose_way(reading *g, tw_choices *choices, bool is_tiny) {
    g->source = test_source_of(&g->h->image);
    g->source.stream = g->h->layout.container == PD_CONTAINER_PIPE && tw_one_in(choices, 2);
    g->foresees = g->h->theme == OF_MAPS && !g->source.stream && tw_one_in(choices, 2);
    g->options = (pd_options){.limits = {PLENTY, PLENTY, 1000}, .seed = tw_below(choices, 4)};
    g->options.no_fast_paths = tw_one_in(choices, 6);
    if (tw_one_in(choices, 6)) g->options.limits.max_memory = (1 + tw_below(choices, 8)) << 18;
    g->has_small_queue = is_tiny || g->options.limits.max_memory < PLENTY;
}

/* A recording in pipe mode may still be growing, or be cut. */
static void change_file(reading *g, tw_choices *choices) {
    const tw_image *image = &g->h->image;
    pd_bytes file = tw_view(&image->parts[0]);
    bool grows = tw_one_in(choices, 2);
    tw_append(&g->changed, file.data,
              grows ? file.size : image->whole_at[tw_below(choices, g->h->count)]);
    if (grows)
        tw_append(&g->changed, file.data + image->data_offset,
                  image->data_end - image->data_offset);
}

static bool may_change(const reading *first) {
    const history *h = first->h;
    return first->timeline.queueing.passes.is_partial && !first->source.stream && h->count &&
           h->layout.container == PD_CONTAINER_PIPE && !h->layout.chain;
}

/* A second reading has one allocation or one read fail, takes the other path, or has its file
 * change. */
static void read_again(reading *again, const reading *first, tw_choices *choices) {
    size_t choice = tw_below(choices, 16);
    if (choice == 14 || choice == 13)
        again->heap.refuse_at = 1 + tw_below(choices, first->heap.requests);
    else if (choice == 15)
        again->source.fail_at = 1 + tw_below(choices, first->source.reads);
    else if (first->timeline.sorter.overflowed || first->h->has_no_sure_order)
        again->options.no_fast_paths ^= true;
    else if (choice > 8 && may_change(first))
        change_file(again, choices);
    else
        return;
    read_history(again);
    tw_release(&again->changed);
    REQUIRE(again->options.no_fast_paths == first->options.no_fast_paths || first->cx.stopped ||
                again->cx.stopped || again->digest == first->digest,
            "fast paths change no order, even where none is promised");
}

void history_check(tw_choices *for_reading, tw_choices *for_history, bool is_tiny) {
    static reading first, again; /* too large for a small stack */
    history *h = history_draw(for_history);
    first = (reading){.h = h};
    choose_question(&first, for_reading);
    choose_way(&first, for_reading, is_tiny);
    again = first;
    read_history(&first);
    read_again(&again, &first, for_reading);
    tw_image_free(&h->image);
    model_forget();
}
