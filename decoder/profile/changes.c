#include "profile/changes.h"

#include "common/digits.h"
#include "profile/noise.h"

struct matching {
    pd_context *cx;
    pd_changes *changes;
    pd_interner names;
    pd_table of_names; /* by those of the module and of the function */
};

/* NULL if there is no memory. */
static pd_change *change_of(struct matching *m, const pd_profile *profile,
                            const pd_function *function) {
    const pd_module *module = &PD_AT(&profile->modules, function->module);
    /* The file of a JIT's names is called after its process. */
    bool is_jit = module->image.kind == PD_IMAGE_JIT || module->image.kind == PD_IMAGE_JITDUMP;
    uint32_t module_name = pd_intern(m->cx, &m->names, is_jit ? pd_string("") : module->short_name);
    uint32_t name = pd_intern(m->cx, &m->names, function->named ? function->name : pd_string(""));
    uint32_t number = pd_table_get(&m->of_names, module_name, name);
    if (number == PD_NONE) {
        number = (uint32_t)m->changes->count;
        if (!PD_PUSH(m->cx, m->changes) ||
            !pd_table_put(m->cx, &m->of_names, module_name, name, number))
            return NULL;
    }
    pd_change *change = &PD_AT(m->changes, number);
    change->name = function->name;
    change->module = module;
    return change;
}

static bool add_profile(struct matching *m, const pd_profile *profile, size_t side) {
    PD_VECTOR(pd_weight) self = {0};
    if (!PD_EXTEND(m->cx, &self, profile->functions.count)) return false;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        pd_line_list lines = pd_lines_of(profile, row->stack.leaf);
        if (row->event == profile->busiest_event)
            pd_weight_add(&PD_AT(&self, PD_AT(&lines, 0).function), row->weight);
    }
    for (size_t i = 0; i < self.count; i++) {
        if (!PD_AT(&self, i).samples) continue;
        pd_change *change = change_of(m, profile, &PD_AT(&profile->functions, i));
        if (!change) return false;
        pd_weight_add(&change->self[side], PD_AT(&self, i));
    }
    return !m->cx->stopped;
}

static double size_of(const pd_change *change) {
    double difference = change->share[1] - change->share[0];
    return difference < 0 ? -difference : difference;
}

static int by_size(const void *a, const void *b, void *context) {
    (void)context;
    const pd_change *x = a, *y = b;
    int order = x->is_noise - y->is_noise;
    if (!order) order = (size_of(x) < size_of(y)) - (size_of(x) > size_of(y));
    return order ? order : pd_bytes_order(x->name, y->name);
}

bool pd_find_changes(pd_profile *const profiles[2], pd_changes *changes) {
    struct matching m = {.cx = profiles[0]->cx, .changes = changes};
    *changes = (pd_changes){0};
    if (!add_profile(&m, profiles[0], 0) || !add_profile(&m, profiles[1], 1)) return false;
    pd_weight wholes[] = {pd_whole_weight(profiles[0]), pd_whole_weight(profiles[1])};
    for (size_t i = 0; i < changes->count; i++) {
        pd_change *change = &PD_AT(changes, i);
        for (size_t side = 0; side < 2; side++)
            change->share[side] = pd_share(pd_weigh(profiles[0], change->self[side]),
                                           pd_weigh(profiles[0], wholes[side])) /
                                  100;
        change->is_noise =
            pd_is_noise(change->share[0], wholes[0].samples, change->share[1], wholes[1].samples);
    }
    return PD_SORT(m.cx, changes, by_size, NULL);
}
