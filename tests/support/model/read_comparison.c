/* What diff, folded and the flame graph make of a workload. */
#include "support/model/readers.h"
#include "support/model/statistics.h"

enum { USUAL_ROWS = 40, MOST_ROWS = 4 * WORKLOAD_STACKS };

enum keys { BY_FUNCTION, BY_MODULE, BY_THREAD_AND_FUNCTION, KINDS_OF_KEYS };

struct row {
    const char *thread, *function, *module; /* empty if it is not among the keys */
    model_sums self[MODEL_SIDES], total[MODEL_SIDES];
    const model_sums *compared; /* one of those */
    int trend;
    bool is_listed;
};

struct comparison {
    model_workload *workload;
    tw_job job;
    enum keys keys;
    bool by_samples, by_total;
    size_t limit;           /* of rows; 0 if none is given */
    const char *max_growth; /* or NULL */

    model_noise noise;
    model_sums wholes[MODEL_SIDES];
    struct row rows[MOST_ROWS];
    size_t row_count, changed;
    const struct row *last_listed;
};

static const char *const trend_names[] = {"shrank", "same", "grew"};

static struct row *row_of(struct comparison *c, size_t side, workload_frame frame) {
    const model_workload *w = c->workload;
    struct row wanted = {c->keys == BY_THREAD_AND_FUNCTION ? w->thread_names[side] : "",
                         c->keys == BY_MODULE ? "" : workload_name_of(w, side, frame),
                         .module = w->modules[side][frame.module].compared_name};
    for (struct row *row = c->rows; row < c->rows + c->row_count; row++)
        if (model_equal(row->function, wanted.function) &&
            model_equal(row->module, wanted.module) && model_equal(row->thread, wanted.thread))
            return row;
    c->rows[c->row_count] = wanted;
    return &c->rows[c->row_count++];
}

static void add_stack(struct comparison *c, const workload_stack *stack, size_t side) {
    uint64_t count = stack->samples[side], each = c->by_samples ? 1 : stack->period[side];
    struct row *leaf = row_of(c, side, stack->frames[0]);
    struct row *caller = row_of(c, side, stack->frames[stack->depth - 1]);
    model_add_samples(&c->wholes[side], count, each);
    model_add_samples(&leaf->self[side], count, each);
    model_add_samples(&leaf->total[side], count, each);
    if (caller != leaf) model_add_samples(&caller->total[side], count, each);
}

static void find_rows(struct comparison *c) {
    const model_workload *w = c->workload;
    c->noise = model_noise_of(w, 0, c->by_samples);
    for (const workload_stack *stack = w->stacks; stack < w->stacks + w->stack_count; stack++)
        for (size_t side = 0; side < MODEL_SIDES; side++)
            if (!stack->event && stack->samples[side]) add_stack(c, stack, side);
    size_t kept = 0;
    for (size_t i = 0; i < c->row_count; i++) {
        struct row *row = &c->rows[kept];
        *row = c->rows[i];
        row->compared = c->by_total ? row->total : row->self;
        row->trend = model_trend(&c->noise, row->compared);
        c->changed += row->trend != 0;
        kept += row->compared[MODEL_BEFORE].count || row->compared[MODEL_AFTER].count;
    }
    c->row_count = kept;
}

static double growth_of(const model_sums *sides, double scale) {
    double expected = scale * sides[MODEL_BEFORE].weight, weight = sides[MODEL_AFTER].weight;
    return expected ? 100 * (weight - expected) / expected : weight ? __builtin_inf() : 0;
}

/* A caller that grew ranks lower by 5% of its weight, so that its culprit comes first. */
static double importance_of(const struct comparison *c, const struct row *row) {
    double expected = c->noise.scale * row->compared[MODEL_BEFORE].weight;
    return model_distance(row->compared[MODEL_AFTER].weight, expected) -
           (c->by_total && row->trend > 0 ? 0.05 * expected : 0);
}

static void require_order(const struct comparison *c, const struct row *a, const struct row *b) {
    static const int places[] = {1, 2, 0};
    bool weigh_the_same = a->compared[MODEL_BEFORE].weight == b->compared[MODEL_BEFORE].weight &&
                          a->compared[MODEL_AFTER].weight == b->compared[MODEL_AFTER].weight;
    if (a->trend != b->trend)
        MODEL_REQUIRE(places[a->trend + 1] < places[b->trend + 1],
                      "what grew comes first, and then what shrank");
    else if (weigh_the_same && c->keys == BY_FUNCTION)
        MODEL_REQUIRE(strcmp(a->function, b->function) <= 0, "equal changes go by their names");
    else
        MODEL_REQUIRE(importance_of(c, a) + 0.01 > importance_of(c, b), "large changes come first");
}

