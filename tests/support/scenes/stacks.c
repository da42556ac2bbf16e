/* Callchains that break off or reach a limit, in shares on either side of the warnings' thresholds.
 */
#include "support/scenes/scene.h"
#include "support/writer/writer_elf.h"

enum { MOST_STACKS = 4, DEFAULT_LIMIT = 127, EXCLUDES_USER_CALLCHAIN = 1 << 22 };

enum region { PROGRAM, JIT, DATA, KERNEL };

#define APP_FUNCTIONS                                                                              \
    "main __libc_start_call_main musl_start_main _start start_thread start_threads"

/* Each but the first few has a page of its own, which is mapped from `path`. */
static const struct frame {
    uint64_t address;
    const char *module;
    enum region region;
    bool starts_threads;
    const char *path;
} frames[] = {{0x1000 + TW_TEXT, "app", .region = PROGRAM},
              {0x1001 + TW_TEXT, "app", .region = PROGRAM},
              {0x1010 + TW_TEXT, "app", .starts_threads = true},
              {0x1020 + TW_TEXT, "app", .starts_threads = true},
              {0x1030 + TW_TEXT, "app", .starts_threads = true},
              {0x1040 + TW_TEXT, "app", .starts_threads = true},
              {0x1050 + TW_TEXT, "app", .region = PROGRAM},
              {0x2000, "libc.so", .starts_threads = true},
              {0x9000, "perf-10.map", .region = JIT},
              {0xbad, .region = DATA},
              {0xbad0, .region = DATA},
              {0x10000, "libc-2.31.so", .starts_threads = true, .path = "/lib/libc-2.31.so"},
              {0x11000, "libpthread.so.0", .starts_threads = true, .path = "/lib/libpthread.so.0"},
              {0x12000, "ld-musl.so", .starts_threads = true, .path = "/lib/ld-musl.so"},
              {0x13000, "libcrypt.so", .path = "/lib/libcrypt.so"},
              {0x14000, "memfd:code", JIT, .path = "/memfd:code"}};
static const struct frame in_kernel = {FIXTURE_KERNEL, .region = KERNEL};

struct stack {
    const struct frame **frames; /* innermost first */
    size_t depth;
    uint64_t samples;
};

struct recording {
    struct stack stacks[MOST_STACKS];
    size_t count, deepest;
    uint16_t given_limit;
    bool excludes_user, is_from_simpleperf, can_be_unwound;
};

/* Most stacks are about as deep as `usual_depth`. The two outermost frames are drawn, and one frame
 * recurs before them. Deep stacks have few samples, for speed. */
static struct stack draw_stack(tw_choices *choices, size_t usual_depth) {
    static const uint64_t counts[] = {1, 9, 10, 11, 2, 89, 90, 99, 100, 198, 199};
    size_t choice = tw_below(choices, 6);
    struct stack stack = {.depth = choice < 3 ? choice + 1 : usual_depth + choice - 4};
    stack.samples = counts[tw_below(choices, stack.depth > 300  ? 1
                                             : stack.depth > 12 ? 5
                                                                : TW_COUNT(counts))];
    stack.frames = MODEL_NEW(const struct frame *, stack.depth);
    size_t kernel_depth = tw_one_in(choices, 4) ? 1 + tw_below(choices, stack.depth) : 0;
    for (size_t i = 0; i < stack.depth; i++)
        stack.frames[i] = i < kernel_depth                               ? &in_kernel
                          : i + 2 < stack.depth || tw_one_in(choices, 3) ? frames
                                                                         : &TW_ANY(choices, frames);
    return stack;
}

static void write_stack(tw_recording *r, const struct stack *stack) {
    uint64_t *words = MODEL_NEW(uint64_t, stack->depth + 2);
    size_t count = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        bool is_kernel = stack->frames[i] == &in_kernel;
        if (!i || is_kernel != (stack->frames[i - 1] == &in_kernel))
            words[count++] = is_kernel ? PD_CONTEXT_KERNEL : PD_CONTEXT_USER;
        words[count++] = stack->frames[i]->address;
    }
    for (uint64_t i = 0; i < stack->samples; i++)
        fixture_sample(r, (tw_sample){.callchain = {words, count}});
}

static void draw_recording(scene *s, struct recording *made) {
    static const size_t depths[] = {4, 4, 7, 8, 9, 10, 126, 127, 128, 129, 257};
    size_t usual_depth = tw_one_in(s->choices, 32) ? 2000 : TW_ANY(s->choices, depths);
    made->given_limit = tw_one_in(s->choices, 3) ? (uint16_t)usual_depth : 0;
    made->excludes_user = tw_one_in(s->choices, 12);
    made->is_from_simpleperf = tw_one_in(s->choices, 12);
    made->can_be_unwound = !tw_one_in(s->choices, 4);

    tw_recording *r = fixture_new();
    r->events->attr.sample_max_stack = made->given_limit;
    if (made->excludes_user) r->events->attr.flags |= EXCLUDES_USER_CALLCHAIN;
    if (made->is_from_simpleperf) (void)tw_feature(r, PD_FEATURE_FILE);
    if (!made->can_be_unwound) tw_str(tw_feature(r, PD_FEATURE_ARCH), "ppc64le");
    for (const struct frame *frame = frames; frame < frames + TW_COUNT(frames); frame++)
        if (frame->path) tw_mmap(r, FIXTURE_PID, frame->address, 0x1000, 0, frame->path);
    made->count = 1 + tw_below(s->choices, MOST_STACKS);
    for (struct stack *stack = made->stacks; stack < made->stacks + made->count; stack++) {
        *stack = draw_stack(s->choices, usual_depth);
        write_stack(r, stack);
        if (stack->depth > made->deepest) made->deepest = stack->depth;
    }
    scene_add_input(s, r);
    scene_add_file(s,
                   (scene_file){PD_FILE_ELF, scene_elf(APP_FUNCTIONS, NULL), .path = "/bin/app"});
}

