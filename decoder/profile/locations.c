#include "profile/locations.h"

#include "profile/symbolize.h"

/* Most profiles touch the kernel from their first sample on, but only a little. Listing its symbols
 * takes the host tens of milliseconds, which it can spend while we read the recording. So this many
 * locations in the kernel wait for their names until the end. */
enum { MOST_PENDING = 4096 };

/* A JIT can put new code where old code started, so the name must agree too. */
static bool is_same_function(const pd_function *a, const pd_function *b) {
    return a->module == b->module && a->start == b->start && a->named == b->named &&
           pd_bytes_equal(a->name, b->name);
}

/* Returns PD_TRUNCATED if there is no memory. */
static uint32_t number_function(pd_location_finder *finder, pd_function function) {
    pd_profile *profile = finder->profile;
    if (!pd_hash_index_reserve(profile->cx, &finder->functions, 1)) return PD_TRUNCATED;
    uint64_t hash = pd_hash_pair(profile->cx->options.seed, function.start, function.module);
    pd_hash_probe probe = pd_hash_probe_for(&finder->functions, (uint32_t)hash);
    for (uint32_t number; (number = pd_hash_probe_next(&probe)) != PD_NONE;)
        if (is_same_function(&PD_AT(&profile->functions, number), &function)) return number;

    uint32_t number = (uint32_t)profile->functions.count;
    if (!PD_APPEND(profile->cx, &profile->functions, function)) return PD_TRUNCATED;
    pd_hash_index_add(&finder->functions, &probe, number);
    return number;
}

static uint32_t number_lines(pd_profile *profile, const pd_line *lines, size_t count) {
    uint32_t number =
        pd_intern(profile->cx, &profile->line_lists, pd_bytes_at(lines, count * sizeof *lines));
    return number == PD_NONE ? PD_TRUNCATED : number;
}

static void give_lines(pd_location_finder *finder, pd_location *location) {
    pd_profile *profile = finder->profile;
    const pd_module *module = &PD_AT(&profile->modules, location->module);
    pd_source_line found[PD_MAX_LINES];
    pd_line lines[PD_MAX_LINES];
    size_t count = finder->detail == PD_DETAIL_MODULE
                       ? 0
                       : pd_symbolize(profile, module, location->position, found);
    for (size_t i = 0; i < count; i++) {
        const pd_symbol *symbol = &found[i].symbol;
        pd_function function = {.module = location->module,
                                .named = true,
                                .start = location->position - symbol->offset,
                                .name = symbol->name,
                                .mangled_name = symbol->mangled_name,
                                .source_file = found[i].file};
        lines[i] = (pd_line){.function = number_function(finder, function),
                             .number = finder->detail == PD_DETAIL_ADDRESS ? found[i].number : 0};
    }
    if (count == 0) {
        pd_function nameless = {.module = location->module, .name = module->label};
        lines[count++] = (pd_line){.function = number_function(finder, nameless)};
    }
    location->lines = number_lines(profile, lines, count);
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

static uint32_t add_location(pd_location_finder *finder, pd_location location) {
    pd_profile *profile = finder->profile;
    if (PD_AT(&profile->modules, location.module).kernel &&
        finder->pending.count < finder->most_pending) {
        uint32_t number = append(profile, location);
        return number != PD_TRUNCATED && PD_APPEND(profile->cx, &finder->pending, number)
                   ? number
                   : PD_TRUNCATED;
    }
    give_lines(finder, &location);
    if (finder->detail == PD_DETAIL_ADDRESS) return append(profile, location);
    return share(profile, &finder->of_lines, location.lines, location);
}

static uint32_t location_of_module(pd_location_finder *finder, uint32_t module) {
    if (module < finder->of_module.count && PD_AT(&finder->of_module, module))
        return PD_AT(&finder->of_module, module);
    pd_location location = {.module = module};
    give_lines(finder, &location);
    return share(finder->profile, &finder->of_module, module, location);
}

uint32_t pd_location_of(pd_location_finder *finder, uint32_t module, const pd_map *map,
                        uint64_t position) {
    if (finder->detail == PD_DETAIL_MODULE) return location_of_module(finder, module);
    if (!map && finder->detail == PD_DETAIL_FUNCTION) position = 0;
    uint32_t number = pd_table_get(&finder->of_position, module, position);
    if (number != PD_NONE) return number;

    number = add_location(
        finder,
        (pd_location){.module = module, .position = position, .map = map ? *map : (pd_map){0}});
    PD_IGNORE(pd_table_put(finder->profile->cx, &finder->of_position, module, position, number));
    return number;
}

bool pd_location_finder_open(pd_location_finder *finder, pd_profile *profile,
                             pd_frame_detail detail, bool names_at_once) {
    *finder = (pd_location_finder){
        .profile = profile, .detail = detail, .most_pending = names_at_once ? 0 : MOST_PENDING};
    pd_bytes name = pd_string("[truncated]");
    pd_line line = {.function = number_function(
                        finder, (pd_function){.named = true, .name = name, .mangled_name = name})};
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

void pd_location_finder_close(pd_location_finder *finder) {
    pd_profile *profile = finder->profile;
    pd_table_release(profile->cx, &finder->of_position);
    for (size_t i = 0; i < finder->pending.count; i++)
        give_lines(finder, &PD_AT(&profile->locations, PD_AT(&finder->pending, i)));
    for (uint32_t i = 0; i < profile->locations.count && !profile->cx->stopped; i++) {
        pd_location *location = &PD_AT(&profile->locations, i);
        const pd_module *module = &PD_AT(&profile->modules, location->module);
        if (!module->is_replaced || !pd_is_named(profile, i)) continue;
        give_lines(finder, location);
        finder->withdrawn = location->module;
    }
}
