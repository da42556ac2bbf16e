/* Recordings of several machines, which run different builds of a few programs. */
#ifndef TESTS_SUPPORT_SCENES_FLEET_H
#define TESTS_SUPPORT_SCENES_FLEET_H

#include "support/scenes/scene.h"

enum { FLEET_MOST_SAMPLES = 12, FLEET_MOST_EVENTS = 3, FLEET_DEEPEST = 3, FLEET_FUNCTIONS = 8 };

typedef enum fleet_kind { FLEET_FILE, FLEET_JIT, FLEET_KERNEL, FLEET_DRIVER } fleet_kind;

typedef struct fleet_function {
    const char *symbol; /* NULL after the last */
    const char *name;   /* demangled; NULL if that is the symbol */
    bool has_hash;      /* in its symbol, which changes with each build */
} fleet_function;

/* What one recording has mapped at one address. */
typedef struct fleet_module {
    fleet_kind kind;
    const char *path, *short_name;
    uint64_t address;     /* of its first function */
    const char *build_id; /* that the recording has for it; may be empty */
    bool is_in_perfs_cache;
    const fleet_function *functions; /* that the symbol files give; NULL if none do */
    const char *reason;              /* for its code that has no name, as in docs/symbols.md */
} fleet_module;

typedef struct fleet_event {
    const char *name;
    const char *meaning; /* one spelling for all that count the same */
} fleet_event;

typedef struct fleet_sample {
    size_t event, depth;
    int32_t tid;
    uint64_t period;
    struct fleet_frame {
        const fleet_module *module;
        size_t function;
    } frames[FLEET_DEEPEST]; /* innermost first */
} fleet_sample;

typedef struct fleet_recording {
    const char *host, *command, *thread_name;
    int32_t pid;
    fleet_event events[FLEET_MOST_EVENTS];
    fleet_sample samples[FLEET_MOST_SAMPLES];
    size_t event_count, sample_count;
    bool has_stacks;
    uint64_t duration, wall_time, lost, dropped_by_bpf, data_size;
} fleet_recording;

/* Gives the scene the symbol files of all builds that have any. */
void fleet_add_files(scene *s, bool has_kallsyms);

/* Adds one to the scene's inputs. Its first sample is of an event that counts cycles. */
void fleet_draw_recording(scene *s, bool has_kallsyms, fleet_recording *made);

/* NULL if the code has no name. */
const fleet_function *fleet_function_at(struct fleet_frame frame);

#endif
