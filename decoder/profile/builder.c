#include "profile/builder.h"

#include "base/message_list.h"
#include "common/digits.h"

enum { NO_CALLERS = 0, MOST_UNWOUND_FRAMES = 1024 };

static void observe(void *context, const pd_record *record) {
    pd_profile *profile = context;
    pd_stat_take_record(profile->cx, &profile->stat, profile->reader, record);
    if (pd_reader_recording(profile->reader)->writer == PD_WRITER_SIMPLEPERF ||
        record->type >= PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL)
        pd_symbols_take_record(profile->symbols, record);
}

pd_profile_builder *pd_builder_open(pd_context *cx, pd_reader *reader, const pd_filter *filter,
                                    const pd_files *files, pd_profile_options options) {
    pd_profile_builder *builder = reader ? pd_allocate(cx, 1, sizeof *builder) : NULL;
    if (!builder) return NULL;
    pd_profile *profile = &builder->profile;
    *profile = (pd_profile){.cx = cx,
                            .reader = reader,
                            .machine = &builder->timeline.machine,
                            .symbols = pd_symbols_open(cx, files),
                            .busiest_event = PD_NONE,
                            .counters = &builder->timeline.intake.counter_totals};
    if (!profile->symbols) return NULL;
    pd_symbols_take_features(profile->symbols, reader);

    pd_timeline_options wanted = {filter, options.depth, options.streams, {observe, profile}};
    builder->unwound_addresses = pd_resize(cx, NULL, MOST_UNWOUND_FRAMES, sizeof(uint64_t));
    bool opened =
        builder->unwound_addresses && pd_module_finder_open(&builder->modules, profile) &&
        pd_location_finder_open(&builder->locations, profile, options.detail, options.streams) &&
        pd_intern(cx, &profile->caller_lists, pd_string("")) == NO_CALLERS &&
        pd_timeline_open(&builder->timeline, cx, reader, &wanted);
    return opened ? builder : NULL;
}

/* The recorded map ends with the kernel's text, but its start-up code lies beyond, and idle CPUs
 * return into that. Only the kernel's symbols can tell. */
static const pd_map *find_beyond_kernel_text(pd_profile_builder *builder, uint64_t address) {
    const pd_profile *profile = &builder->profile;
    const pd_map *kernel = &profile->machine->kernel;
    if (address < kernel->start) return NULL;
    uint32_t module = pd_module_of_map(&builder->modules, kernel);
    pd_module_symbols *symbols = PD_AT(&profile->modules, module).symbols;
    pd_symbol symbol;
    return symbols && pd_symbol_at(profile->symbols, symbols, address, &symbol) ? kernel : NULL;
}

static void fill_cache_entry(pd_profile_builder *builder, pd_address_cache_entry *entry,
                             unsigned mode, uint64_t address) {
    const pd_timeline *timeline = &builder->timeline;
    const pd_map *map = pd_machine_find(&timeline->machine, timeline->timed.space, mode, address);
    if (!map && mode == PD_CPUMODE_KERNEL) map = find_beyond_kernel_text(builder, address);
    entry->position = map ? pd_map_position(map, address) : address;
    entry->module = pd_module_of_map(&builder->modules, map);
    entry->location = pd_location_of(&builder->locations, entry->module, map, entry->position);
}

/* Looks an address up in the current sample's process. The entry lasts until the next call. */
static inline const pd_address_cache_entry *look_up(pd_profile_builder *builder, unsigned mode,
                                                    uint64_t address) {
    uint64_t space_and_mode = builder->timeline.timed.space->version << 3 | mode;
    uint64_t hash = (address + space_and_mode) * UINT64_C(0x9e3779b97f4a7c15);
    pd_address_cache_entry *entry = &builder->address_cache[hash >> (64 - PD_ADDRESS_CACHE_BITS)];
    if (PD_UNLIKELY(entry->address != address || entry->space_and_mode != space_and_mode)) {
        fill_cache_entry(builder, entry, mode, address);
        entry->address = address;
        entry->space_and_mode = builder->profile.cx->options.no_fast_paths ? 0 : space_and_mode;
    }
    return entry;
}

static inline void add_caller(pd_profile_builder *builder, unsigned mode, uint64_t address) {
    uint32_t location = look_up(builder, mode, address)->location;
    PD_IGNORE(PD_APPEND(builder->profile.cx, &builder->callers, location));
}

static void add_callchain(pd_profile_builder *builder, const pd_callchain *chain) {
    unsigned mode = chain->mode;
    for (uint32_t i = 0; i < chain->count; i++) {
        if (chain->words[i] >= PD_CONTEXT_FIRST)
            mode = pd_mode_after(chain->words[i]);
        else
            add_caller(builder, mode, chain->words[i]);
    }
}

