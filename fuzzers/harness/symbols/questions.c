/* The host that offers a case's files, and the faults that it plants. */
#include "harness/symbols/questions.h"

#include "base/hash.h"
#include "base/problems.h"
#include "symbols/state.h"

enum { LONGEST_READ = 1000, MAX_EXPANSION = 1 << 20, OPTIONAL_RESERVE = 256 << 10 };

struct run {
    const fuzz_case *c;
    fuzz_condition condition;
    fuzz_questions *questions;
    const void *model;
    uint64_t digest;
    pd_options options;
    test_heap heap;
    bool has_fault;
    size_t open_files, opens, reads;
    size_t swap_at, fail_at; /* an open and a read, counting from 1; 0 for none */
};

static bool answers_to(const fuzz_file *file, const pd_file_request *request) {
    return file->kind == request->kind && file->place == request->place &&
           (!file->path || !strcmp(file->path, request->path));
}

static bool open_file(void *context, const pd_file_request *request, pd_file *opened) {
    struct run *run = context;
    REQUIRE(memchr(request->path, 0, sizeof request->path), "a path ends in a NUL");
    REQUIRE(request->place != PD_PLACE_SERVER ||
                (request->kind == PD_FILE_ELF && request->build_id.size),
            "a server is asked only for a build id");
    run->opens += request->place == PD_PLACE_GIVEN;
    size_t skipped = request->candidate + (run->swap_at && run->opens == run->swap_at);
    for (size_t i = 0; i < run->c->file_count; i++) {
        const fuzz_file *file = &run->c->files[i];
        if (!answers_to(file, request) || skipped--) continue;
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

static bool has_message_with(const pd_context *cx, const char *words) {
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(cx, i)); i++)
        if (strstr(problem->message, words)) return true;
    return false;
}

static void require_warnings_of_states(const fuzz_lookup *l) {
    size_t unverified = 0, mismatched = 0;
    for (size_t i = 0; i < l->symbols->modules.count; i++) {
        const pd_module_symbols *module = &PD_AT(&l->symbols->modules, i)->module;
        bool is_jit = module->key.kind == PD_MODULE_JIT || module->key.kind == PD_MODULE_JITDUMP;
        unverified += module->state == PD_MODULE_UNVERIFIED && !is_jit;
        mismatched += module->state == PD_MODULE_MISMATCH;
    }
    char words[64] = " was matched by name";
    if (unverified > 1) (void)snprintf(words, sizeof words, " and %zu more were", unverified - 1);
    REQUIRE(unverified ? has_message_with(l->cx, words)
                       : !pd_reported(l->cx, PD_CODE_UNVERIFIED_SYMBOLS),
            "a warning counts the files that were matched by name alone");
    REQUIRE(pd_reported(l->cx, PD_CODE_BUILD_ID_MISMATCH) == (mismatched > 0),
            "a warning of another build comes with a module that has one");
}

static void require_fitting_warnings(const fuzz_case *c, const fuzz_lookup *l) {
    if (!l->recording && fuzz_condition_of(l) != FUZZ_DAMAGED) require_warnings_of_states(l);
    bool warns = fuzz_warns_of_loss(l);
    if (fuzz_condition_of(l) == FUZZ_SOUND) REQUIRE(!warns, "sound files get no warning of a loss");
    if (fuzz_condition_of(l) == FUZZ_LOSSY)
        REQUIRE(warns || !l->has_loss || c->loss_is_invisible, "a loss is reported");
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(l->cx, i)); i++)
        REQUIRE(test_is_clean_text(pd_string(problem->message)), "a problem is clean text");
}

static int64_t read_input(void *context, int32_t handle, uint64_t offset, void *buffer,
                          size_t size) {
    const struct run *run = context;
    (void)handle;
    return test_read_at(run->c->input.unpacked, offset, buffer, size);
}

static void open_input(struct run *run, pd_context *cx, uint64_t number, pd_job_input *input) {
    const struct fuzz_input_bundle *bundle = &run->c->input;
    *input = (pd_job_input){.number = number,
                            .region = cx->budget.region,
                            .is_merged = bundle->is_merged,
                            .provider = {cx, {.context = run, .read = read_input}}};
    input->unpacked = (pd_symbol_file){&input->provider, .info.size = bundle->unpacked.size};
    input->is_bundle =
        bundle->unpacked.size && pd_bundle_read_index(&input->unpacked, &input->bundle);
    if (input->is_bundle) input->chosen = &PD_AT(&input->bundle.members, 0);
}