static void list_row(struct comparison *c, struct row *row) {
    if (c->last_listed) require_order(c, c->last_listed, row);
    row->is_listed = true;
    c->last_listed = row;
}

static void require_rest_is_less(const struct comparison *c) {
    for (const struct row *row = c->rows; c->last_listed && row < c->rows + c->row_count; row++)
        if (!row->is_listed) require_order(c, c->last_listed, row);
}

/* A module keeps its path. */
static const char *module_with_path(const model_workload *w, const char *path) {
    for (size_t side = 0; side < MODEL_SIDES; side++)
        for (size_t i = 0; i < WORKLOAD_MODULES; i++)
            if (model_equal(w->modules[side][i].path, path))
                return w->modules[side][i].compared_name;
    return path;
}

/* A share has changed if it did by 4.5 standard errors, and by a tenth of itself or 3 points. */
static void read_noise(const struct comparison *c, const struct row *row, const char *found) {
    double shares[MODEL_SIDES], all = 0, pooled = 0, own = 0, inverse = 0;
    for (size_t i = 0; i < MODEL_SIDES; i++) {
        const model_sums *whole = &c->wholes[i];
        shares[i] = whole->weight ? row->self[i].weight / whole->weight : 0;
        all += whole->count;
        pooled += shares[i] * whole->count;
        own += shares[i] * (1 - shares[i]) / whole->count;
        inverse += 1 / whole->count;
    }
    double step = model_distance(shares[0], shares[1]);
    double bar = model_most(shares[0], shares[1]) / 10, mean = pooled / all;
    double beyond_chance = step * step - 4.5 * 4.5 * model_most(own, mean * (1 - mean) * inverse);
    double beyond_bar = step - (bar < 0.03 ? bar : 0.03);
    if (!step || beyond_chance < -1e-12 || beyond_bar < -1e-12)
        REQUIRE_TEXT(found, "true", "a small change in share is noise");
    if (beyond_chance > 1e-12 && beyond_bar > 1e-12)
        REQUIRE_TEXT(found, "false", "a large change in share is no noise");
}

static const char *whole_number(double number) {
    return model_decimal((uint64_t)number);
}

static void read_row_json(struct comparison *c, const model_json *found) {
    const char *thread = model_member(found, "thread")->text;
    const char *function = model_member(found, c->keys == BY_FUNCTION ? "name" : "function")->text;
    const char *module = module_with_path(c->workload, model_member(found, "module")->text);
    struct row *row = c->rows;
    while (row < c->rows + c->row_count &&
           (row->is_listed || !model_equal(row->function, function) ||
            !model_equal(row->module, module) || !model_equal(row->thread, thread)))
        row++;
    if (row == c->rows + c->row_count) MODEL_DIFFER(model_flat(found), "", "a row is listed once");
    REQUIRE_TEXT(model_members(found, "before_self after_self before_total after_total trend"),
                 MODEL_ROW(whole_number(row->self[0].weight), whole_number(row->self[1].weight),
                           whole_number(row->total[0].weight), whole_number(row->total[1].weight),
                           trend_names[row->trend + 1]),
                 "a row has its weights and its trend");
    model_require_near(model_member(found, "growth"), growth_of(row->compared, c->noise.scale),
                       "growth is what goes beyond the scale");
    read_noise(c, row, model_member(found, "noise")->text);
    list_row(c, row);
}

static void read_json(struct comparison *c, const char *rest) {
    const model_json *json = model_take_json(&rest);
    model_require_near(model_member(json, "scale"), c->noise.scale,
                       "the functions vote for the scale");
    const model_json *rows = model_member(json, c->keys == BY_FUNCTION ? "functions" : "rows");
    MODEL_EACH(row, rows) read_row_json(c, row);
    REQUIRE_NUMBER(rows->count, tw_least(c->limit ? c->limit : SIZE_MAX, c->row_count),
                   "diff lists its rows");
}

