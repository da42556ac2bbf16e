#include "profile/profile.h"

#include <stdio.h>

#include "common/digits.h"

enum { NO_CALLERS = 0, MOST_UNWOUND_FRAMES = 1024 };

static void observe(void *context, const pd_record *record) {
    pd_profile *profile = context;
    pd_stat_take_record(profile->cx, &profile->stat, profile->reader, record);
    if (pd_reader_recording(profile->reader)->writer == PD_WRITER_SIMPLEPERF ||
        record->type >= PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL)
        pd_symbols_take_record(profile->frames.binaries.symbols, record);
}

pd_profile *pd_profile_open(pd_context *cx, pd_reader *reader, const pd_job *job,
                            const pd_files *files, pd_profile_options options) {
    pd_profile *profile = reader ? pd_allocate(cx, 1, sizeof *profile) : NULL;
    if (!profile) return NULL;
    profile->cx = cx;
    profile->job = job;
    profile->reader = reader;
    pd_binaries *binaries = &profile->frames.binaries;
    if (!pd_binaries_open(binaries, cx, reader, &profile->timeline.machine.images, files))
        return NULL;
    pd_timeline_options wanted = {&job->filter, options.depth, options.streams, {observe, profile}};
    profile->addresses = pd_resize(cx, NULL, MOST_UNWOUND_FRAMES, sizeof(uint64_t));
    bool opened = profile->addresses &&
                  pd_frames_open(&profile->frames, options.grain, !options.streams) &&
                  pd_intern(cx, &profile->lists, pd_string("")) == NO_CALLERS &&
                  pd_timeline_open(&profile->timeline, cx, reader, &wanted);
    return opened ? profile : NULL;
}

/* The recorded map ends with the kernel's text, but its start-up code lies beyond, and idle CPUs
 * return into that. Only the kernel's symbols can tell. */
static const pd_map *find_beyond_kernel_text(pd_profile *profile, uint64_t address) {
    pd_binaries *binaries = &profile->frames.binaries;
    const pd_map *kernel = &profile->timeline.machine.kernel;
    if (address < kernel->start) return NULL;
    uint32_t binary = pd_binary_of(binaries, kernel);
    pd_module_symbols *module = binaries->all.items[binary].module;
    pd_symbol symbol;
    return module && pd_symbol_at(binaries->symbols, module, address, &symbol) ? kernel : NULL;
}

static void sight(pd_profile *profile, pd_sighting *sighting, unsigned mode, uint64_t address) {
    const pd_timeline *timeline = &profile->timeline;
    pd_frames *frames = &profile->frames;
    const pd_map *map = pd_machine_find(&timeline->machine, timeline->timed.space, mode, address);
    if (!map && mode == PD_CPUMODE_KERNEL) map = find_beyond_kernel_text(profile, address);
    sighting->position = map ? pd_map_position(map, address) : address;
    sighting->frame = sighting->binary = pd_binary_of(&frames->binaries, map);
    if (frames->grain != PD_GRAIN_BINARY)
        sighting->frame = pd_frame_of(frames, sighting->binary, map, sighting->position);
}

/* For the current sample's process. It lasts until the next call. */
static inline const pd_sighting *look_up(pd_profile *profile, unsigned mode, uint64_t address) {
    uint64_t where = profile->timeline.timed.space->version << 3 | mode;
    uint64_t hash = (address + where) * UINT64_C(0x9e3779b97f4a7c15);
    pd_sighting *sighting = &profile->sightings[hash >> (64 - PD_SIGHTING_BITS)];
    if (PD_UNLIKELY(sighting->address != address || sighting->where != where)) {
        sight(profile, sighting, mode, address);
        sighting->address = address;
        sighting->where = profile->cx->options.no_fast_paths ? 0 : where;
    }
    return sighting;
}

static inline void add_caller(pd_profile *profile, unsigned mode, uint64_t address) {
    uint32_t frame = look_up(profile, mode, address)->frame;
    (void)PD_APPEND(profile->cx, &profile->list, frame);
}

static void add_chain(pd_profile *profile, const pd_callchain *chain) {
    unsigned mode = chain->mode;
    for (uint32_t i = 0; i < chain->count; i++) {
        if (chain->words[i] >= PD_CONTEXT_FIRST)
            mode = pd_mode_after(chain->words[i]);
        else
            add_caller(profile, mode, chain->words[i]);
    }
}

static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    pd_profile *profile = context;
    const pd_sighting *sighting = look_up(profile, PD_CPUMODE_USER, address);
    *position = sighting->position;
    return profile->frames.binaries.all.items[sighting->binary].module;
}

static bool ends_early(pd_unwind_end end) {
    return end != PD_UNWIND_COMPLETE && end != PD_UNWIND_NO_REGISTERS;
}

