#include "profile/builder.h"

#include "base/message_list.h"
#include "common/digits.h"
#include "common/words.h"
#include "profile/field_keys.h"
#include "profile/findings.h"
#include "profile/symbolize.h"
#include "profile/unwound_chain.h"
#include "timeline/replaced_files.h"

enum { USED_CACHE_BITS = PD_OR_TINY(PD_ADDRESS_CACHE_BITS, 1) };
enum { NO_CALLERS = 0, MOST_UNWOUND_FRAMES = PD_OR_TINY(1024, 8) };

/* A recording may show that it is simpleperf's only after many samples. The symbols that it then
 * brings must reach the later samples, so all that is cached about addresses is dropped. */
static void take_simpleperf_record(pd_profile_builder *builder, const pd_record *record) {
    if (!builder->takes_symbol_records) {
        builder->takes_symbol_records = true;
        pd_forget_positions(&builder->locations);
        pd_process_table *processes = &builder->timeline.processes;
        processes->shared_version = ++processes->last_version;
    }
    pd_symbols_take_record(builder->modules.symbols, record);
}

static void observe(void *context, const pd_record *record) {
    pd_profile_builder *builder = context;
    const pd_reader *reader = builder->timeline.reader;
    pd_note_throttling(&builder->sampling, reader, record);
    pd_stat_take_record(builder->profile.cx, &builder->stat, reader, record);
    if (pd_reader_recording(reader)->writer == PD_WRITER_SIMPLEPERF)
        take_simpleperf_record(builder, record);
}

/* The keys that rows are kept apart by, and those that samples are chosen or weighed by. */
static pd_key_list keys_read(const pd_profile_builder *builder, bool with_sorted) {
    pd_key_list keys = with_sorted ? builder->options.keys : (pd_key_list){0};
    for (size_t i = 0; i < builder->settings->conditions.count; i++)
        pd_key_list_add(&keys, PD_AT(&builder->settings->conditions, i).key);
    if (builder->settings->weight.count)
        pd_key_list_add(&keys, PD_LAST(&builder->settings->weight));
    return keys;
}

static bool open_locations(pd_profile_builder *builder) {
    pd_profile_options options = builder->options;
    pd_key_list chosen_by = keys_read(builder, false);
    bool reads_names = pd_needs_of(&chosen_by).names || pd_needs_of(&options.keys).named_addresses;
    if (reads_names && options.detail == PD_DETAIL_MODULE) options.detail = PD_DETAIL_FUNCTION;
    return pd_location_finder_open(&builder->locations, &builder->modules,
                                   (pd_location_options){options.detail, options.inlines,
                                                         options.lines,
                                                         options.streams || reads_names});
}

static bool open_timeline(pd_profile_builder *builder, pd_reader *reader, const pd_filter *filter) {
    pd_profile_options options = builder->options;
    pd_key_list keys = keys_read(builder, true);
    pd_timeline_options wanted = {filter,
                                  {options.depth, options.streams || pd_needs_of(&keys).raw,
                                   options.keeps_records || pd_needs_of(&keys).records,
                                   .branches = options.locates_branches,
                                   .skips_unwinding = options.skips_unwinding},
                                  {observe, builder},
                                  options.adds_produced,
                                  options.lists_longest && !builder->chooses};
    if (!pd_timeline_open(&builder->timeline, builder->profile.cx, reader, &wanted)) return false;
    builder->timeline.filter.keeps_all &= !builder->chooses;
    return true;
}

