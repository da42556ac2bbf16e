/* Threads that still wait at the end of a recording, and the warning that names them. */
#include "support/scenes/scene.h"

enum { THREADS = 6, LISTED = 3, SHOWN_FRAMES = 5, LONGEST_NAME = 44, ROOM = 340, DEEPEST = 9 };
enum { CONTEXT_SWITCHES = 3, ATTR_CONTEXT_SWITCH = 1 << 26, START = 1000, END = 9000000 };

#define LONG_NAME "a_name_that_has_forty_four_letters_and_signs"

/* `name` is NULL for those that the warning leaves out. */
static const struct frame {
    uint64_t address;
    const char *name;
} frames[] = {{0x9000, "f"},     {0x9001, "f"},           {0x9010, "g"}, {0x9020, LONG_NAME},
              {0x1000, "[app]"}, {0x9030, LONG_NAME "2"}, {0xbad, NULL}};

struct wait {
    bool has_stack;
    uint64_t length;
    const char *text;
};

static const char *shortened(const char *name) {
    return model_copy(name, tw_least(strlen(name), LONGEST_NAME));
}

/* Records the stack at a switch, and returns how it is shown: without the kernel, and with a
 * function that calls itself once. */
static const char *add_stack(tw_choices *choices, tw_recording *r) {
    uint64_t words[DEEPEST + 3] = {PD_CONTEXT_KERNEL, FIXTURE_KERNEL, PD_CONTEXT_USER};
    size_t first = 2 * tw_below(choices, 2), count = 4 + tw_below(choices, DEEPEST), shown = 0;
    const char *text = "", *inner = "";
    for (size_t i = 3; i < count; i++) {
        struct frame frame = TW_ANY(choices, frames);
        words[i] = frame.address;
        if (!frame.name || model_equal(frame.name, inner) || shown == SHOWN_FRAMES) continue;
        text = MODEL_TEXT(text, shown++ ? " < " : " in ", shortened(inner = frame.name));
    }
    fixture_sample(r, (tw_sample){1, .tid = r->now.tid, .time = r->now.time - 1,
                                  .callchain = {words + first, count - first}});
    r->now.time--;
    return text;
}

static void add_switch(tw_recording *r, uint16_t misc) {
    (void)tw_begin(r, PD_RECORD_SWITCH, misc);
    tw_end(r);
}

static struct wait begin_wait(tw_choices *choices, tw_recording *r, int32_t tid) {
    const char *name = tw_one_in(choices, 4) ? LONG_NAME "3" : "db";
    tw_comm(r, FIXTURE_PID, tid, name, false);
    r->now = (tw_sample){.pid = FIXTURE_PID, .tid = tid, .time = 3 * START};
    r->now.time += 1000000 * tw_below(choices, 4);
    struct wait wait = {!tw_one_in(choices, 4), .length = END - r->now.time};
    const char *stack = wait.has_stack ? add_stack(choices, r) : "";
    add_switch(r, PD_MISC_SWITCH_OUT);
    wait.text = MODEL_TEXT(shortened(name), " (tid ", model_signed(tid), ") for ",
                           model_duration(wait.length), stack);
    return wait;
}

/* The longest come first, those with a stack before all others, and equals as their threads came.
 * As many are listed as fit whole. */
static const char *list_of(struct wait *waits, size_t count) {
    const char *list = "";
    for (size_t listed = 0; listed < tw_least(count, LISTED); listed++) {
        struct wait *best = NULL;
        for (struct wait *wait = waits; wait < waits + count; wait++)
            if (wait->text && (!best || wait->has_stack > best->has_stack ||
                               (wait->has_stack == best->has_stack && wait->length > best->length)))
                best = wait;
        if (!best || strlen(list) + 2 + strlen(best->text) > ROOM) break;
        list = MODEL_TEXT(list, listed ? "; " : "", best->text);
        best->text = NULL;
    }
    return list;
}

void scene_of_waits(scene *s) {
    tw_recording *r = fixture_new();
    r->events->attr.flags |= ATTR_CONTEXT_SWITCH;
    tw_add_event(r, "context-switches",
                 &(pd_attr){.type = PD_TYPE_SOFTWARE,
                            .config = CONTEXT_SWITCHES,
                            .sample_type = TW_USUAL_FIELDS,
                            .sample_period = 1});
    fixture_sample(r, (tw_sample){.time = START});
    struct wait waits[THREADS];
    size_t count = 0;
    for (int32_t tid = 11 + (int32_t)tw_below(s->choices, THREADS); tid > 10; tid--) {
        r->now = (tw_sample){.pid = FIXTURE_PID, .tid = tid, .time = 2 * START};
        waits[count] = begin_wait(s->choices, r, tid);
        r->now.time = END - START;
        if (tw_one_in(s->choices, 4))
            add_switch(r, 0);
        else
            count++;
    }
    fixture_sample(r, (tw_sample){.time = END});
    scene_add_input(s, r);
    scene_add_file(s, (scene_file){PD_FILE_PERF_MAP,
                                   .bytes = TW_BYTES("9000 10 f\n9010 10 g\n9020 10 " LONG_NAME
                                                     "\n9030 10 " LONG_NAME "2\n")});
    tw_start_job(&s->job, PD_COMMAND_FOLDED);
    (void)tw_set_option(&s->job, "event", "off-cpu");
    s->merges = tw_one_in(s->choices, 3);
    (void)scene_run(s);

    const char *words = MODEL_TEXT(model_decimal(count), count == 1 ? " wait had" : " waits had");
    scene_require_warning(s, "unfinished-waits", count ? words : NULL);
    const pd_problem *warning = test_problem(&s->result, "unfinished-waits");
    if (warning && !s->merges)
        REQUIRE_TEXT(strchr(warning->message, ':') + 2, list_of(waits, count),
                     "the longest unfinished waits are named with their functions");
}