static void add_unwound(pd_profile *profile, const pd_entry *sample) {
    const pd_payload *payload = sample->as.sample.payload;
    pd_unwind_request request = {.architecture =
                                     pd_architecture_of(pd_reader_recording(profile->reader)),
                                 .registers = &payload->registers,
                                 .stack = payload->stack,
                                 .locate = locate,
                                 .context = profile,
                                 .addresses = profile->addresses,
                                 .capacity = MOST_UNWOUND_FRAMES};
    size_t count = 0;
    profile->last_end = pd_unwind(profile->frames.binaries.symbols, &request, &count);
    /* In user mode, the first address is the leaf. */
    for (size_t i = sample->mode == PD_CPUMODE_USER; i < count; i++)
        add_caller(profile, PD_CPUMODE_USER, profile->addresses[i]);
    if (ends_early(profile->last_end)) (void)PD_APPEND(profile->cx, &profile->list, PD_TRUNCATED);
}

static uint32_t name_callers(pd_profile *profile, const pd_timed_sample *timed, bool unwinds) {
    profile->list.count = 0;
    if (timed->callers) add_chain(profile, timed->callers);
    if (unwinds) add_unwound(profile, &timed->entry);
    pd_bytes list = pd_bytes_at(profile->list.items, profile->list.count * sizeof(uint32_t));
    return pd_intern(profile->cx, &profile->lists, list);
}

static inline uint32_t callers_of(pd_profile *profile, const pd_timed_sample *timed) {
    pd_payload *payload = timed->entry.as.sample.payload;
    bool unwinds = payload && payload->registers.abi;
    if (!unwinds && !timed->callers) return NO_CALLERS;
    pd_cached_callers *cached = unwinds ? &payload->cached : &timed->callers->cached;
    if (cached->version != timed->space->version)
        *cached = (pd_cached_callers){timed->space->version, name_callers(profile, timed, unwinds)};
    /* The members of a group share a payload, and come one after another. */
    profile->unwound[profile->last_end] += unwinds;
    return cached->value;
}

const pd_timed_sample *pd_profile_next(pd_profile *profile, pd_stack *stack) {
    const pd_timed_sample *timed = pd_timeline_next(&profile->timeline);
    if (!timed) return NULL;
    const pd_sighting *leaf = look_up(profile, timed->entry.mode, timed->entry.as.sample.address);
    profile->frames.binaries.all.items[leaf->binary].samples++;
    profile->samples++;
    stack->leaf = leaf->frame;
    stack->callers = callers_of(profile, timed);
    return profile->cx->stopped ? NULL : timed;
}

static void warn_of_truncated_stacks(const pd_profile *profile) {
    char reasons[PD_MAX_MESSAGE] = "";
    uint64_t all = 0, early = 0;
    for (pd_unwind_end end = 0; end < PD_UNWIND_END_COUNT; end++) {
        all += profile->unwound[end];
        if (!ends_early(end) || !profile->unwound[end]) continue;
        size_t used = strlen(reasons);
        (void)snprintf(reasons + used, sizeof reasons - used, "%s%s %s", early ? ", " : "",
                       pd_unwind_end_name(end), pd_group_digits(profile->unwound[end]).text);
        early += profile->unwound[end];
    }
    if (early)
        pd_report(profile->cx, PD_CODE_TRUNCATED_STACKS, pd_at(0),
                  "%s of %s unwound stacks (%.2f%%) end early, and start at [truncated]: %s",
                  pd_group_digits(early).text, pd_group_digits(all).text, pd_share(early, all),
                  reasons);
}

void pd_profile_finish(pd_profile *profile) {
    pd_timeline_shrink(&profile->timeline);
    pd_frames_finish(&profile->frames);
    warn_of_truncated_stacks(profile);
    pd_report_filtered(&profile->timeline.filter, profile->cx,
                       pd_reader_recording(profile->reader));
}

void pd_profile_warn_of_missing_symbols(pd_profile *profile) {
    const pd_binaries *binaries = &profile->frames.binaries;
    pd_index_list missing = pd_binaries_missing(&profile->frames.binaries);
    uint64_t samples = 0;
    for (size_t i = 0; i < missing.count; i++)
        samples += binaries->all.items[missing.items[i]].samples;
    /* A stray sample or two is not worth a warning. */
    if (samples <= profile->samples / 100) return;
    const pd_option_names *names = &profile->cx->option_names;
    pd_report(profile->cx, PD_CODE_MISSING_SYMBOLS, pd_at(0),
              "%.1f%% of the samples are in modules without symbols, most in %.*s; summary lists "
              "the files%s%s%s%s%s%s%s",
              pd_share(samples, profile->samples),
              PD_TEXT(binaries->all.items[missing.items[0]].image.path),
              PD_OPTION(" to pass with ", names->symbols), PD_OPTION(" or ", names->kallsyms),
              PD_OPTION(", and ", names->local), names->local[0] ? " uses this machine's" : "");
}