static const char *weight_text(const struct comparison *c, double weight) {
    return c->workload->counts_time && !c->by_samples ? model_duration((uint64_t)weight)
                                                      : model_grouped((uint64_t)weight);
}

/* The module of a function has no column unless the rows are the usual ones. */
static const char *keys_text(const struct comparison *c, const struct row *row) {
    return c->keys == BY_THREAD_AND_FUNCTION ? MODEL_TEXT(row->thread, " ", row->function)
           : c->keys == BY_MODULE            ? row->module
                                             : MODEL_TEXT(row->module, " ", row->function);
}

static const char *row_text(const struct comparison *c, const struct row *row) {
    const char *text = "";
    for (size_t i = 0; i < MODEL_SIDES; i++)
        text = MODEL_TEXT(
            text, weight_text(c, row->compared[i].weight), " ",
            model_percent((uint64_t)row->compared[i].weight, (uint64_t)c->wholes[i].weight, 2),
            " ");
    double growth = growth_of(row->compared, c->noise.scale);
    return MODEL_TEXT(text,
                      __builtin_isinf(growth)             ? "new"
                      : !row->compared[MODEL_AFTER].count ? "gone"
                                                          : model_format("%+.0f%%", growth),
                      " ", trend_names[row->trend + 1], " ", keys_text(c, row));
}

static void read_table(struct comparison *c, const char **rest, size_t count) {
    static const char *const headings[] = {"Module Function", "Module", "Thread Function"};
    const char *texts[MOST_ROWS];
    for (size_t i = 0; i < c->row_count; i++) texts[i] = row_text(c, &c->rows[i]);
    REQUIRE_LINE(rest, "", "a table stands apart");
    model_require_aligned(*rest);
    REQUIRE_LINE(rest, MODEL_TEXT("Before Share After Share Change Trend ", headings[c->keys]),
                 "a table has its headings");
    while (count--) {
        const char *line = model_squeezed(model_take(rest, '\n'));
        struct row *best = NULL; /* rounding makes some rows look alike */
        for (struct row *row = c->rows; row < c->rows + c->row_count; row++)
            if (!row->is_listed && model_equal(texts[row - c->rows], line) &&
                (!best || importance_of(c, row) > importance_of(c, best)))
                best = row;
        if (!best)
            MODEL_DIFFER(line, model_join("\n", texts, c->row_count), "a row has its change");
        list_row(c, best);
    }
}

static void read_text(struct comparison *c, const char *rest) {
    const model_sums *before = &c->wholes[MODEL_BEFORE], *after = &c->wholes[MODEL_AFTER];
    bool has_scale = c->noise.scale_variance > 0;
    (void)model_take(&rest, ':');
    REQUIRE_LINE(&rest,
                 MODEL_TEXT("rows are compared by ", c->by_total ? "total" : "self",
                            c->by_samples ? " samples" : " weight"),
                 "diff says what it compares");
    rest = strstr(rest, "\nRatio");
    MODEL_REQUIRE(rest++, "diff has the ratio of the totals");
    REQUIRE_LINE(
        &rest,
        MODEL_TEXT("Ratio",
                   before->weight ? model_format(" %.2f", after->weight / before->weight) : "",
                   model_format(" %.2f", after->count / before->count)),
        "diff has the ratio of the totals");
    REQUIRE_LINE(&rest, "", "the scale stands apart");
    REQUIRE_TEXT(model_take(&rest, ','),
                 has_scale ? model_format("The scale is %.2f", c->noise.scale)
                           : "The scale cannot be told",
                 "the functions vote for the scale");
    (void)model_take(&rest, '\n');
    size_t shown = tw_least(c->limit ? c->limit : tw_least(c->changed, USUAL_ROWS), c->row_count);
    if (shown) read_table(c, &rest, shown);
    const char *end = c->changed ? ""
                                 : MODEL_TEXT(has_scale ? "Beyond the scale, no " : "No ",
                                              c->keys == BY_FUNCTION ? "function" : "row",
                                              " changed by more than noise could explain.\n");
    if (shown < c->row_count)
        end = MODEL_TEXT(end, model_decimal(c->row_count - shown), " more",
                         shown < c->changed ? "" : ", all within the noise",
                         c->limit ? "\n" : "; list them with --rows\n");
    REQUIRE_TEXT(rest, MODEL_TEXT(*end ? "\n" : "", end), "diff says what it leaves out");
}

