#include "profile/locations.h"

#include "profile/symbolize.h"

/* Most profiles touch the kernel from their first sample on, but only a little. Listing its symbols
 * takes the host tens of milliseconds, which it can spend while we read the recording. So this many
 * locations in the kernel wait for their names until the end. */
enum { MOST_PENDING = PD_OR_TINY(4096, 3) };

/* A table of fewer positions stays in the processor's caches. */
enum { POSITIONS_BEFORE_RANGES = PD_OR_TINY(8192, 2) };

/* A JIT can put new code where old code started, so the name must agree too. */
static bool is_same_function(const pd_function *a, const pd_function *b) {
    return a->module == b->module && a->start == b->start && a->named == b->named &&
           pd_bytes_equal(a->name, b->name);
}

static uint32_t append_function(pd_profile *profile, pd_function function) {
    if (!PD_APPEND(profile->cx, &profile->functions, pd_function_copy(profile->cx, function)))
        return PD_TRUNCATED;
    return (uint32_t)profile->functions.count - 1;
}

/* gcc moves a function's unlikely code to a symbol of its own, which demangles to the same name. */
static bool is_cold_part(const pd_function *function) {
    pd_cursor name = pd_cursor_over(function->mangled_name, false);
    for ((void)pd_take_until(&name, '.'); name.left;)
        if (pd_bytes_are(pd_take_until(&name, '.'), "cold")) return true;
    return false;
}

/* A function's inlined copies and its first out-of-line copy share one number, in whichever order
 * they are met. */
static uint32_t add_function(pd_location_finder *finder, pd_function function, uint32_t identity) {
    pd_profile *profile = finder->profile;
    if (identity == PD_NONE || is_cold_part(&function) ||
        !pd_bytes_equal(function.name,
                        pd_source_function_of(finder->modules->symbols, identity)->name))
        return append_function(profile, function);
    uint32_t number = pd_table_get(&finder->of_identity, function.module, identity);
    if (number == PD_NONE) {
        number = append_function(profile, function);
        PD_IGNORE(
            pd_table_put(profile->cx, &finder->of_identity, function.module, identity, number));
    } else if (PD_AT(&profile->functions, number).is_only_inlined) {
        PD_AT(&profile->functions, number) = pd_function_copy(profile->cx, function);
    } else {
        number = append_function(profile, function);
    }
    return number;
}

/* A file is shown under the first path that leads to it. Returns 0 if there is no memory. */
static uint32_t number_file(pd_location_finder *finder, pd_bytes path) {
    pd_context *cx = finder->profile->cx;
    if (!path.size) return 0;
    uint32_t number = pd_table_get(&finder->of_path, (uint32_t)path.size, (uintptr_t)path.data);
    if (number != PD_NONE) return number;
    PD_CLEAR(&finder->key);
    pd_add_path_key(cx, &finder->key, path);
    number = pd_intern(cx, &finder->path_keys, pd_buffer_bytes(&finder->key)) + 1;
    if (number == finder->profile->source_files.strings.count)
        number = pd_intern(cx, &finder->profile->source_files, path);
    if (cx->stopped) return 0;
    PD_IGNORE(
        pd_table_put(cx, &finder->of_path, (uint32_t)path.size, (uintptr_t)path.data, number));
    return number;
}

static void place_in_source(pd_location_finder *finder, pd_function *function, uint32_t identity) {
    if (identity == PD_NONE || !finder->options.lines) return;
    const pd_source_function *source = pd_source_function_of(finder->modules->symbols, identity);
    function->file = number_file(finder, source->file);
    function->start_line = source->line;
}

/* For a function that has a start. Returns PD_TRUNCATED if there is no memory. */
static uint32_t number_function(pd_location_finder *finder, pd_function function,
                                uint32_t identity) {
    pd_profile *profile = finder->profile;
    if (!pd_hash_index_reserve(profile->cx, &finder->functions, 1)) return PD_TRUNCATED;
    uint64_t hash = pd_hash_pair(profile->cx->options.seed, function.start, function.module);
    pd_hash_probe probe = pd_hash_probe_for(&finder->functions, (uint32_t)hash);
    for (uint32_t number; (number = pd_hash_probe_next(&probe)) != PD_NONE;)
        if (is_same_function(&PD_AT(&profile->functions, number), &function)) return number;

    place_in_source(finder, &function, identity);
    uint32_t number = add_function(finder, function, identity);
    if (!profile->cx->stopped) pd_hash_index_add(&finder->functions, &probe, number);
    return number;
}

