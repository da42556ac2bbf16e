#include "profile/builder.h"

#include "base/message_list.h"
#include "common/digits.h"
#include "timeline/replaced_files.h"

enum { NO_CALLERS = 0, MOST_UNWOUND_FRAMES = 1024 };

static void observe(void *context, const pd_record *record) {
    pd_profile_builder *builder = context;
    pd_profile *profile = &builder->profile;
    pd_note_throttling(&builder->sampling, profile->reader, record);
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
                            .symbols = pd_symbols_open(cx, files, options.input),
                            .busiest_event = PD_NONE,
                            .counters = &builder->timeline.intake.counter_totals};
    if (!profile->symbols) return NULL;
    pd_symbols_take_features(profile->symbols, reader);

    pd_timeline_options wanted = {filter,
                                  options.depth,
                                  options.streams,
                                  {observe, builder},
                                  options.skips_unwinding,
                                  options.adds_off_cpu};
    builder->jit = (pd_jit_finder){&builder->modules, &builder->timeline.machine, UINT64_MAX};
    builder->options = options;
    builder->sampling.cx = cx;
    builder->return_flag = options.inlines || options.lines ? PD_RETURN_FLAG : 0;
    pd_location_options naming = {options.detail, options.inlines, options.lines, options.streams};
    builder->unwound = pd_resize(cx, NULL, MOST_UNWOUND_FRAMES, sizeof *builder->unwound);
    bool opened = builder->unwound && pd_module_finder_open(&builder->modules, profile) &&
                  pd_location_finder_open(&builder->locations, profile, naming) &&
                  pd_intern(cx, &profile->source_files, pd_string("")) == 0 &&
                  pd_intern(cx, &profile->caller_lists, pd_string("")) == NO_CALLERS &&
                  pd_timeline_open(&builder->timeline, cx, reader, &wanted);
    builder->foresees = opened && options.streams && pd_reader_can_restart(reader) &&
                        pd_has_symbol_files(files, options.input);
    if (builder->foresees) pd_foresee_replaced_files(cx, &builder->timeline.machine.images, reader);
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
                             unsigned flagged_mode, uint64_t address) {
    const pd_timeline *timeline = &builder->timeline;
    unsigned mode = flagged_mode & ~(unsigned)PD_RETURN_FLAG;
    const pd_map *map = pd_machine_find(&timeline->machine, timeline->timed.space, mode, address);
    if (!map && mode == PD_CPUMODE_KERNEL) map = find_beyond_kernel_text(builder, address);
    pd_map named;
    if (map && mode == PD_CPUMODE_USER && timeline->timed.space->has_jit &&
        pd_image_may_hold_jit(&PD_AT(&timeline->machine.images.all, map->image))) {
        named = pd_find_jit_code(&builder->jit, timeline->timed.space, *map, address,
                                 timeline->timed.entry.time);
        map = &named;
    }
    entry->position = map ? pd_map_position(map, address) : address;
    entry->module = pd_module_of_map(&builder->modules, map);
    if (map && entry->module != PD_UNKNOWN_MODULE)
        PD_AT(&builder->profile.modules, entry->module).is_replaced |= pd_image_was_replaced(
            &timeline->machine.images, &PD_AT(&timeline->machine.images.all, map->image));
    entry->location = pd_location_of(&builder->locations, entry->module, map, entry->position,
                                     flagged_mode & PD_RETURN_FLAG);
}

/* Looks an address up in the current sample's process. The mode may have PD_RETURN_FLAG. The entry
 * lasts until the next call. */
static inline const pd_address_cache_entry *look_up(pd_profile_builder *builder, unsigned mode,
                                                    uint64_t address) {
    uint64_t space_and_mode = builder->timeline.timed.space->version << 4 | mode;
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

static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    pd_profile_builder *builder = context;
    const pd_address_cache_entry *entry = look_up(builder, PD_CPUMODE_USER, address);
    *position = entry->position;
    const pd_module *module = &PD_AT(&builder->profile.modules, entry->module);
    return module->is_replaced ? NULL : module->symbols;
}

/* An aarch64 function that calls nothing makes no frame record, so the callchain lacks its caller.
 * `innermost` is the first address in user code. */
static void add_link_register(pd_profile_builder *builder, uint64_t innermost, uint64_t link,
                              uint64_t next) {
    const pd_profile *profile = &builder->profile;
    if (pd_architecture_of(pd_reader_recording(profile->reader)) != PD_ARCHITECTURE_AARCH64) return;
    uint64_t position;
    pd_module_symbols *module = locate(builder, innermost, &position);
    if (module && pd_returns_by_link_register(profile->symbols, module, position, &link) &&
        link != next)
        add_caller(builder, PD_CPUMODE_USER | builder->return_flag, link);
}