/* The total keeps its scale, and needs only 3 standard errors. */
static void read_gate(const struct comparison *c, const test_result *result) {
    const char *items[MOST_ROWS + 1];
    size_t count = 0;
    double most = c->max_growth ? strtod(c->max_growth, NULL) : __builtin_inf();
    model_noise of_total = {1, 0, c->noise.period_ratio, 9, 1, .of_waits = c->noise.of_waits};
    if (model_trend(&of_total, c->wholes) > 0 && growth_of(c->wholes, 1) > most)
        items[count++] = model_format("the total (+%.1f%%)", growth_of(c->wholes, 1));
    for (const struct row *row = c->rows; row < c->rows + c->row_count; row++) {
        double growth = growth_of(row->compared, c->noise.scale);
        if (row->trend > 0 && growth > most)
            items[count++] =
                MODEL_TEXT(c->keys == BY_FUNCTION ? row->function : keys_text(c, row),
                           __builtin_isinf(growth) ? " (new)" : model_format(" (+%.1f%%)", growth));
    }
    model_require_listed(result, "regressed", "", items, count);
}

static void read_folded(const struct comparison *c, const char *rest) {
    const model_workload *w = c->workload;
    model_tally expected = {0}, found = {0};
    for (const workload_stack *s = w->stacks; s < w->stacks + w->stack_count; s++)
        for (size_t side = 0; side < MODEL_SIDES; side++) {
            if (s->event || !s->samples[side]) continue;
            const char *line = w->thread_names[side];
            for (size_t i = s->depth; i--;)
                line = MODEL_TEXT(line, ";", workload_name_of(w, side, s->frames[i]));
            uint64_t weight = s->samples[side] * (c->by_samples ? 1 : s->period[side]);
            model_tally_add(&expected, line, (model_weight){side ? 0 : weight, side ? weight : 0});
        }
    while (*rest) {
        const char *line = model_take(&rest, ' ');
        uint64_t before = strtoull(model_take(&rest, ' '), NULL, 10);
        model_tally_add(&found, line,
                        (model_weight){before, strtoull(model_take(&rest, '\n'), NULL, 10)});
    }
    model_require_same_tally(&found, &expected, "folded has each stack under its later names");
}

static void read_pair(const model_workload *w, const model_json *pair, size_t event) {
    for (size_t by_samples = 0; by_samples < 2; by_samples++) {
        model_noise noise = model_noise_of(w, event, by_samples);
        const model_json *found = model_member(pair, by_samples ? "samples" : "period");
        const double values[] = {noise.scale,     noise.scale_variance, noise.period_ratio,
                                 noise.threshold, noise.drift,          noise.least_change};
        const char *keys = "scale scale_variance period_ratio threshold drift least_change";
        for (size_t i = 0; *keys && !noise.is_uncertain; i++)
            model_require_near(model_member(found, model_take(&keys, ' ')), values[i],
                               "the page has the numbers by which diff tells noise");
        REQUIRE_TEXT(model_member(found, "of_waits")->text, noise.of_waits ? "true" : "false",
                     "the page knows whether it compares waits");
    }
}

/* Two functions have the same number just if they have the same name and module. */
static void read_matches(const model_json *const heads[MODEL_SIDES]) {
    size_t most = 0, count = 0;
    for (size_t side = 0; side < MODEL_SIDES; side++)
        most += model_member(heads[side], "frames")->count;
    const char **names = MODEL_NEW(const char *, most);
    uint64_t *numbers = MODEL_NEW(uint64_t, most);
    for (size_t side = 0; side < MODEL_SIDES; side++) {
        const model_json *match = model_member(heads[side], "matches")->first;
        MODEL_EACH(frame, model_member(heads[side], "frames")) {
            MODEL_REQUIRE(match, "each function has a number");
            uint64_t module = model_number(model_item(frame, 1));
            names[count] =
                MODEL_ROW(frame->first->text,
                          model_item(model_member(heads[side], "module_names"), module)->text);
            numbers[count] = model_number(match);
            for (size_t i = 0; i < count; i++)
                MODEL_REQUIRE(model_equal(names[i], names[count]) == (numbers[i] == numbers[count]),
                              "functions are matched by their names");
            count++;
            match = match->next;
        }
    }
}