pd_profile_builder *pd_builder_open(pd_context *cx, pd_profile_sources sources, const pd_job *job,
                                    const pd_settings *settings, pd_profile_options options) {
    pd_profile_builder *builder = sources.reader ? pd_allocate(cx, 1, sizeof *builder) : NULL;
    if (!builder) return NULL;
    pd_symbols *symbols =
        sources.symbols ? sources.symbols : pd_symbols_open(cx, sources.files, sources.input);
    if (!symbols) return NULL;
    pd_symbols_take_features(symbols, sources.reader);
    pd_profile *profile = &builder->profile;
    *profile = (pd_profile){cx, job->weigh_by_samples, .shown_event = PD_NONE};
    for (size_t i = 0; i < options.keys.count; i++)
        if (pd_is_label(pd_scope_of(PD_AT(&options.keys, i))))
            pd_key_list_add(&profile->label_keys, PD_AT(&options.keys, i));

    pd_process_table *processes = &builder->timeline.processes;
    builder->modules = (pd_module_finder){profile, sources.reader, processes, .symbols = symbols};
    builder->jit = (pd_jit_finder){&builder->modules, processes, UINT64_MAX};
    builder->options = options;
    builder->settings = settings;
    builder->chooses = settings->conditions.count || settings->weight.count ||
                       (pd_needs_of(&options.keys).raw && !options.streams);
    pd_keep_key_names(profile, settings->field_keys, (pd_bytes){0});
    if (settings->weight.count)
        profile->weight_key = pd_key_name(&profile->field_keys, PD_LAST(&settings->weight));
    builder->name = sources.name;
    builder->sampling.cx = cx;
    builder->return_flag = options.inlines || options.lines ? PD_RETURN_FLAG : 0;
    builder->unwound = pd_resize(cx, NULL, MOST_UNWOUND_FRAMES, sizeof *builder->unwound);
    if (!builder->unwound || !pd_add_unknown_module(&builder->modules) ||
        !open_locations(builder) || pd_intern(cx, &profile->source_files, pd_string("")) != 0 ||
        pd_intern(cx, &profile->caller_lists, pd_string("")) != NO_CALLERS ||
        !open_timeline(builder, sources.reader, &job->filter))
        return NULL;
    /* A name that has been written, or has become the value of a key, cannot be taken back. */
    pd_key_list keys = keys_read(builder, true);
    builder->foresees = (options.streams || pd_needs_of(&keys).named_addresses) &&
                        pd_reader_can_restart(sources.reader) &&
                        pd_has_symbol_files(sources.files, sources.input);
    if (builder->foresees) pd_foresee_replaced_files(cx, &processes->images, sources.reader);
    return builder;
}

/* The recorded map ends with the kernel's text, but its start-up code lies beyond, and idle CPUs
 * return into that. Only the kernel's symbols can tell. */
static const pd_map *find_beyond_kernel_text(pd_profile_builder *builder, uint64_t address) {
    const pd_map *kernel = &builder->timeline.processes.kernel;
    if (address < kernel->start) return NULL;
    uint32_t module = pd_module_of_map(&builder->modules, kernel);
    pd_module_symbols *symbols = pd_symbols_of_module(&builder->modules, module);
    pd_symbol symbol;
    return symbols && pd_symbol_at(builder->modules.symbols, symbols, address, &symbol) ? kernel
                                                                                        : NULL;
}

bool pd_builder_kernel_symbol(pd_profile_builder *builder, uint64_t address, pd_symbol *symbol) {
    const pd_map *map = pd_processes_find_outside(
        &builder->timeline.processes, builder->timeline.timed.space, PD_CPUMODE_KERNEL, address);
    if (!map) map = find_beyond_kernel_text(builder, address);
    if (!map) return false;
    pd_location location = {pd_module_of_map(&builder->modules, map),
                            .position = pd_map_position(map, address)};
    pd_symbolized found;
    if (!pd_symbolize(&builder->modules, &location, false, &found)) return false;
    *symbol = found.symbol;
    return true;
}

static void fill_cache_entry(pd_profile_builder *builder, pd_address_cache_entry *entry,
                             unsigned flagged_mode, uint64_t address) {
    const pd_timeline *timeline = &builder->timeline;
    unsigned mode = flagged_mode & ~(unsigned)PD_RETURN_FLAG;
    const pd_map *map =
        pd_processes_find(&timeline->processes, timeline->timed.space, mode, address);
    if (!map && mode == PD_CPUMODE_KERNEL) map = find_beyond_kernel_text(builder, address);
    pd_map named;
    if (map && mode == PD_CPUMODE_USER && timeline->timed.space->has_jit &&
        pd_image_may_hold_jit(&PD_AT(&timeline->processes.images.all, map->image))) {
        named = pd_find_jit_code(&builder->jit, timeline->timed.space, *map, address,
                                 timeline->timed.entry.time);
        map = &named;
    }
    entry->position = map ? pd_map_position(map, address) : address;
    entry->module = pd_module_of_map(&builder->modules, map);
    if (map && entry->module != PD_UNKNOWN_MODULE)
        PD_AT(&builder->profile.modules, entry->module).is_replaced |= pd_image_was_replaced(
            &timeline->processes.images, &PD_AT(&timeline->processes.images.all, map->image));
    entry->location = pd_location_of(&builder->locations, entry->module, map, entry->position,
                                     flagged_mode & PD_RETURN_FLAG);
}

