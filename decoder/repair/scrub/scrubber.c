#include "repair/scrub/scrubber.h"

#include "base/message_list.h"
#include "common/digits.h"
#include "common/paths.h"

static void note_program(pd_scrubber *scrubber, pd_bytes path) {
    PD_IGNORE(pd_intern(scrubber->cx, &scrubber->paths.programs, path));
}

/* simpleperf lists the functions that were sampled, the kernel's among them. */
static void take_embedded_symbols(pd_scrubber *scrubber, uint32_t feature) {
    const pd_metadata *meta = scrubber->meta;
    pd_embedded_take_feature(
        scrubber->cx, &scrubber->embedded, feature,
        pd_cursor_over(meta->features[feature].bytes, meta->recording.big_endian));
}

static uint64_t lowest_kernel_symbol(pd_scrubber *scrubber) {
    const pd_embedded_file *kernel =
        pd_embedded_file_at(scrubber->cx, &scrubber->embedded, pd_string(PD_KERNEL_NAME));
    uint64_t lowest = kernel ? UINT64_MAX : 0;
    for (size_t i = 0; kernel && i < kernel->functions.count; i++)
        lowest = pd_min(lowest, PD_AT(&kernel->functions, i).start);
    return lowest;
}

pd_scrubber *pd_scrubber_open(pd_context *cx, const pd_metadata *meta) {
    pd_scrubber *scrubber = pd_allocate(cx, 1, sizeof *scrubber);
    if (!scrubber) return NULL;
    pd_encoder scratch = {.cx = cx};
    *scrubber = (pd_scrubber){cx,
                              meta,
                              .mover.cx = cx,
                              .paths.cx = cx,
                              .tracepoints = {meta, .mover = &scrubber->mover},
                              .stacks.cx = cx,
                              .raw = scratch,
                              .branches = scratch,
                              .registers = scratch};
    take_embedded_symbols(scrubber, PD_FEATURE_FILE);
    take_embedded_symbols(scrubber, PD_FEATURE_FILE2);
    return scrubber;
}

static void take_map(pd_scrubber *scrubber, const pd_record *record) {
    const pd_mmap *map = &record->as.mmap;
    pd_mover_take_map(&scrubber->mover, record);
    pd_cpumode mode = record->misc & PD_MISC_CPUMODE;
    if (mode != PD_CPUMODE_KERNEL && mode != PD_CPUMODE_GUEST_KERNEL) mode = PD_CPUMODE_USER;
    uint32_t pid;
    if (mode != PD_CPUMODE_USER || pd_is_executable_map(record) ||
        pd_is_numbered(pd_base_name(map->filename), "jit-", ".dump", &pid))
        note_program(scrubber, map->filename);
    if (pd_intern_new(scrubber->cx, &scrubber->mapped_paths, map->filename))
        PD_IGNORE(PD_APPEND(scrubber->cx, &scrubber->owners, ((pd_map_owner){map->pid, mode})));
}

void pd_scrubber_take_record(pd_scrubber *scrubber, const pd_record *record) {
    if (!record->decoded) return;
    if (scrubber->meta->recording.writer == PD_WRITER_SIMPLEPERF)
        pd_embedded_take_record(scrubber->cx, &scrubber->embedded, record);
    switch (record->type) {
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2: take_map(scrubber, record); break;
    case PD_RECORD_KSYMBOL: pd_mover_take_ksymbol(&scrubber->mover, &record->as.ksymbol); break;
    case PD_RECORD_COMM:
    case PD_RECORD_FORK: pd_mover_take_task(&scrubber->mover, record); break;
    default: break;
    }
}

void pd_scrubber_finish(pd_scrubber *scrubber, pd_profile_sources sources, const pd_job *job,
                        const pd_settings *settings) {
    const pd_embedded *embedded = &scrubber->embedded;
    for (size_t i = 0; i < scrubber->meta->file_ids.count; i++)
        note_program(scrubber, PD_AT(&scrubber->meta->file_ids, i).filename);
    for (size_t i = 0; i < embedded->files.count && !scrubber->cx->stopped; i++)
        if (PD_AT(&embedded->files, i)->functions.count)
            note_program(scrubber, PD_AT(&embedded->paths.strings, i));
    pd_mover_lay_out(&scrubber->mover, lowest_kernel_symbol(scrubber));
    if (scrubber->meta->has_user_stacks && !scrubber->cx->stopped)
        pd_unwind_stacks(&scrubber->stacks, sources, job, settings);
}