static void ask_about_recording(struct run *run, pd_symbols *symbols, size_t recording) {
    fuzz_lookup l = {symbols,        symbols->source.cx,          run->c->choices,
                     run->condition, .has_fault = run->has_fault, .recording = recording};
    l.wants_lines = !tw_one_in(&l.choices, 5);
    if (l.wants_lines) pd_symbols_want_lines(symbols);
    l.choices.state += recording; /* so that a later one needs tables that were not read yet */
    size_t earlier_reads = run->reads;
    run->questions(&l, run->model);
    pd_report_unverified(symbols);
    require_fitting_warnings(run->c, &l);
    if (earlier_reads < run->fail_at && run->fail_at <= run->reads &&
        run->c->condition != FUZZ_DAMAGED)
        REQUIRE(l.cx->stopped || fuzz_warns_of_loss(&l), "a failed read is reported");
    run->digest = pd_hash_pair(run->digest, l.digest, 0);
}

static void ask_alone(struct run *run, pd_context *cx, const pd_files *files) {
    pd_job_input input;
    open_input(run, cx, 0, &input);
    pd_symbols *symbols = pd_symbols_open(cx, files, input.is_bundle ? &input : NULL);
    if (symbols) ask_about_recording(run, symbols, 0);
}

/* Regions are freed when a merge frees them, so a sanitizer sees what is kept in the wrong one. */
static void ask_in_merge(struct run *run, pd_context *cx, const pd_files *files) {
    pd_region of_symbols = {0}, of_input = {0}, of_recording = {0};
    pd_symbols *shared = NULL;
    pd_job_input input;
    for (size_t i = 0; i < run->c->shared_count && !cx->stopped; i++) {
        if (!i || run->c->input.is_opened_anew) {
            pd_release_region(cx, &of_input);
            pd_enter_region(cx, &of_input);
            open_input(run, cx, i, &input);
        }
        if (input.is_bundle) input.chosen = &PD_AT(&input.bundle.members, i);
        pd_enter_region(cx, &of_recording);
        if (pd_symbols_share(cx, &shared, &of_symbols, files, &input))
            ask_about_recording(run, shared, i);
        pd_enter_region(cx, NULL);
        pd_release_region(cx, &of_recording);
    }
    pd_symbols_unshare(&shared);
    pd_release_region(cx, &of_symbols);
    pd_release_region(cx, &of_input);
}

static uint64_t ask_once(struct run *run) {
    pd_context cx;
    pd_memory memory = test_heap_memory(&run->heap);
    pd_context_open(&cx, &memory, &run->options);
    pd_files files = {.context = run, .open = open_file, .read = read_file, .close = close_file};
    (run->c->shared_count ? ask_in_merge : ask_alone)(run, &cx, &files);
    REQUIRE(!cx.stopped || run->condition != FUZZ_SOUND, "sound files meet no limit");
    pd_context_close(&cx);
    REQUIRE(run->open_files == 0, "every file is closed");
    REQUIRE(run->heap.held == 0, "all memory is freed");
    REQUIRE(run->heap.peak <= run->options.limits.max_memory, "memory stays within its limit");
    return run->digest;
}

/* The fault is drawn from what the clean run did, so that it is sure to be met. */
static void plan_fault(struct run *run, const struct run *clean, tw_choices *choices) {
    run->has_fault = true;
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
    struct run clean = {c, c->condition, questions, model, .options = fuzz_options()};
    clean.options.limits.max_expansion = MAX_EXPANSION;
    clean.options.no_fast_paths = FUZZ_ONE_IN(c, 4);
    struct run twin = clean, faulty = clean;
    uint64_t digest = ask_once(&clean);
    /* A search that goes in circles and keeps what it finds would end at the memory limit. The peak
     * cannot show that, since a damaged header may claim a large section. */
    REQUIRE(clean.heap.largest_grown < clean.options.limits.max_memory / 4,
            "small files fill no long list");

    tw_choices faults = {.state = c->choices.state + clean.heap.peak + clean.reads};
    if (c->condition == FUZZ_DAMAGED && tw_one_in(&faults, 2)) {
        twin.options.no_fast_paths = !clean.options.no_fast_paths;
        REQUIRE(ask_once(&twin) == digest, "fast paths change no answer");
        return;
    }
    plan_fault(&faulty, &clean, &faults);
    (void)ask_once(&faulty);
}