static bool is_user_code(const struct frame *frame) {
    return frame->region == PROGRAM || frame->region == JIT;
}

/* The outermost code, if it is the user's, and either has no callee in user code or is followed by
 * words that are no code. What lies beyond the start of a thread does not matter. */
static const struct frame *where_it_breaks(const struct stack *stack) {
    size_t code = stack->depth;
    while (code && stack->frames[code - 1]->region == DATA) code--;
    if (!code || !is_user_code(stack->frames[code - 1])) return NULL;
    const struct frame *last = stack->frames[code - 1];
    bool is_alone = code == 1 || !is_user_code(stack->frames[code - 2]);
    return is_alone || (code < stack->depth && !last->starts_threads) ? last : NULL;
}

static bool ends_in_recursion(const struct stack *stack) {
    const struct frame *last = stack->frames[stack->depth - 1];
    for (size_t i = 0; i + 1 < stack->depth; i++)
        if (stack->frames[i] == last) return last->region != DATA;
    return false;
}

static bool is_common(uint64_t samples, uint64_t all) {
    return samples >= 10 && samples >= all / 10;
}

static uint64_t samples_breaking_in(const struct recording *made, const char *module) {
    uint64_t samples = 0;
    for (const struct stack *stack = made->stacks; stack < made->stacks + made->count; stack++)
        if (where_it_breaks(stack) && model_equal(where_it_breaks(stack)->module, module))
            samples += stack->samples;
    return samples;
}

/* Of the modules in which equally many stacks break, the warning may name any. */
static const struct frame *worst_of(const scene *s, const struct recording *made) {
    const struct frame *worst = NULL;
    uint64_t most = 0;
    for (const struct stack *stack = made->stacks; stack < made->stacks + made->count; stack++) {
        const struct frame *frame = where_it_breaks(stack);
        if (!frame) continue;
        uint64_t samples = samples_breaking_in(made, frame->module);
        bool is_named =
            test_problem_saying(&s->result, MODEL_TEXT("off, most in ", frame->module, ","));
        if (samples > most || (samples == most && is_named)) most = samples, worst = frame;
    }
    return worst;
}

static const char *words_on_breaks(const scene *s, const struct recording *made, uint64_t broken,
                                   uint64_t all) {
    if (!is_common(broken, all)) return NULL;
    const struct frame *worst = worst_of(s, made);
    return MODEL_TEXT(model_percent(broken, all, 1), " of*most in ", worst->module, ",*",
                      worst->region == JIT   ? "have the JIT keep them"
                      : made->can_be_unwound ? "--call-graph dwarf"
                                             : "build it with them");
}

/* The advice is four times the limit, within what is useful and what a record can hold. */
static const char *words_on_cuts(const struct recording *made, uint64_t cut, uint64_t all) {
    if (!cut || cut < all / 100) return NULL;
    size_t advice = made->deepest < 256 ? 1024 : tw_least(4 * made->deepest, 8000);
    return MODEL_TEXT(model_percent(cut, all, 1), " of*about ", model_decimal(made->deepest),
                      " frames*max_stack=", model_decimal(advice), "`");
}

/* A stack may have one frame more than was walked. Without a known limit, the deepest stacks show
 * one if they end in mid-recursion. */
void scene_of_stacks(scene *s) {
    struct recording made = {0};
    draw_recording(s, &made);
    tw_start_job(&s->job, PD_COMMAND_REPORT);
    (void)scene_run(s);

    size_t limit = made.given_limit ? made.given_limit : DEFAULT_LIMIT;
    uint64_t all = 0, broken = 0, cut = 0, recursing = 0;
    for (size_t i = 0; i < made.count && !made.is_from_simpleperf; i++) {
        const struct stack *stack = &made.stacks[i];
        all += stack->samples;
        if (!made.excludes_user && where_it_breaks(stack))
            broken += stack->samples;
        else if (stack->depth >= limit && made.deepest <= limit + 1)
            cut += stack->samples;
        else if (made.deepest > 8 && stack->depth + 1 >= made.deepest && ends_in_recursion(stack))
            recursing += stack->samples;
    }
    if (made.deepest > DEFAULT_LIMIT || is_common(recursing, all)) cut += recursing;
    scene_require_warning(s, "broken-stacks", words_on_breaks(s, &made, broken, all));
    scene_require_warning(s, "stack-depth-limit", words_on_cuts(&made, cut, all));
}
