/* Reads a history through the timeline, in any of the ways that its callers and inputs have. */
#include "support/history/reading.h"
#include "timeline/replaced_files.h"

enum { PLENTY = 24 << 20, LARGEST_RECORD = 16 << 10 };

/* The capacity for a compressed directory falls with each part that is opened. */
static void require_bounded_queue(const reading *g) {
    if (g->h->layout.chain && g->h->image.is_directory) return;
    REQUIRE(g->timeline.queueing.queue.memory <= g->timeline.sorter.capacity + LARGEST_RECORD,
            "the queue keeps to its capacity");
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
        reading_compare(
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
            reading_compare(g, timed);
            reading_keep_payload(g, timed->entry.as.sample.payload);
            require_bounded_queue(g);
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
             !reading_has_problem(g, "read-failed", "", "had changed"))
        reading_judge(g);
    if (g->keeps_payloads && !g->cx.stopped) reading_release_payloads(g);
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
    /* Not always, because a payload that is kept would hide its use after it was dropped. */
    g->keeps_payloads = g->options.seed == 1 && g->options.limits.max_memory == PLENTY;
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
    size_t requests = first->heap.requests;
    if (choice == 14 || choice == 13)
        again->heap.refuse_at =
            requests - tw_below(choices, tw_one_in(choices, 3) ? tw_least(8, requests) : requests);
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
