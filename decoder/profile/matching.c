/* In a merge, modules are the same if their build ids are, and without one, if their paths are.
 * Different builds stay different modules, since their positions mean different things, but those
 * of one short name share their functions, which all belong to the first such module.
 *
 * Within a build, a function is known by its start, so two static functions called `helper` stay
 * apart. Between builds, only the name is left: the first `helper` met in one build joins the first
 * met in another, and the second joins the second. Where there is no build id, a start proves
 * nothing, and all functions of one name are one.
 *
 * Recordings that are compared share only what is equal in every way. */
#include "profile/matching.h"

#include "common/cursor.h"

static uint32_t number_key(pd_matcher *matcher, pd_context *cx, pd_interner *known, pd_bytes facts,
                           pd_bytes text) {
    PD_CLEAR(&matcher->key);
    return pd_buffer_add(cx, &matcher->key, facts) && pd_buffer_add(cx, &matcher->key, text)
               ? pd_intern(cx, known, pd_buffer_bytes(&matcher->key))
               : PD_NONE;
}

static uint32_t number_name(pd_matcher *matcher, pd_context *cx, uint32_t module, pd_bytes name) {
    return number_key(matcher, cx, &matcher->names, pd_bytes_at(&module, sizeof module), name);
}

/* The sum explains its nameless samples by the recording that lacked most. */
static int lack_of(pd_module_findings findings) {
    if (findings.state == PD_MODULE_MISSING || findings.state == PD_MODULE_MISMATCH) return 2;
    return findings.is_stripped || findings.is_damaged;
}

static bool add_module(pd_matcher *matcher, pd_profile *sum, const pd_module *module) {
    pd_context *cx = sum->cx;
    uint32_t name = number_name(matcher, cx, PD_NONE, module->short_name);
    uint32_t first = pd_table_get(&matcher->first_of_name, module->kernel, name);
    if (first == PD_NONE) first = (uint32_t)sum->modules.count;
    return pd_table_put(cx, &matcher->first_of_name, module->kernel, name, first) &&
           PD_APPEND(cx, &matcher->firsts, first) &&
           PD_APPEND(cx, &sum->modules, pd_module_copy(cx, *module)) && !cx->stopped;
}

uint32_t pd_match_module(pd_matcher *matcher, pd_profile *sum, const pd_module *module) {
    const pd_image *image = &module->image;
    bool goes_by_id = sum->is_merged && image->build_id.size && !module->is_replaced;
    uint32_t facts[3 + PD_MAX_BUILD_ID / 4] = {image->kind, goes_by_id,
                                               goes_by_id ? 0 : image->version};
    pd_copy_into(&facts[3], PD_MAX_BUILD_ID, pd_build_id_bytes(module));
    uint32_t number =
        number_key(matcher, sum->cx, &matcher->module_keys, pd_bytes_at(facts, sizeof facts),
                   goes_by_id ? pd_string("") : image->path);
    if (number == PD_NONE) return PD_NONE;
    if (number == sum->modules.count) return add_module(matcher, sum, module) ? number : PD_NONE;
    pd_module *known = &PD_AT(&sum->modules, number);
    known->samples += module->samples;
    if (lack_of(module->findings) > lack_of(known->findings)) known->findings = module->findings;
    return number;
}

static uint32_t add_function(pd_profile *sum, pd_function function) {
    return PD_APPEND(sum->cx, &sum->functions, pd_function_copy(sum->cx, function))
               ? (uint32_t)sum->functions.count - 1
               : PD_NONE;
}

/* A mangled name tells overloads apart, but Rust's also has a hash that changes with each build. */
static pd_bytes name_in_any_build(const pd_function *function) {
    enum { HASH_SIZE = sizeof "17h0123456789abcdefE" - 1 };
    pd_bytes mangled = function->mangled_name;
    pd_cursor end = pd_after(pd_cursor_over(mangled, false), mangled.size - HASH_SIZE);
    bool is_rust = pd_starts_with(mangled, "_R") || pd_accept(&end, "17h");
    return is_rust || !function->named ? function->name : mangled;
}