static void read_page(const model_workload *w, const char *rest) {
    const model_json *head = model_take_json(&rest), *pairs = model_member(head, "pairs");
    const model_json *const heads[MODEL_SIDES] = {model_member(head, "before"), head};
    unsigned sampled[MODEL_SIDES] = {0}, paired = 0;
    for (const workload_stack *s = w->stacks; s < w->stacks + w->stack_count; s++)
        for (size_t side = 0; side < MODEL_SIDES; side++)
            if (s->samples[side]) sampled[side] |= 1u << s->event;
    MODEL_EACH(pair, pairs) {
        uint64_t event = model_number(model_member(pair, "before"));
        const model_json *later =
            model_item(model_member(head, "events"), model_number(model_member(pair, "after")));
        MODEL_REQUIRE(event < WORKLOAD_EVENTS && !(paired >> event & 1) && !event == !paired,
                      "an event is paired once, and the shown one first");
        REQUIRE_TEXT(model_flat(later),
                     model_flat(model_item(model_member(heads[MODEL_BEFORE], "events"), event)),
                     "events are paired by their names");
        paired |= 1u << event;
        read_pair(w, pair, (size_t)event);
    }
    REQUIRE_NUMBER(paired, sampled[MODEL_BEFORE] & sampled[MODEL_AFTER],
                   "the page pairs the events that have samples in both recordings");
    read_matches(heads);
}

static void draw_diff_options(struct comparison *c, tw_choices *choices) {
    static const char *const sorts[KINDS_OF_KEYS] = {NULL, "module", "thread,function"};
    static const char *const limits[] = {"0", "50", "100", "300", "15"};
    c->keys = tw_one_in(choices, 3) ? (enum keys)tw_below(choices, KINDS_OF_KEYS) : BY_FUNCTION;
    if (sorts[c->keys]) (void)tw_set_option(&c->job, "sort", sorts[c->keys]);
    c->by_total = c->workload->is_of_waits;
    if (tw_one_in(choices, 3)) {
        c->by_total = !c->by_total;
        (void)tw_set_option(&c->job, c->by_total ? "children" : "no-children", "");
    }
    if (tw_one_in(choices, 3)) c->limit = 1 + tw_below(choices, 8);
    if (c->limit) (void)tw_set_option(&c->job, "rows", model_decimal(c->limit));
    if (tw_one_in(choices, 2)) c->max_growth = TW_ANY(choices, limits);
    if (c->max_growth) (void)tw_set_option(&c->job, "max-growth", c->max_growth);
    if (tw_one_in(choices, 2)) (void)tw_set_option(&c->job, "json", "");
}

static void read_result(struct comparison *c, test_result *result) {
    const pd_job *job = &c->job.settings.job;
    const char *output = test_output(result);
    workload_read_warnings(c->workload, c->by_samples, result);
    if (job->command == PD_COMMAND_FOLDED) {
        read_folded(c, output);
    } else if (job->command == PD_COMMAND_FLAMEGRAPH) {
        read_page(c->workload, output);
    } else {
        find_rows(c);
        if (c->noise.is_uncertain) return;
        (job->json ? read_json : read_text)(c, output);
        require_rest_is_less(c);
        read_gate(c, result);
    }
}

void model_check_comparison(tw_choices *choices, model_runner *run) {
    static const pd_command commands[] = {PD_COMMAND_DIFF,       PD_COMMAND_DIFF,
                                          PD_COMMAND_DIFF,       PD_COMMAND_FLAMEGRAPH,
                                          PD_COMMAND_FLAMEGRAPH, PD_COMMAND_FOLDED};
    struct comparison *c = MODEL_NEW(struct comparison, 1);
    tw_start_job(&c->job, TW_ANY(choices, commands));
    model_workload *w = c->workload = workload_draw(choices);
    c->by_samples = tw_one_in(choices, 4) && tw_set_option(&c->job, "weight", "samples");
    if (c->job.settings.job.command == PD_COMMAND_DIFF) draw_diff_options(c, choices);
    pd_files files = test_files_provider(&w->files);
    bool may_fail = tw_one_in(choices, 6);
    test_result result =
        run(c->job.settings.job, workload_source(w), may_fail ? choices : NULL, &files);
    if (!may_fail) {
        MODEL_REQUIRE(result.status == PD_COMPLETE, "sound recordings can be compared");
        if (workload_compare(w)) read_result(c, &result);
    }
    test_result_free(&result);
    workload_free(w);
    model_forget();
}
