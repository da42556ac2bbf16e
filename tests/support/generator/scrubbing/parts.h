/* What the files of the generator in pair.h share.
 *
 * The same choices are played twice. The first pass writes the original, and gathers the facts that
 * a scrubber would. The second writes each value as it must be once it is scrubbed. So no choice
 * may depend on the pass. */
#ifndef TESTS_SUPPORT_SCRUBBING_PARTS_H
#define TESTS_SUPPORT_SCRUBBING_PARTS_H

#include "support/generator/scrubbing/pair.h"
#include "support/writer/writer_text.h"

enum { TW_TASKS = 4, TW_PATHS = 4, TW_MOST_STEPS = 12, TW_MOST_FIELDS = 4 };

/* Numbers strings from 1, in the order in which they come. */
typedef struct tw_numbering {
    const char *known[32];
    size_t count;
} tw_numbering;

typedef struct tw_path {
    const char *text;
    const struct tw_folder *folder; /* NULL for a name such as "[heap]" */
    const char *base;
    bool has_offset, is_anonymous;
} tw_path;

/* A part of the kernel, or the code or the data of a family of processes. */
typedef enum tw_space { TW_KERNEL, TW_MODULES, TW_GUEST, TW_CODE, TW_DATA } tw_space;

typedef struct tw_region {
    tw_space space;
    int32_t pid;
    uint64_t start, end, alignment, new_start;
    bool joins_neighbours;
} tw_region;

typedef struct tw_scrubbing_facts {
    tw_region regions[TW_MOST_STEPS + 1];
    size_t region_count;
    int32_t family[TW_TASKS];
    bool hides_kernel;
    uint64_t lowest_kernel_symbol;
    tw_numbering programs;
} tw_scrubbing_facts;

typedef struct tw_scrubbing {
    tw_choices choices;
    tw_recording *r;
    tw_scrubbing_facts *facts;
    bool is_scrubbed, is_simpleperf;

    tw_path paths[TW_PATHS];
    struct tw_drawn_map {
        pd_mmap map;
        pd_cpumode mode;
    } maps[TW_MOST_STEPS];
    size_t map_count;
    const struct tw_field_kind *fields[TW_MOST_FIELDS];
    size_t field_count, long_size;
    bool is_system_call, has_far_field;
    size_t symbol_form;
    struct tw_symbol_file {
        tw_path path;
        uint32_t kind;
        uint64_t lowest_address;
    } symbol_files[TW_PATHS + 1];
    size_t symbol_file_count;

    tw_numbering folders, data_files, cgroups, addresses, cleared_fields;
    bool has_dead_address, has_dropped_raw;
} tw_scrubbing;

/* paths.c */
size_t tw_number_of(tw_numbering *numbering, const char *text);
tw_path tw_draw_path(tw_scrubbing *s);
void tw_note_program(tw_scrubbing *s, const tw_path *path);
/* These give the text for this pass. A name that is not `is_kept` takes up no number. */
const char *tw_path_text(tw_scrubbing *s, const tw_path *path);
const char *tw_draw_name(tw_scrubbing *s, bool is_kept);

/* maps.c. The two that add a record return its type if scrubbing drops it, and else 0. */
uint64_t tw_near(tw_scrubbing *s, uint64_t value);
uint64_t tw_draw_address(tw_scrubbing *s);
uint32_t tw_draw_map(tw_scrubbing *s);
uint32_t tw_draw_ksymbol(tw_scrubbing *s);
void tw_draw_task(tw_scrubbing *s);
void tw_lay_out(tw_scrubbing_facts *facts);
/* The address for this pass, which is 0 if it cannot be moved. */
uint64_t tw_moved(const tw_scrubbing *s, pd_cpumode mode, int32_t pid, uint64_t address);

/* tracepoints.c */
void tw_draw_tracepoint(tw_scrubbing *s);
void tw_draw_trace_data(tw_scrubbing *s, tw_buffer *out);
void tw_draw_kernel_strings(tw_scrubbing *s);

/* symbols.c: simpleperf's embedded files come before the maps, and their symbols after. */
void tw_draw_symbol_files(tw_scrubbing *s);
void tw_draw_symbols(tw_scrubbing *s);

#endif
