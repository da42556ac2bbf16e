#include "support/scenes/scene.h"

#include "support/fixtures/colliding_seeds.h"
#include "support/model/merging.h"
#include "support/writer/writer_elf.h"

enum { TINY_LISTED_PROBLEMS = 4 };

scene_player *scene_any_player(tw_choices *choices) {
    static scene_player *const players[] = {
        scene_of_stacks,   scene_of_stacks,    scene_of_periods,   scene_of_throttling,
        scene_of_waits,    scene_of_fleet,     scene_of_fleet,     scene_of_fleet,
        scene_of_jit_code, scene_of_positions, scene_of_time_axis, scene_of_inlining,
        scene_of_counters, scene_of_callchains};
    return TW_ANY(choices, players);
}

void scene_play(scene_player *player, scene start) {
    scene *s = MODEL_NEW(scene, 1);
    *s = start;
    player(s);
    model_explain = NULL;
    test_result_free(&s->result);
    for (size_t i = 0; i < s->input_count; i++) tw_image_free(&s->inputs[i]);
    model_forget();
}

void scene_add_input(scene *s, tw_recording *r) {
    s->inputs[s->input_count++] = tw_write(r, &(tw_layout){0});
    tw_free(r);
}

static pd_bytes copy_of(pd_bytes bytes) {
    return (pd_bytes){(const uint8_t *)model_copy(bytes.data, bytes.size), bytes.size};
}

void scene_add_file(scene *s, scene_file file) {
    file.bytes = copy_of(file.bytes);
    s->files[s->file_count++] = file;
}

pd_bytes scene_elf(const char *names, const char *build_id) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    elf.is_stripped = !*names;
    for (uint64_t start = TW_TEXT; *names; start += SCENE_FUNCTION_SIZE)
        tw_elf_symbol(&elf, model_take(&names, ' '), STB_LOCAL, start, SCENE_FUNCTION_SIZE);
    if (build_id) tw_elf_build_id(&elf, model_bytes_of(build_id));
    tw_recording *keeper = tw_new(false);
    pd_bytes file = copy_of(tw_elf_finish(&elf, keeper));
    tw_free(keeper);
    return file;
}

static bool answers(const scene_file *file, const pd_file_request *request) {
    pd_bytes id = {request->build_id.bytes, request->build_id.size};
    return file->kind == request->kind && (!file->path || model_equal(file->path, request->path)) &&
           (!file->build_id || tw_same(model_bytes_of(file->build_id), id)) &&
           (!file->pid || file->pid == request->pid);
}

static bool open_file(void *context, const pd_file_request *request, pd_file *file) {
    const scene *s = context;
    if (request->candidate || request->place != PD_PLACE_GIVEN) return false;
    for (size_t i = 0; i < s->file_count; i++) {
        *file = (pd_file){.handle = (int32_t)i, .size = s->files[i].bytes.size};
        if (answers(&s->files[i], request)) return true;
    }
    return false;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    const scene *s = context;
    return test_read_at(s->files[handle].bytes, offset, buffer, size);
}

static void close_file(__attribute__((unused)) void *context,
                       __attribute__((unused)) int32_t handle) {}

static test_result run(scene *s, test_heap *heap) {
    pd_files files = {s, .open = open_file, .read = read_file, .close = close_file};
    test_source sources[SCENE_MOST_INPUTS] = {0};
    for (size_t i = 0; i < s->input_count; i++) sources[i] = test_source_of(&s->inputs[i]);
    return s->merges ? model_run_merge(&s->job, sources, s->input_count, heap, &files)
                     : test_run(&s->job.settings.job, sources, heap, &files);
}

/* Only optional memory may be refused without ending the run, and that is said or costs nothing. */
static void run_again(scene *s, size_t refused_allocation) {
    test_heap heap = {.refuse_at = refused_allocation};
    test_result again = run(s, &heap);
    bool gave_up = again.status == PD_LIMIT || test_problem(&again, "missing-debug-info") ||
                   test_problem(&again, "incomplete-symbols");
    MODEL_REQUIRE((refused_allocation && gave_up) ||
                      (again.status == PD_COMPLETE &&
                       tw_same(tw_view(&again.output), tw_view(&s->result.output))),
                  "a second run gives the same, or says that it lacked memory");
    test_result_free(&again);
}

static const scene *current;

static void explain(void) {
    tw_print_job(&current->job);
    for (size_t i = 0; i < current->result.problem_count; i++)
        (void)fprintf(stderr, "%s [%s]\n", current->result.problems[i].message,
                      current->result.problems[i].code);
}

const char *scene_run(scene *s) {
    current = s;
    model_explain = explain;
    test_heap heap = {0};
    s->result = run(s, &heap);
    REQUIRE_NUMBER(s->result.status, PD_COMPLETE, "a sound recording has an answer");
    for (size_t i = 1; i <= heap.requests && s->refuses_each_allocation; i++) run_again(s, i);
    size_t way = tw_below(s->choices, 16);
    pd_options *options = &s->job.settings.job.options;
    options->no_fast_paths = way == 12;
    options->seed = way == 13 ? WORST_FOR_PAIRS : way == 14 ? WORST_FOR_BYTES : 0;
    if (way >= 12) run_again(s, way == 15 ? 1 + tw_below(s->choices, heap.requests) : 0);
    return test_output(&s->result);
}

static bool matches(const char *message, const char *pattern) {
    while (message && *pattern) {
        const char *part = model_take(&pattern, '*');
        message = strstr(message, part);
        if (message) message += strlen(part);
    }
    return message;
}

void scene_require_warning(const scene *s, const char *code, const char *pattern) {
    const pd_problem *problem = test_problem(&s->result, code);
    if (!problem && s->is_tiny && s->result.problem_count >= TINY_LISTED_PROBLEMS) return;
    if (problem && pattern && matches(problem->message, pattern)) return;
    REQUIRE_TEXT(problem ? problem->message : "no such warning",
                 pattern ? MODEL_ROW(code, pattern) : "no such warning",
                 "a warning is there when it is due, with its numbers");
}

model_tally scene_folded_lines(const char *output) {
    model_tally lines = {0};
    model_add_folded_lines(&lines, output);
    return lines;
}
