#include "queries/changes.h"

#include "common/digits.h"
#include "queries/group_by.h"
#include "queries/noise.h"

struct matching {
    const pd_profile *profile;
    pd_changes *changes;
    pd_interner names;
    pd_table numbers; /* of changes, by the names of the module and of the function */
};

/* NULL if there is no memory. */
static pd_change *change_of(struct matching *m, const pd_function *function) {
    pd_context *cx = m->profile->cx;
    const pd_module *module = &PD_AT(&m->profile->modules, function->module);
    /* The file of a JIT's names is called after its process. */
    bool is_jit = module->image.kind == PD_IMAGE_JIT || module->image.kind == PD_IMAGE_JITDUMP;
    uint32_t module_name = pd_intern(cx, &m->names, is_jit ? pd_string("") : module->short_name);
    uint32_t name = pd_intern(cx, &m->names, function->named ? function->name : pd_string(""));
    uint32_t number = pd_table_number(cx, &m->numbers, module_name, name);
    if (number == PD_NONE || !PD_EXTEND(cx, m->changes, (size_t)number + 1)) return NULL;
    pd_change *change = &PD_AT(m->changes, number);
    change->name = function->name;
    change->module = module;
    return change;
}

static double size_of(const pd_change *change) {
    double difference = change->share[PD_AFTER] - change->share[PD_BEFORE];
    return difference < 0 ? -difference : difference;
}

static int by_size(const void *a, const void *b, void *context) {
    (void)context;
    const pd_change *x = a, *y = b;
    int order = x->is_noise - y->is_noise;
    if (!order) order = (size_of(x) < size_of(y)) - (size_of(x) > size_of(y));
    return order ? order : pd_bytes_order(x->name, y->name);
}

bool pd_find_changes(pd_profile *profile, pd_changes *changes) {
    *changes = (pd_changes){0};
    struct matching m = {profile, .changes = changes};
    pd_query query = {
        profile, {{PD_KEY_function, PD_KEY_recording}, 2}, .frames = PD_INNERMOST_FRAME};
    pd_groups groups = pd_group_by(&query);
    pd_sort_by_value(&query, &groups);
    pd_weight wholes[PD_SIDES] = {0};
    for (size_t side = 0; side < PD_SIDES; side++)
        for (size_t i = 0; i < groups.count; i++) {
            const pd_group *group = &PD_AT(&groups, i);
            if (pd_key_of_group(&query, group, PD_KEY_recording) != side) continue;
            pd_change *change = change_of(&m, pd_function_of(profile, group->line));
            if (!change) return false;
            pd_weight_add(&change->self[side], group->self);
            pd_weight_add(&wholes[side], group->self);
        }
    for (size_t i = 0; i < changes->count; i++) {
        pd_change *change = &PD_AT(changes, i);
        for (size_t side = 0; side < PD_SIDES; side++)
            change->share[side] =
                pd_share(pd_weigh(profile, change->self[side]), pd_weigh(profile, wholes[side])) /
                100;
        change->is_noise = pd_is_noise(change->share[PD_BEFORE], wholes[PD_BEFORE].samples,
                                       change->share[PD_AFTER], wholes[PD_AFTER].samples);
    }
    return PD_SORT(profile->cx, changes, by_size, NULL) && !profile->cx->stopped;
}