pd_map_owner pd_owner_of(const pd_scrubber *scrubber, pd_bytes path) {
    uint32_t number = pd_interned(scrubber->cx, &scrubber->mapped_paths, path);
    return number < scrubber->owners.count ? PD_AT(&scrubber->owners, number) : (pd_map_owner){0};
}

static void report_stacks(const pd_unwound_stacks *stacks) {
    const pd_option_names *names = &stacks->cx->option_names;
    if (!stacks->count) return;
    pd_report_each(stacks->cx, PD_CODE_REPAIR_CHANGED, pd_at(0), 0,
                   "unwound %s DWARF stacks into callchains", pd_group_digits(stacks->count).text);
    if (stacks->without_file)
        pd_report(stacks->cx, PD_CODE_TRUNCATED_STACKS, pd_at(0),
                  "%s of %s stacks lost their callers for good, because a program or library was "
                  "not at hand; scrub the original again where that file is%s%s%s%s",
                  pd_group_digits(stacks->without_file).text, pd_group_digits(stacks->count).text,
                  PD_OPTION(", with ", names->local),
                  PD_OPTION(", or give it with ", names->symbols));
}

static void report_cleared_fields(pd_context *cx, const pd_interner *cleared) {
    pd_message_list names = {0};
    for (size_t i = 0; i < cleared->strings.count; i++)
        pd_list_add(&names, "%.*s", PD_TEXT(PD_AT(&cleared->strings, i)));
    if (cleared->strings.count)
        pd_report_each(cx, PD_CODE_REPAIR_DROPPED, pd_at(0), 0,
                       "cleared values in these fields of tracepoints: %s", pd_list_text(&names));
}

static void report_dropped_parts(const pd_scrubber *scrubber) {
    static const struct {
        uint64_t field;
        const char *name;
    } fields[] = {{PD_SAMPLE_STACK_USER, "stack memory"},
                  {PD_SAMPLE_REGS_USER | PD_SAMPLE_REGS_INTR, "registers"},
                  {PD_SAMPLE_ADDR, "data addresses"},
                  {PD_SAMPLE_PHYS_ADDR, "physical addresses"},
                  {PD_SAMPLE_AUX, "AUX data"}};
    const pd_metadata *meta = scrubber->meta;
    uint64_t recorded = 0;
    for (size_t i = 0; i < meta->events.count; i++)
        recorded |= PD_AT(&meta->events, i)->attr.sample_type;
    pd_message_list parts = {0};
    for (size_t i = 0; i < PD_COUNT_OF(fields); i++)
        if (recorded & fields[i].field) pd_list_add(&parts, "%s", fields[i].name);
    if (scrubber->has_dropped_raw) pd_list_add(&parts, "RAW data with no known format");
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        if (scrubber->dropped_features[feature])
            pd_list_add(&parts, "the %s feature", pd_feature_name(feature));
    if (parts.length)
        pd_report_each(scrubber->cx, PD_CODE_REPAIR_DROPPED, pd_at(0), 0, "dropped %s",
                       pd_list_text(&parts));
}

void pd_report_scrubbing(const pd_scrubber *scrubber) {
    pd_context *cx = scrubber->cx;
    report_stacks(&scrubber->stacks);
    report_dropped_parts(scrubber);
    report_cleared_fields(cx, &scrubber->tracepoints.cleared);
    if (scrubber->has_dropped_addresses)
        pd_report_each(cx, PD_CODE_REPAIR_DROPPED, pd_at(0), 0,
                       "addresses that lie in no recorded map cannot be moved, so they became "
                       "0xdead, or in the kernel 0xffffe0000000dead");
    pd_report_each(cx, PD_CODE_REPAIR_CHANGED, pd_at(0), 0,
                   "moved the code addresses, and replaced the names of cgroups, and of folders "
                   "and data files that are not the system's");
    pd_report_each(cx, PD_CODE_REPAIR_CHANGED, pd_at(0), 0,
                   "these remain: the names of programs, libraries, threads, events and functions; "
                   "build ids; process ids and times; the kernel's release, and the kind of "
                   "hardware");
}
