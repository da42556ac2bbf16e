/* The host that offers a case's files, and the faults that it plants. */
#include "harness/symbols/questions.h"

#include "base/problems.h"

enum { LONGEST_READ = 1000, MAX_EXPANSION = 1 << 20, OPTIONAL_RESERVE = 256 << 10 };

struct run {
    const fuzz_case *c;
    fuzz_condition condition;
    pd_options options;
    test_heap heap;
    size_t open_files, opens, reads;
    size_t swap_at, fail_at; /* an open and a read, counting from 1; 0 for none */
};

static bool open_file(void *context, const pd_file_request *request, pd_file *opened) {
    struct run *run = context;
    REQUIRE(memchr(request->path, 0, sizeof request->path), "a path ends in a NUL");
    if (request->place != PD_PLACE_GIVEN) return false;
    size_t skipped = request->candidate + (++run->opens == run->swap_at);
    for (size_t i = 0; i < run->c->file_count; i++) {
        const fuzz_file *file = &run->c->files[i];
        if (file->kind != request->kind || (file->path && strcmp(file->path, request->path) != 0) ||
            skipped--)
            continue;
        run->open_files++;
        REQUIRE(run->open_files <= PD_MAX_OPEN_FILES, "few files are open at a time");
        *opened = (pd_file){.handle = (int32_t)i,
                            .size = file->hides_size ? 0 : file->content.size,
                            .build_id = file->build_id};
        return true;
    }
    return false;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    struct run *run = context;
    pd_bytes file = run->c->files[handle].content;
    REQUIRE(run->open_files > 0, "only an open file is read");
    if (++run->reads == run->fail_at) return -1;
    return test_read_at(file, offset, buffer, tw_least(size, LONGEST_READ));
}

static void close_file(void *context, int32_t handle) {
    struct run *run = context;
    (void)handle;
    REQUIRE(run->open_files > 0, "only an open file is closed");
    run->open_files--;
}

bool fuzz_warns_of_loss(const fuzz_lookup *l) {
    return pd_reported(l->cx, PD_CODE_INCOMPLETE_SYMBOLS) ||
           pd_reported(l->cx, PD_CODE_BAD_DEBUG_INFO) ||
           pd_reported(l->cx, PD_CODE_MISSING_DEBUG_INFO);
}

static void require_fitting_warnings(const fuzz_case *c, const fuzz_lookup *l) {
    bool warns = fuzz_warns_of_loss(l);
    if (fuzz_condition_of(l) == FUZZ_SOUND) REQUIRE(!warns, "sound files get no warning of a loss");
    if (fuzz_condition_of(l) == FUZZ_LOSSY)
        REQUIRE(warns || !l->has_loss || c->loss_is_invisible, "a loss is reported");
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(l->cx, i)); i++)
        REQUIRE(test_is_clean_text(pd_string(problem->message)), "a problem is clean text");
}

static uint64_t ask_once(struct run *run, fuzz_questions *questions, const void *model) {
    pd_context cx;
    pd_memory memory = test_heap_memory(&run->heap);
    pd_context_open(&cx, &memory, &run->options);
    pd_files files = {.context = run, .open = open_file, .read = read_file, .close = close_file};
    fuzz_lookup l = {pd_symbols_open(&cx, &files, NULL), &cx, run->c->choices,
                     .condition = run->condition};
    if (l.symbols) {
        l.wants_lines = !tw_one_in(&l.choices, 5);
        if (l.wants_lines) pd_symbols_want_lines(l.symbols);
        questions(&l, model);
        pd_report_unverified(l.symbols);
        require_fitting_warnings(run->c, &l);
    }
    REQUIRE(!cx.stopped || run->condition != FUZZ_SOUND, "sound files meet no limit");
    pd_context_close(&cx);
    REQUIRE(run->open_files == 0, "every file is closed");
    REQUIRE(run->heap.held == 0, "all memory is freed");
    REQUIRE(run->heap.peak <= run->options.limits.max_memory, "memory stays within its limit");
    return l.digest;
}

/* The fault is drawn from what the clean run did, so that it is sure to be met. */
static void plan_fault(struct run *run, const struct run *clean, tw_choices *choices) {
    if (run->condition == FUZZ_SOUND) run->condition = FUZZ_LOSSY;
    switch (tw_below(choices, 8)) {
    case 0: run->swap_at = 1 + tw_below(choices, clean->opens); break;
    case 1: run->fail_at = 1 + tw_below(choices, clean->reads); break;
    case 2:
    case 3:
        run->options.limits.max_memory = OPTIONAL_RESERVE + tw_below(choices, clean->heap.peak);
        break;
    default: run->heap.refuse_at = 1 + tw_below(choices, clean->heap.requests);
    }
    if (run->swap_at || run->fail_at) run->condition = FUZZ_DAMAGED;
}

void fuzz_ask(fuzz_case *c, fuzz_questions *questions, const void *model) {
    struct run clean = {c, c->condition, .options = fuzz_options()};
    clean.options.limits.max_expansion = MAX_EXPANSION;
    clean.options.no_fast_paths = FUZZ_ONE_IN(c, 4);
    struct run twin = clean, faulty = clean;
    uint64_t digest = ask_once(&clean, questions, model);
    /* A search that goes in circles and keeps what it finds would end at the memory limit. The peak
     * cannot show that, since a damaged header may claim a large section. */
    REQUIRE(clean.heap.largest_grown < clean.options.limits.max_memory / 4,
            "small files fill no long list");

    tw_choices faults = {.state = c->choices.state + clean.heap.peak + clean.reads};
    if (c->condition == FUZZ_DAMAGED && tw_one_in(&faults, 2)) {
        twin.options.no_fast_paths = !clean.options.no_fast_paths;
        REQUIRE(ask_once(&twin, questions, model) == digest, "fast paths change no answer");
        return;
    }
    plan_fault(&faulty, &clean, &faults);
    (void)ask_once(&faulty, questions, model);
}