static void add_callchain(pd_profile_builder *builder, const pd_timed_sample *sample) {
    const pd_entry *entry = &sample->entry;
    const pd_callchain *chain = sample->callers;
    uint64_t link = entry->as.sample.payload ? entry->as.sample.payload->link_register : 0;
    uint64_t innermost = entry->mode == PD_CPUMODE_USER ? entry->as.sample.address : 0;
    unsigned mode = chain ? chain->mode : entry->mode, inner_mode = entry->mode;
    for (uint32_t i = 0; chain && i < chain->count; i++) {
        uint64_t word = chain->words[i];
        if (word >= PD_CONTEXT_FIRST) {
            mode = pd_mode_after(word);
            continue;
        }
        if (PD_UNLIKELY(link) && mode == PD_CPUMODE_USER) {
            if (innermost) {
                add_link_register(builder, innermost, link, word);
                link = 0;
            }
            innermost = word;
        }
        /* The first address in each mode is where the code was interrupted. */
        add_caller(builder, mode == inner_mode ? mode | builder->return_flag : mode, word);
        inner_mode = mode;
    }
    if (link && innermost) add_link_register(builder, innermost, link, 0);
}

static bool ends_early(pd_unwind_end end) {
    return end != PD_UNWIND_COMPLETE;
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
                                 .frames = builder->unwound,
                                 .capacity = MOST_UNWOUND_FRAMES};
    size_t count = 0;
    builder->last_unwind_end = pd_unwind(profile->symbols, &request, &count);
    /* In user mode, the first address is the leaf. */
    builder->last_had_guess = false;
    for (size_t i = sample->mode == PD_CPUMODE_USER; i < count; i++) {
        uint32_t location = look_up(builder, PD_CPUMODE_USER, request.frames[i].address)->location;
        if (request.frames[i].is_guess)
            location = pd_guessed_location(&builder->locations, location);
        builder->last_had_guess |= request.frames[i].is_guess;
        PD_IGNORE(PD_APPEND(profile->cx, &builder->callers, location));
    }
    if (ends_early(builder->last_unwind_end))
        PD_IGNORE(PD_APPEND(profile->cx, &builder->callers, PD_TRUNCATED));
}

static uint32_t find_callers(pd_profile_builder *builder, const pd_timed_sample *sample,
                             bool unwinds) {
    pd_index_list *callers = &builder->callers;
    PD_CLEAR(callers);
    add_callchain(builder, sample);
    if (unwinds) add_unwound(builder, &sample->entry);
    pd_bytes list = pd_bytes_at(callers->items, callers->count * sizeof *callers->items);
    return pd_intern(builder->profile.cx, &builder->profile.caller_lists, list);
}

static inline uint32_t callers_of(pd_profile_builder *builder, const pd_timed_sample *sample) {
    pd_payload *payload = sample->entry.as.sample.payload;
    bool unwinds = payload && payload->registers.abi;
    bool is_unique = unwinds || (payload && payload->link_register);
    if (!is_unique && !sample->callers) return NO_CALLERS;

    pd_cached_callers *cached = is_unique ? &payload->cached : &sample->callers->cached;
    if (cached->version != sample->space->version)
        *cached =
            (pd_cached_callers){sample->space->version, find_callers(builder, sample, unwinds)};
    /* The members of a group share a payload and come one after another, so the last end is theirs.
     */
    builder->unwind_ends[builder->last_unwind_end] += unwinds;
    builder->stacks_with_guess += unwinds && builder->last_had_guess;
    return cached->value;
}

const pd_timed_sample *pd_builder_next(pd_profile_builder *builder, pd_stack *stack) {
    const pd_timed_sample *sample = pd_timeline_next(&builder->timeline);
    if (!sample) return NULL;
    pd_profile *profile = &builder->profile;
    if (PD_UNLIKELY(sample->entry.time >= builder->jit.valid_until)) {
        pd_machine_renew_versions(&builder->timeline.machine, sample->space);
        builder->jit.valid_until = UINT64_MAX;
    }
    const pd_address_cache_entry *leaf =
        look_up(builder, sample->entry.mode, sample->entry.as.sample.address);
    PD_AT(&profile->modules, leaf->module).samples++;
    PD_AT(&profile->locations, leaf->location).samples++;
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
    if (builder->stacks_with_guess)
        pd_report(
            builder->profile.cx, PD_CODE_GUESSED_FRAMES, pd_at(0),
            "%s of %s unwound stacks follow the frame pointer through code with no call-frame "
            "information, and may lack a frame there",
            pd_group_digits(builder->stacks_with_guess).text, pd_group_digits(all).text);
}

/* A stream cannot be read ahead, and names that have been written cannot be taken back. */
static void report_replaced_files(const pd_profile_builder *builder) {
    const pd_profile *profile = &builder->profile;
    for (size_t i = 0; i < profile->modules.count; i++) {
        const pd_module *module = &PD_AT(&profile->modules, i);
        bool had_names = i == builder->locations.withdrawn;
        if (!module->is_replaced || !(had_names || builder->foresees)) continue;
        pd_report(profile->cx, PD_CODE_REPLACED_FILE, pd_at(0),
                  "%.*s was replaced during the recording, which identifies only the last file; %s",
                  PD_TEXT(module->image.path),
                  had_names && builder->options.streams
                      ? "the names given to samples in the earlier one may be wrong"
                      : "samples in the earlier one have no names");
    }
}

void pd_builder_finish(pd_profile_builder *builder) {
    pd_timeline_shrink(&builder->timeline);
    pd_find_replaced_modules(&builder->modules);
    pd_location_finder_close(&builder->locations);
    pd_report_unverified(builder->profile.symbols);
    report_replaced_files(builder);
    if (!builder->options.shows_no_stacks) report_truncated_stacks(builder);
    pd_timeline_report(&builder->timeline);
}