static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    pd_profile_builder *builder = context;
    const pd_address_cache_entry *entry = look_up(builder, PD_CPUMODE_USER, address);
    *position = entry->position;
    return PD_AT(&builder->profile.modules, entry->module).symbols;
}

static bool ends_early(pd_unwind_end end) {
    return end != PD_UNWIND_COMPLETE && end != PD_UNWIND_NO_REGISTERS;
}

static void add_unwound(pd_profile_builder *builder, const pd_entry *sample) {
    const pd_profile *profile = &builder->profile;
    const pd_payload *payload = sample->as.sample.payload;
    pd_unwind_request request = {.architecture =
                                     pd_architecture_of(pd_reader_recording(profile->reader)),
                                 .registers = &payload->registers,
                                 .stack = payload->stack,
                                 .locate = locate,
                                 .context = builder,
                                 .addresses = builder->unwound_addresses,
                                 .capacity = MOST_UNWOUND_FRAMES};
    size_t count = 0;
    builder->last_unwind_end = pd_unwind(profile->symbols, &request, &count);
    /* In user mode, the first address is the leaf. */
    for (size_t i = sample->mode == PD_CPUMODE_USER; i < count; i++)
        add_caller(builder, PD_CPUMODE_USER, request.addresses[i]);
    if (ends_early(builder->last_unwind_end))
        PD_IGNORE(PD_APPEND(profile->cx, &builder->callers, PD_TRUNCATED));
}

static uint32_t find_callers(pd_profile_builder *builder, const pd_timed_sample *sample,
                             bool unwinds) {
    pd_index_list *callers = &builder->callers;
    PD_CLEAR(callers);
    if (sample->callers) add_callchain(builder, sample->callers);
    if (unwinds) add_unwound(builder, &sample->entry);
    pd_bytes list = pd_bytes_at(callers->items, callers->count * sizeof *callers->items);
    return pd_intern(builder->profile.cx, &builder->profile.caller_lists, list);
}

static inline uint32_t callers_of(pd_profile_builder *builder, const pd_timed_sample *sample) {
    pd_payload *payload = sample->entry.as.sample.payload;
    bool unwinds = payload && payload->registers.abi;
    if (!unwinds && !sample->callers) return NO_CALLERS;

    pd_cached_callers *cached = unwinds ? &payload->cached : &sample->callers->cached;
    if (cached->version != sample->space->version)
        *cached =
            (pd_cached_callers){sample->space->version, find_callers(builder, sample, unwinds)};
    /* The members of a group share a payload and come one after another, so the last end is theirs.
     */
    builder->unwind_ends[builder->last_unwind_end] += unwinds;
    return cached->value;
}

const pd_timed_sample *pd_builder_next(pd_profile_builder *builder, pd_stack *stack) {
    const pd_timed_sample *sample = pd_timeline_next(&builder->timeline);
    if (!sample) return NULL;
    pd_profile *profile = &builder->profile;
    const pd_address_cache_entry *leaf =
        look_up(builder, sample->entry.mode, sample->entry.as.sample.address);
    PD_AT(&profile->modules, leaf->module).samples++;
    profile->samples++;
    stack->leaf = leaf->location;
    stack->callers = callers_of(builder, sample);
    return profile->cx->stopped ? NULL : sample;
}

static void report_truncated_stacks(const pd_profile_builder *builder) {
    pd_message_list reasons = {0};
    uint64_t all = 0, early = 0;
    for (pd_unwind_end end = 0; end < PD_UNWIND_END_COUNT; end++) {
        uint64_t count = builder->unwind_ends[end];
        all += count;
        if (!ends_early(end) || !count) continue;
        pd_list_add(&reasons, "%s %s", pd_unwind_end_name(end), pd_group_digits(count).text);
        early += count;
    }
    if (early)
        pd_report(builder->profile.cx, PD_CODE_TRUNCATED_STACKS, pd_at(0),
                  "%s of %s unwound stacks (%.2f%%) end early, and start at [truncated]: %s",
                  pd_group_digits(early).text, pd_group_digits(all).text, pd_share(early, all),
                  pd_list_text(&reasons));
}

void pd_builder_finish(pd_profile_builder *builder) {
    pd_timeline_shrink(&builder->timeline);
    pd_location_finder_close(&builder->locations);
    report_truncated_stacks(builder);
    pd_report_filtered(&builder->timeline.filter, builder->profile.cx,
                       pd_reader_recording(builder->profile.reader));
}