static uint32_t number_inlined_function(pd_location_finder *finder, uint32_t module,
                                        uint32_t identity) {
    pd_profile *profile = finder->profile;
    uint32_t number = pd_table_get(&finder->of_identity, module, identity);
    if (number != PD_NONE) return number;
    const pd_source_function *source = pd_source_function_of(finder->modules->symbols, identity);
    pd_function function = {.module = module,
                            .named = true,
                            .name = source->name,
                            .mangled_name = source->mangled_name,
                            .is_only_inlined = true};
    place_in_source(finder, &function, identity);
    number = append_function(profile, function);
    PD_IGNORE(pd_table_put(profile->cx, &finder->of_identity, module, identity, number));
    return number;
}

static uint32_t number_lines(pd_profile *profile, const pd_line *lines, size_t count) {
    uint32_t number =
        pd_intern(profile->cx, &profile->line_lists, pd_bytes_at(lines, count * sizeof *lines));
    return number == PD_NONE ? PD_TRUNCATED : number;
}

static void add_line(pd_location_finder *finder, uint32_t function, pd_source_frame frame) {
    pd_line line = {function, number_file(finder, frame.file), frame.line};
    PD_IGNORE(PD_APPEND(finder->profile->cx, &finder->lines, line));
}

static void add_named_lines(pd_location_finder *finder, const pd_location *location,
                            const pd_symbolized *found) {
    pd_source_frame physical = {.function = PD_NONE};
    if (found->frames.count) physical = PD_LAST(&found->frames);
    for (size_t i = 0; finder->options.inlines && i + 1 < found->frames.count; i++) {
        pd_source_frame frame = PD_AT(&found->frames, i);
        if (frame.function != PD_NONE)
            add_line(finder, number_inlined_function(finder, location->module, frame.function),
                     frame);
    }
    pd_function function = {.module = location->module,
                            .named = true,
                            .start = location->position - found->symbol.offset,
                            .name = found->symbol.name,
                            .mangled_name = found->symbol.mangled_name};
    add_line(finder, number_function(finder, function, physical.function), physical);
}

static void give_lines(pd_location_finder *finder, pd_location *location) {
    pd_profile *profile = finder->profile;
    pd_location_options options = finder->options;
    pd_symbolized found;
    PD_CLEAR(&finder->lines);
    if (options.detail != PD_DETAIL_MODULE &&
        pd_symbolize(finder->modules, location, options.inlines || options.lines, &found)) {
        add_named_lines(finder, location, &found);
    } else {
        pd_function nameless = {.module = location->module,
                                .name = PD_AT(&profile->modules, location->module).label};
        add_line(finder, number_function(finder, nameless, PD_NONE), (pd_source_frame){0});
    }
    location->lines = finder->lines.count
                          ? number_lines(profile, finder->lines.items, finder->lines.count)
                          : PD_TRUNCATED;
}

static uint32_t append(pd_profile *profile, pd_location location) {
    if (!PD_APPEND(profile->cx, &profile->locations, location)) return PD_TRUNCATED;
    return (uint32_t)profile->locations.count - 1;
}

/* Returns the location that `shared` has for `key`, after adding `location` if it has none. */
static uint32_t share(pd_profile *profile, pd_index_list *shared, uint32_t key,
                      pd_location location) {
    if (!PD_EXTEND(profile->cx, shared, (size_t)key + 1)) return PD_TRUNCATED;
    if (!PD_AT(shared, key)) PD_AT(shared, key) = append(profile, location);
    return PD_AT(shared, key);
}

/* The fast paths give a position its neighbour's location, or forget a position and find it again.
 * So a location must depend on its function alone, and names must not change. They do change if
 * simpleperf's symbols follow its samples. They also do if a file is replaced, but that shows only
 * to a caller that uses names at once, since closing takes back all of that file's names. */
static bool allows_fast_paths(const pd_location_finder *finder) {
    pd_location_options options = finder->options;
    return !options.inlines && !options.lines && !options.names_at_once &&
           pd_reader_recording(finder->modules->reader)->writer == PD_WRITER_PERF &&
           !finder->profile->cx->options.no_fast_paths;
}

/* A pending location stands for one position, and so keeps apart stacks that have the same
 * functions. Once the kernel's names are at hand, it pays to forget all positions, so that the
 * kernel's get shared locations. */
static void stop_using_pending(pd_location_finder *finder) {
    finder->has_kernel_names = true;
    if (allows_fast_paths(finder)) pd_table_release(finder->profile->cx, &finder->of_position);
}

static void note_range(pd_location_finder *finder, pd_location location, uint32_t number) {
    pd_module_symbols *symbols = pd_symbols_of_module(finder->modules, location.module);
    bool is_due = finder->ranges || finder->of_position.count >= POSITIONS_BEFORE_RANGES;
    if (!symbols || !is_due || !allows_fast_paths(finder)) return;
    pd_range_cache_put(finder->profile->cx, &finder->ranges, location.module, location.position,
                       pd_symbol_margins(symbols, location.position), number);
}

