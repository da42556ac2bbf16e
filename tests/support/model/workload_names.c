/* Which of a workload's modules are compared with one another, and under which names, as
 * docs/comparing.md says. */
#include "support/model/workload.h"

/* For each module, a set of bits. */
typedef uint32_t clues[MODEL_SIDES][WORKLOAD_MODULES];

static bool is_sampled_in(const workload_stack *stack, size_t side, size_t depth, size_t module) {
    return stack->samples[side] && depth < stack->depth && stack->frames[depth].module == module;
}

/* A bit for each function of the module, at one depth of the stacks. */
static uint32_t functions_in(const model_workload *w, size_t side, size_t module, size_t depth,
                             bool of_any_event) {
    uint32_t functions = 0;
    for (const workload_stack *stack = w->stacks; stack < w->stacks + w->stack_count; stack++)
        if (is_sampled_in(stack, side, depth, module) && (of_any_event || !stack->event))
            functions |= 1u << stack->frames[depth].function;
    return functions;
}

static uint32_t bit_of(const char *function) {
    size_t index = 0;
    while (workload_functions[index] && !model_equal(workload_functions[index], function)) index++;
    return 1u << index;
}

static workload_module *module_called(model_workload *w, size_t side, const char *name) {
    for (workload_module *m = w->modules[side]; m < w->modules[side] + WORKLOAD_MODULES; m++)
        if (m->is_reached && model_equal(m->compared_name, name)) return m;
    return NULL;
}

/* The first round goes by build ids, the second by stems, and the third by functions. */
static uint32_t clues_of(const model_workload *w, size_t round, size_t side, size_t index) {
    const workload_module *module = &w->modules[side][index];
    if (round == 0) return module->build ? 1u << module->build : 0;
    if (round == 1) {
        size_t first = 0;
        while (!model_equal(w->modules[first % 2][first / 2].stem, module->stem)) first++;
        return 1u << first;
    }
    uint32_t callers = functions_in(w, side, index, 1, true) & ~(bit_of("main") | bit_of("_start"));
    return module->has_file ? (functions_in(w, side, index, 0, true) | callers) & ~bit_of("") : 0;
}

/* How many clues speak for a pair, if that is more than half of those that one of the two has. A
 * clue that fits two modules of one recording speaks for none. */
static int evidence(clues given, size_t earlier, size_t later) {
    uint32_t first = given[MODEL_BEFORE][earlier], second = given[MODEL_AFTER][later];
    uint32_t shared = first & second;
    for (size_t i = 0; i < WORKLOAD_MODULES; i++) {
        if (i != earlier) shared &= ~given[MODEL_BEFORE][i];
        if (i != later) shared &= ~given[MODEL_AFTER][i];
    }
    int count = __builtin_popcount(shared);
    return 2 * count > __builtin_popcount(first) || 2 * count > __builtin_popcount(second) ? count
                                                                                           : 0;
}

/* Pairs the free modules that have this much evidence. False if a module is in two such pairs. */
static bool pair_with_evidence(model_workload *w, clues given, int wanted) {
    uint32_t paired[MODEL_SIDES] = {0};
    for (size_t pair = 0; pair < (size_t)WORKLOAD_MODULES * WORKLOAD_MODULES; pair++) {
        size_t i = pair / WORKLOAD_MODULES, k = pair % WORKLOAD_MODULES;
        workload_module *earlier = &w->modules[MODEL_BEFORE][i],
                        *later = &w->modules[MODEL_AFTER][k];
        if (!given[MODEL_BEFORE][i] || evidence(given, i, k) != wanted) continue;
        if (paired[MODEL_BEFORE] >> i & 1 || paired[MODEL_AFTER] >> k & 1) return false;
        if (!earlier->is_unpaired || !later->is_unpaired) continue;
        paired[MODEL_BEFORE] |= 1u << i;
        paired[MODEL_AFTER] |= 1u << k;
        earlier->is_unpaired = later->is_unpaired = false;
        earlier->compared_name = later->name;
    }
    return true;
}

static bool hold_round(model_workload *w, size_t round) {
    clues given = {0};
    for (size_t side = 0; side < MODEL_SIDES; side++)
        for (size_t i = 0; i < WORKLOAD_MODULES; i++)
            if (w->modules[side][i].is_unpaired) given[side][i] = clues_of(w, round, side, i);
    for (int wanted = round == 2 ? WORKLOAD_FUNCTIONS : 1; wanted; wanted--)
        if (!pair_with_evidence(w, given, wanted)) return false;
    return true;
}

static uint32_t shown_functions(const model_workload *w, size_t side, const workload_module *m) {
    size_t index = (size_t)(m - w->modules[side]);
    return functions_in(w, side, index, 0, false) | functions_in(w, side, index, 1, false);
}

/* A thread that is called after its program is renamed with that. Returns its name. */
static const char *follow_program(const model_workload *w) {
    const char *old = w->thread_names[MODEL_BEFORE], *name = old;
    if (model_equal(old, w->thread_names[MODEL_AFTER])) return old;
    size_t programs = 0;
    for (size_t i = 0; i < WORKLOAD_MODULES; i++) {
        const workload_module *m = &w->modules[MODEL_BEFORE][i];
        if (!m->is_reached || strncmp(m->name, old, 15) != 0) continue;
        name = model_copy(m->compared_name, strnlen(m->compared_name, 15));
        programs++;
    }
    return programs > 1 ? NULL : name;
}

