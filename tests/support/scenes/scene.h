/* A scene is a small recording about one part of the profile stage, drawn so that it lands on that
 * part's thresholds, with an answer that follows from how it was drawn. A story of the reference
 * model has a little of everything, and so seldom has enough of one thing to get there. */
#ifndef TESTS_SUPPORT_SCENES_SCENE_H
#define TESTS_SUPPORT_SCENES_SCENE_H

#include "support/fixtures/fixture.h"
#include "support/generator/jobs.h"
#include "support/model/json.h"

enum { SCENE_MOST_INPUTS = 3, SCENE_MOST_FILES = 12 };

/* A request gets the first file that agrees with it in all the members that the file has. */
typedef struct scene_file {
    pd_file_kind kind;
    pd_bytes bytes;
    const char *path, *build_id;
    int32_t pid;
} scene_file;

typedef struct scene {
    tw_choices *choices;
    bool is_tiny;                 /* the library was built with tiny caps */
    bool refuses_each_allocation; /* in turn, which takes a run for each */
    tw_job job;
    bool merges;
    tw_image inputs[SCENE_MOST_INPUTS];
    scene_file files[SCENE_MOST_FILES];
    size_t input_count, file_count;
    test_result result;
} scene;

typedef void scene_player(scene *s);

/* Each draws a scene, runs it and checks the result. */
scene_player scene_of_stacks, scene_of_periods, scene_of_throttling, scene_of_waits, scene_of_fleet,
    scene_of_inlining, scene_of_positions, scene_of_jit_code, scene_of_time_axis, scene_of_counters,
    scene_of_callchains;

scene_player *scene_any_player(tw_choices *choices);

/* `start` has only the first three members. */
void scene_play(scene_player *player, scene start);

/* It frees the recording. */
void scene_add_input(scene *s, tw_recording *r);

/* The file's bytes are copied. */
void scene_add_file(scene *s, scene_file file);

/* An ELF file whose functions lie one after the other from TW_TEXT on. `names` has spaces between
 * them, and `build_id` may be NULL. */
enum { SCENE_FUNCTION_SIZE = 16 };
pd_bytes scene_elf(const char *names, const char *build_id);

/* Runs the job, which must be complete, and returns its output. It may run the job again, to
 * require the same without fast paths and when hashes collide, or a clean end when an allocation is
 * refused. */
const char *scene_run(scene *s);

/* `pattern` is NULL if there must be no such warning. Otherwise the message has its parts in order,
 * and a star stands between two parts. */
void scene_require_warning(const scene *s, const char *code, const char *pattern);

/* The lines of `folded`, each with its weight as the period. */
model_tally scene_folded_lines(const char *output);

#endif