static uint32_t add_location(pd_location_finder *finder, pd_location location) {
    pd_profile *profile = finder->profile;
    bool is_kernel = PD_AT(&profile->modules, location.module).kernel;
    if (is_kernel && finder->pending.count < finder->most_pending) {
        uint32_t number = append(profile, location);
        return number != PD_TRUNCATED && PD_APPEND(profile->cx, &finder->pending, number)
                   ? number
                   : PD_TRUNCATED;
    }
    give_lines(finder, &location);
    if (finder->options.detail == PD_DETAIL_ADDRESS) return append(profile, location);
    uint32_t number = share(profile, &finder->of_lines, location.lines, location);
    /* Passing over a pending location changes how functions and stacks are numbered. */
    if (is_kernel && finder->options.detail != PD_DETAIL_NAME) return number;
    if (is_kernel && !finder->has_kernel_names) stop_using_pending(finder);
    note_range(finder, location, number);
    return number;
}

static uint32_t location_of_module(pd_location_finder *finder, uint32_t module) {
    if (module < finder->of_module.count && PD_AT(&finder->of_module, module))
        return PD_AT(&finder->of_module, module);
    pd_location location = {.module = module};
    give_lines(finder, &location);
    return share(finder->profile, &finder->of_module, module, location);
}

uint32_t pd_location_of(pd_location_finder *finder, uint32_t module, const pd_map *map,
                        uint64_t position, bool is_return) {
    if (finder->options.detail == PD_DETAIL_MODULE) return location_of_module(finder, module);
    if (!map && finder->options.detail != PD_DETAIL_ADDRESS) position = 0;
    is_return &= map != NULL;
    uint32_t scope = module << 1 | is_return;
    uint32_t number =
        finder->ranges ? pd_range_cache_get(finder->ranges, module, position) : PD_NONE;
    if (number == PD_NONE) number = pd_table_get(&finder->of_position, scope, position);
    if (number != PD_NONE) return number;

    number = add_location(finder, (pd_location){.module = module,
                                                .position = position,
                                                .map = map ? *map : (pd_map){0},
                                                .is_return = is_return});
    PD_IGNORE(pd_table_put(finder->profile->cx, &finder->of_position, scope, position, number));
    return number;
}

bool pd_location_finder_open(pd_location_finder *finder, const pd_module_finder *modules,
                             pd_location_options options) {
    pd_profile *profile = modules->profile;
    *finder = (pd_location_finder){.profile = profile,
                                   .modules = modules,
                                   .options = options,
                                   .most_pending = options.names_at_once ? 0 : MOST_PENDING};
    if (options.lines) pd_symbols_want_lines(finder->modules->symbols);
    pd_bytes name = pd_string("[truncated]");
    pd_line line = {
        .function = number_function(
            finder, (pd_function){.named = true, .name = name, .mangled_name = name}, PD_NONE)};
    (void)append(profile,
                 (pd_location){.lines = number_lines(profile, &line, 1), .position = UINT64_MAX});
    return !profile->cx->stopped;
}

uint32_t pd_guessed_location(pd_location_finder *finder, uint32_t location) {
    pd_location guess = PD_AT(&finder->profile->locations, location);
    guess.is_guess = true;
    guess.samples = 0;
    return share(finder->profile, &finder->guesses, location, guess);
}

static void name_pending_locations(pd_location_finder *finder) {
    for (size_t i = 0; i < finder->pending.count; i++)
        give_lines(finder, &PD_AT(&finder->profile->locations, PD_AT(&finder->pending, i)));
    PD_CLEAR(&finder->pending);
}

/* Once the kernel's names are at hand, a fast path may have named the position of a pending
 * location a second time. So the pending ones get the same names before those can change. */
void pd_forget_positions(pd_location_finder *finder) {
    pd_table_release(finder->profile->cx, &finder->of_position);
    pd_release(finder->profile->cx, finder->ranges);
    finder->ranges = NULL;
    if (finder->has_kernel_names) name_pending_locations(finder);
}

void pd_location_finder_close(pd_location_finder *finder) {
    pd_profile *profile = finder->profile;
    pd_forget_positions(finder);
    name_pending_locations(finder);
    for (uint32_t i = 0; i < profile->locations.count && !profile->cx->stopped; i++) {
        pd_location *location = &PD_AT(&profile->locations, i);
        const pd_module *module = &PD_AT(&profile->modules, location->module);
        if (!module->is_replaced || !pd_is_named(profile, i)) continue;
        give_lines(finder, location);
        finder->withdrawn = location->module;
    }
    pd_symbols_finish(finder->modules->symbols);
}