bool workload_compare(model_workload *w) {
    enum { ALL = MODEL_SIDES * WORKLOAD_MODULES };
    for (size_t i = 0; i < ALL; i++) {
        workload_module *m = &w->modules[i % 2][i / 2];
        m->compared_name = m->name;
        m->is_reached =
            functions_in(w, i % 2, i / 2, 0, true) || functions_in(w, i % 2, i / 2, 1, true);
    }
    for (size_t i = 0; i < ALL; i++) {
        workload_module *m = &w->modules[i % 2][i / 2];
        m->is_unpaired = m->is_reached && !module_called(w, 1 - i % 2, m->name);
    }
    if (!hold_round(w, 0) || !hold_round(w, 1) || !hold_round(w, 2)) return false;
    for (size_t i = 0; i < ALL; i++) {
        size_t side = i % 2;
        workload_module *m = &w->modules[side][i / 2];
        const workload_module *twin = module_called(w, 1 - side, m->compared_name);
        m->loses_names = m->has_file && shown_functions(w, side, m) & ~bit_of("") && twin &&
                         !twin->has_file && shown_functions(w, 1 - side, twin);
    }
    return (w->thread_names[MODEL_BEFORE] = follow_program(w));
}

const char *workload_name_of(const model_workload *w, size_t side, workload_frame frame) {
    const workload_module *module = &w->modules[side][frame.module];
    const char *name = workload_functions[frame.function];
    return name && module->has_file && !module->loses_names
               ? name
               : MODEL_TEXT("[", module->compared_name, "]");
}

void model_require_listed(const test_result *result, const char *code, const char *start,
                          const char **items, size_t count) {
    const char *list = "";
    for (const pd_problem *p = result->problems; p && p < result->problems + result->problem_count;
         p++)
        if (model_equal(p->code, code) && !strncmp(p->message, start, strlen(start)))
            list = strrchr(p->message, ':') + 1;
    const char *more = strstr(list, " and ");
    size_t left_out = more ? strtoul(more + strlen(" and "), NULL, 10) : 0;
    if (more) list = model_copy(list, (size_t)(more - list));
    while (*list) {
        const char *item = model_take(&list, ',') + 1;
        size_t i = 0;
        while (i < count && !model_equal(items[i], item)) i++;
        if (i == count)
            MODEL_DIFFER(MODEL_ROW(code, item), model_join(", ", items, count),
                         "a warning lists only what is due");
        items[i] = items[--count];
    }
    if (count != left_out)
        MODEL_DIFFER(MODEL_ROW(code, model_decimal(left_out)), model_join(", ", items, count),
                     "a warning lists all that is due");
}

/* Modules with under 1% are not worth a word, nor are those with under 10% and 10 samples. */
static void read_unpaired(const model_workload *w, size_t side, bool by_samples,
                          const test_result *result) {
    const char *items[WORKLOAD_MODULES];
    size_t count = 0;
    for (size_t i = 0; i < WORKLOAD_MODULES; i++) {
        uint64_t whole = 0, weight = 0, samples = 0;
        for (const workload_stack *s = w->stacks; s < w->stacks + w->stack_count; s++) {
            uint64_t own = s->event ? 0 : s->samples[side] * (by_samples ? 1 : s->period[side]);
            whole += own;
            if (s->event || (!is_sampled_in(s, side, 0, i) && !is_sampled_in(s, side, 1, i)))
                continue;
            weight += own;
            samples += s->samples[side];
        }
        if (w->modules[side][i].is_unpaired && weight &&
            weight * (samples < 10 ? 10 : 100) >= whole)
            items[count++] =
                MODEL_TEXT(w->modules[side][i].name, " (", model_percent(weight, whole, 0), ")");
    }
    model_require_listed(result, "unpaired-modules", side == MODEL_BEFORE ? "before" : "after",
                         items, count);
}

void workload_read_warnings(const model_workload *w, bool by_samples, const test_result *result) {
    const char *paired[WORKLOAD_MODULES], *uneven[WORKLOAD_MODULES];
    size_t pairs = 0, unevens = 0;
    for (size_t side = 0; side < MODEL_SIDES; side++) {
        read_unpaired(w, side, by_samples, result);
        for (size_t i = 0; i < WORKLOAD_MODULES; i++) {
            const workload_module *m = &w->modules[side][i];
            if (!model_equal(m->name, m->compared_name))
                paired[pairs++] = MODEL_TEXT(m->name, " with ", m->compared_name);
            if (m->loses_names)
                uneven[unevens++] = MODEL_TEXT(m->compared_name, " (missing ",
                                               side == MODEL_BEFORE ? "after)" : "before)");
        }
    }
    model_require_listed(result, "paired-modules", "", paired, pairs);
    model_require_listed(result, "uneven-symbols", "", uneven, unevens);
}