/* A JIT's module is named after its process, so the functions of all processes get a common one. */
static uint32_t module_in_any_build(pd_matcher *matcher, pd_profile *sum,
                                    const pd_function *function) {
    pd_image_kind kind = PD_AT(&sum->modules, function->module).image.kind;
    if (!function->named || (kind != PD_IMAGE_JIT && kind != PD_IMAGE_JITDUMP))
        return PD_AT(&matcher->firsts, function->module);
    pd_bytes name = pd_string("[JIT]");
    pd_module all = {{PD_IMAGE_JIT, .path = name},
                     {.state = PD_MODULE_UNVERIFIED},
                     .short_name = name,
                     .label = name};
    return pd_match_module(matcher, sum, &all);
}

static uint32_t match_by_name(pd_matcher *matcher, pd_profile *sum, pd_function function,
                              bool is_one_of_several) {
    pd_context *cx = sum->cx;
    uint32_t build = function.module, earlier = 0;
    function.module = module_in_any_build(matcher, sum, &function);
    uint32_t name = number_name(matcher, cx, function.module, name_in_any_build(&function));
    if (is_one_of_several) {
        earlier = pd_table_get(&matcher->name_counts, name, build) + 1;
        PD_IGNORE(pd_table_put(cx, &matcher->name_counts, name, build, earlier));
    }
    uint64_t which = (uint64_t)earlier << 1 | function.named;
    uint32_t number = pd_table_get(&matcher->function_of_name, name, which);
    if (number != PD_NONE || cx->stopped) return number;
    number = add_function(sum, function);
    return pd_table_put(cx, &matcher->function_of_name, name, which, number) ? number : PD_NONE;
}

/* The ways in which a function of one build is known, and whether its definition has a start. */
enum { BY_START, BY_DEFINITION, STARTED };

static uint32_t key_of(pd_matcher *matcher, pd_context *cx, const pd_function *function, int way) {
    uint64_t facts[] = {function->module, function->named, (uint64_t)way,
                        way == BY_START ? function->start
                                        : (uint64_t)function->file << 32 | function->start_line};
    return number_key(matcher, cx, &matcher->function_keys, pd_bytes_at(facts, sizeof facts),
                      way == BY_START ? function->mangled_name : name_in_any_build(function));
}

/* One recording may have met a function only where it was inlined, and another its own copy. */
static uint32_t match_in_build(pd_matcher *matcher, pd_profile *sum, pd_function function) {
    pd_context *cx = sum->cx;
    pd_table *known = &matcher->function_of_key;
    bool has_start = !function.is_only_inlined;
    uint32_t start = has_start ? key_of(matcher, cx, &function, BY_START) : PD_NONE;
    uint32_t number = pd_table_get(known, BY_START, start);
    if (number != PD_NONE) return number;

    uint32_t definition = key_of(matcher, cx, &function, BY_DEFINITION);
    number = pd_table_get(known, BY_DEFINITION, definition);
    if (number == PD_NONE) {
        number = match_by_name(matcher, sum, function, true);
        PD_IGNORE(pd_table_put(cx, known, BY_DEFINITION, definition, number));
    } else if (has_start && pd_table_get(known, STARTED, definition) != PD_NONE) {
        number = match_by_name(matcher, sum, function, true);
    }
    if (has_start)
        PD_IGNORE(pd_table_put(cx, known, BY_START, start, number) &&
                  pd_table_put(cx, known, STARTED, definition, 0));
    return cx->stopped ? PD_NONE : number;
}

uint32_t pd_match_function(pd_matcher *matcher, pd_profile *sum, pd_function function) {
    if (sum->is_merged)
        return function.named && PD_AT(&sum->modules, function.module).image.build_id.size
                   ? match_in_build(matcher, sum, function)
                   : match_by_name(matcher, sum, function, false);
    uint32_t number = key_of(matcher, sum->cx, &function, BY_START);
    return number == sum->functions.count ? add_function(sum, function) : number;
}