static inline uint64_t space_and_mode_of(const pd_address_space *space, unsigned mode) {
    return space->version << 4 | mode;
}

static inline pd_address_cache_entry *cache_entry_for(pd_profile_builder *builder,
                                                      uint64_t space_and_mode, uint64_t address) {
    uint64_t hash = (address + space_and_mode) * UINT64_C(0x9e3779b97f4a7c15);
    return &builder->address_cache[hash >> (64 - USED_CACHE_BITS)];
}

static inline bool holds(const pd_address_cache_entry *entry, uint64_t space_and_mode,
                         uint64_t address) {
    return entry->address == address && entry->space_and_mode == space_and_mode;
}

/* Looks an address up in the current sample's process. The mode may have PD_RETURN_FLAG. The entry
 * lasts until the next call. */
static inline const pd_address_cache_entry *look_up(pd_profile_builder *builder, unsigned mode,
                                                    uint64_t address) {
    uint64_t space_and_mode = space_and_mode_of(builder->timeline.timed.space, mode);
    pd_address_cache_entry *entry = cache_entry_for(builder, space_and_mode, address);
    if (PD_UNLIKELY(!holds(entry, space_and_mode, address))) {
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
    return module->is_replaced ? NULL : pd_symbols_of_module(&builder->modules, entry->module);
}

/* An aarch64 function that calls nothing makes no frame record, so the callchain lacks its caller.
 * `innermost` is the first address in user code. */
static void add_link_register(pd_profile_builder *builder, uint64_t innermost, uint64_t link,
                              uint64_t next) {
    if (pd_architecture_of(pd_reader_recording(builder->timeline.reader)) !=
        PD_ARCHITECTURE_AARCH64)
        return;
    uint64_t position;
    pd_module_symbols *module = locate(builder, innermost, &position);
    if (module && pd_returns_by_link_register(builder->modules.symbols, module, position, &link) &&
        link != next)
        add_caller(builder, PD_CPUMODE_USER | builder->return_flag, link);
}

static void add_unwound_frame(pd_profile_builder *builder, pd_unwound_frame frame) {
    uint32_t location = look_up(builder, PD_CPUMODE_USER, frame.address)->location;
    if (frame.is_guess) location = pd_guessed_location(&builder->locations, location);
    PD_IGNORE(PD_APPEND(builder->profile.cx, &builder->callers, location));
}

/* The words from `first` on are callers that were unwound when the recording was scrubbed. */
static void add_stored_frames(pd_profile_builder *builder, const pd_callchain *chain,
                              uint32_t first) {
    bool is_marked = false;
    for (uint32_t i = first; i < chain->count; i++) {
        if (chain->words[i] != PD_UNWOUND_MARK)
            add_unwound_frame(builder, (pd_unwound_frame){chain->words[i], is_marked});
        is_marked = chain->words[i] == PD_UNWOUND_MARK;
    }
    if (is_marked) PD_IGNORE(PD_APPEND(builder->profile.cx, &builder->callers, PD_TRUNCATED));
}

static void add_callchain(pd_profile_builder *builder, const pd_timed_sample *sample) {
    const pd_entry *entry = &sample->entry;
    const pd_callchain *chain = sample->callers;
    uint64_t link = entry->as.sample.payload ? entry->as.sample.payload->link_register : 0;
    uint64_t innermost = entry->mode == PD_CPUMODE_USER ? entry->as.sample.address : 0;
    unsigned mode = chain ? chain->mode : entry->mode, inner_mode = entry->mode;
    unsigned before_prefix = PD_CPUMODE_UNKNOWN;
    for (uint32_t i = 0; chain && i < chain->count; i++) {
        uint64_t word = chain->words[i];
        if (word >= PD_CONTEXT_FIRST) {
            if (word == PD_UNWOUND_MARK && i && chain->words[i - 1] == PD_UNWOUND_PREFIX &&
                before_prefix == PD_CPUMODE_USER) {
                add_stored_frames(builder, chain, i + 1);
                return;
            }
            before_prefix = mode;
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
    pd_unwind_request request = {
        .architecture = pd_architecture_of(pd_reader_recording(builder->timeline.reader)),
        .registers = &payload->registers,
        .stack = payload->stack,
        .locate = locate,
        .context = builder,
        .frames = builder->unwound,
        .capacity = MOST_UNWOUND_FRAMES};
    size_t count = 0;
    builder->last_unwind_end = pd_unwind(builder->modules.symbols, &request, &count);
    builder->unwound_count = count;
    /* In user mode, the first address is the leaf. */
    builder->last_had_guess = false;
    for (size_t i = sample->mode == PD_CPUMODE_USER; i < count; i++) {
        add_unwound_frame(builder, request.frames[i]);
        builder->last_had_guess |= request.frames[i].is_guess;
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
    /* A cached stack was unwound for another member of the same group. That member came just
     * before, so `last_unwind_end` and `last_had_guess` are still about this stack. */
    builder->unwind_ends[builder->last_unwind_end] += unwinds;
    builder->stacks_with_guess += unwinds && builder->last_had_guess;
    return cached->value;
}

static void copy_new_threads(pd_profile_builder *builder) {
    pd_profile *profile = &builder->profile;
    const pd_process_table *processes = &builder->timeline.processes;
    while (builder->names.count < processes->names.strings.count) {
        uint32_t name =
            pd_profile_string(profile, PD_AT(&processes->names.strings, builder->names.count));
        if (!PD_APPEND(profile->cx, &builder->names, name)) return;
    }
    while (profile->threads.count < processes->named_threads.count) {
        pd_named_thread thread = PD_AT(&processes->named_threads, profile->threads.count);
        pd_profile_thread copy = {thread.pid, thread.tid, PD_AT(&builder->names, thread.name),
                                  .recording_name = pd_profile_string(profile, builder->name)};
        copy.host =
            pd_profile_string(profile, pd_reader_recording(builder->timeline.reader)->hostname);
        if (!PD_APPEND(profile->cx, &profile->threads, copy)) return;
    }
}

static inline void follow_jit_to(pd_profile_builder *builder, const pd_timed_sample *sample) {
    if (PD_UNLIKELY(sample->entry.time >= builder->jit.valid_until)) {
        pd_processes_renew_versions(&builder->timeline.processes, sample->space);
        builder->jit.valid_until = UINT64_MAX;
    }
}

uint32_t pd_builder_locate(pd_profile_builder *builder, uint64_t address) {
    const pd_timeline *timeline = &builder->timeline;
    follow_jit_to(builder, &timeline->timed);
    pd_cpumode mode = pd_processes_mode_at(&timeline->processes, timeline->timed.space, address);
    return look_up(builder, mode, address)->location;
}

/* The line that the key `function` is about. */
static pd_line shown_line(const pd_profile_builder *builder, uint32_t location) {
    pd_line_list lines = pd_lines_of(&builder->profile, location);
    return builder->settings->hides_inlines ? PD_LAST(&lines) : PD_AT(&lines, 0);
}

pd_bytes pd_builder_name_at(pd_profile_builder *builder, uint64_t address) {
    pd_line line = shown_line(builder, pd_builder_locate(builder, address));
    return pd_function_of(&builder->profile, line)->name;
}

static pd_bytes name_at(void *builder, uint64_t address) {
    return pd_builder_name_at(builder, address);
}

pd_subject *pd_builder_subject(pd_profile_builder *builder, const pd_timed_sample *sample) {
    const pd_payload *payload = sample->entry.as.sample.payload;
    if (payload && payload->record.size)
        pd_decode_again(builder->timeline.reader, payload->record, &builder->record);
    else if (builder->record.type)
        builder->record = (pd_record){0};
    builder->subject = (pd_subject){&builder->profile,
                                    .thread = sample->named_thread,
                                    .entry = &sample->entry,
                                    .record = &builder->record,
                                    .processes = &builder->timeline.processes,
                                    .reader = builder->timeline.reader,
                                    .name_at = name_at,
                                    .context = builder};
    return &builder->subject;
}

static inline const pd_address_cache_entry *look_up_leaf(pd_profile_builder *builder,
                                                         const pd_timed_sample *sample) {
    follow_jit_to(builder, sample);
    return look_up(builder, sample->entry.mode, sample->entry.as.sample.address);
}

/* A row is for samples that have each field that it is sorted by. */
static bool has_sorted_fields(const pd_profile_builder *builder, const pd_subject *sample) {
    for (size_t i = 0; i < builder->options.keys.count && !builder->options.streams; i++) {
        uint8_t key = PD_AT(&builder->options.keys, i);
        pd_value value;
        if (pd_scope_of(key) == PD_OF_TRACEPOINT &&
            !pd_read_field_key(sample->profile, sample->reader, sample->entry, key, &value))
            return false;
    }
    return true;
}

static bool find_weight(pd_profile_builder *builder, const pd_subject *sample) {
    if (!builder->settings->weight.count) return true;
    uint8_t key = PD_LAST(&builder->settings->weight);
    pd_value value = {.kind = PD_VALUE_UNSIGNED};
    if (pd_scope_of(key) != PD_OF_TRACEPOINT)
        value.number = pd_key_of(sample, key);
    else if (!pd_read_field_key(sample->profile, sample->reader, sample->entry, key, &value))
        return false;
    builder->weight = value.number;
    return pd_is_number(&value) && (value.kind != PD_VALUE_SIGNED || (int64_t)value.number >= 0);
}

/* The frame is looked up last, so that the profile has no trace of most samples that fail. */
static bool is_chosen(pd_profile_builder *builder, const pd_timed_sample *sample) {
    const pd_condition *conditions = builder->settings->conditions.items;
    size_t count = builder->settings->conditions.count;
    pd_subject *subject = pd_builder_subject(builder, sample);
    if (!pd_meets(subject, conditions, count, false)) return false;
    if (!has_sorted_fields(builder, subject) || !find_weight(builder, subject)) {
        builder->without_field++;
        return false;
    }
    subject->location = look_up_leaf(builder, sample)->location;
    subject->line = shown_line(builder, subject->location);
    return pd_meets(subject, conditions, count, true);
}

/* NULL at the end, or once the run has been stopped. */
static inline const pd_timed_sample *next_chosen(pd_profile_builder *builder) {
    for (const pd_timed_sample *sample; (sample = pd_timeline_next(&builder->timeline));) {
        if (PD_UNLIKELY(sample->named_thread >= builder->profile.threads.count))
            copy_new_threads(builder);
        if (builder->profile.cx->stopped) break;
        if (!builder->chooses || is_chosen(builder, sample)) return sample;
        builder->timeline.filter.kept--;
    }
    return NULL;
}

static void locate_branches(pd_profile_builder *builder, const pd_timed_sample *sample) {
    const pd_sample *recorded = &pd_builder_subject(builder, sample)->record->sample;
    for (size_t i = 0; i < recorded->branches.count && !builder->profile.cx->stopped; i++) {
        pd_branch branch = pd_branch_at(&recorded->branches, i);
        (void)pd_builder_locate(builder, branch.from);
        (void)pd_builder_locate(builder, branch.to);
    }
}

const pd_timed_sample *pd_builder_next(pd_profile_builder *builder, pd_stack *stack) {
    const pd_timed_sample *sample = next_chosen(builder);
    if (!sample) return NULL;
    pd_profile *profile = &builder->profile;
    const pd_address_cache_entry *leaf = look_up_leaf(builder, sample);
    PD_AT(&profile->locations, leaf->location).samples++;
    profile->samples++;
    stack->leaf = leaf->location;
    stack->callers = callers_of(builder, sample);
    if (PD_UNLIKELY(pd_is_produced(sample->event)))
        pd_note_if_unfinished(&builder->unfinished, sample, *stack);
    if (PD_UNLIKELY(builder->options.locates_branches)) locate_branches(builder, sample);
    if (PD_UNLIKELY(profile->weight_key.size))
        builder->timeline.timed.entry.as.sample.period = builder->weight;
    return profile->cx->stopped ? NULL : sample;
}

/* False if pd_builder_next would have to look up any frame of the sample. */
static inline bool find_cached_stack(pd_profile_builder *builder, const pd_entry *sample,
                                     const pd_thread *thread, pd_stack *stack) {
    const pd_timeline *timeline = &builder->timeline;
    const pd_address_space *space = &PD_AT(&timeline->processes.spaces, thread->space);
    uint64_t space_and_mode = space_and_mode_of(space, sample->mode);
    const pd_address_cache_entry *leaf =
        cache_entry_for(builder, space_and_mode, sample->as.sample.address);
    if (space->version < timeline->processes.shared_version ||
        sample->time >= builder->jit.valid_until ||
        !holds(leaf, space_and_mode, sample->as.sample.address))
        return false;
    const pd_cached_callers none = {space->version, NO_CALLERS}, *callers = &none;
    if (sample->as.sample.callers != PD_NONE)
        callers =
            &pd_callchain_at(&timeline->queueing.callchains, sample->as.sample.callers)->cached;
    *stack = (pd_stack){leaf->location, callers->value};
    return callers->version == space->version;
}

size_t pd_builder_next_cached(pd_profile_builder *builder, pd_row *restrict rows,
                              uint64_t *restrict times, size_t most) {
    pd_profile *profile = &builder->profile;
    pd_entry_list due = pd_timeline_peek(&builder->timeline);
    size_t count = 0;
    for (most = pd_clamp(most, due.count); count < most; count++) {
        const pd_entry *sample = &PD_AT(&due, count);
        const pd_thread *thread = pd_thread_of_plain_sample(&builder->timeline, sample);
        pd_row *row = &rows[count];
        if (!thread || thread->named_thread >= profile->threads.count ||
            !find_cached_stack(builder, sample, thread, &row->stack))
            break;
        row->event = pd_number_of_recorded(sample->event);
        row->thread = thread->named_thread;
        row->weight = (pd_weight){1, sample->as.sample.period};
        times[count] = sample->time;
    }
    for (size_t i = 0; i < count; i++) PD_AT(&profile->locations, rows[i].stack.leaf).samples++;
    profile->samples += count;
    pd_timeline_pass(&builder->timeline, count);
    return count;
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

static void report_unrecorded_keys(const pd_profile_builder *builder) {
    pd_context *cx = builder->profile.cx;
    const pd_recording *recording = pd_reader_recording(builder->timeline.reader);
    uint64_t fields = 0;
    for (size_t i = 0; i < recording->event_count; i++)
        fields |= recording->events[i]->attr.sample_type;
    pd_key_list keys = keys_read(builder, true);
    for (size_t i = 0; i < keys.count; i++) {
        const pd_key *key = &pd_keys[PD_AT(&keys, i)];
        if (key->scope == PD_OF_TRACEPOINT)
            pd_report_unknown_field(&builder->profile, builder->timeline.reader, PD_AT(&keys, i));
        bool is_unattached = key->scope == PD_OF_PRODUCER &&
                             !pd_timeline_has_attached(&builder->timeline, PD_AT(&keys, i));
        if (is_unattached &&
            !pd_is_word_in(pd_string(builder->timeline.filter.wanted->event), key->events))
            pd_report(cx, PD_CODE_KEY_NOT_RECORDED, pd_at(0),
                      "the key %s is only for these events: %s%s%s", key->name, key->events,
                      PD_OPTION("; choose one with ", cx->option_names.event));
        else if (is_unattached || (key->field && !(key->field & fields)))
            pd_report(cx, PD_CODE_KEY_NOT_RECORDED, pd_at(0),
                      "the samples have no %s; `perf record %s` records it", key->name,
                      key->recorded_by);
    }
    if (builder->without_field)
        pd_report(cx, PD_CODE_FILTERED, pd_at(0),
                  "%s sample%s left out, for lack of a field that was asked for%s",
                  pd_group_digits(builder->without_field).text,
                  builder->without_field == 1 ? " was" : "s were",
                  builder->settings->weight.count ? ", or of a number of at least 0 to weigh by"
                                                  : "");
}

static void count_samples_of_modules(pd_profile *profile) {
    for (size_t i = 0; i < profile->locations.count; i++) {
        const pd_location *location = &PD_AT(&profile->locations, i);
        PD_AT(&profile->modules, location->module).samples += location->samples;
    }
}

void pd_builder_finish(pd_profile_builder *builder) {
    count_samples_of_modules(&builder->profile);
    copy_new_threads(builder);
    builder->profile.may_lack_maps = pd_reader_tally(builder->timeline.reader)->lost_records;
    pd_timeline_shrink(&builder->timeline);
    pd_find_replaced_modules(&builder->modules);
    pd_location_finder_close(&builder->locations);
    pd_note_findings(&builder->modules);
    pd_report_unverified(builder->modules.symbols);
    report_replaced_files(builder);
    if (!builder->options.shows_no_stacks) report_truncated_stacks(builder);
    pd_report_unfinished(&builder->unfinished, &builder->profile);
    pd_timeline_report(&builder->timeline);
    report_unrecorded_keys(builder);
}
