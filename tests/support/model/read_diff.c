/* diff, as docs/comparing.md describes it. The weights are known exactly. The scale and the trends
 * are statistics, so they are held to the manual's bounds, and to the truth where a story has one.
 * read_comparison.c has their exact values, for workloads. */
#include "support/model/readers.h"
#include "support/model/statistics.h"

enum { BEFORE, AFTER };

struct change {
    const char *name; /* its keys, as the output has them */
    model_weight self[2], total[2];
    bool is_listed;
};

struct diff {
    const model_question *question;
    const model_profile *sides[2];
    model_keys keys;
    bool by_total;
    double scale;
    struct change *changes;
    size_t count;
    model_groups modules[2]; /* of each side, by symbols_of */
};

const char *model_with_one_jit(const char *text) {
    char *copy = model_allocate(strlen(text) + 1, 1), *end = copy;
    while (*text) {
        bool is_map = *text == 'p' && !strncmp(text, "perf-", 5);
        bool is_dump = *text == 'j' && !strncmp(text, "jit-", 4);
        if (is_map || is_dump) text = strchr(text, '.') + strlen(is_map ? ".map" : ".dump");
        *end++ = (char)(is_map || is_dump ? '*' : *text++);
    }
    return copy;
}

static const char *symbols_of(const model_entry *entry, const model_frame *frame,
                              const void *unused) {
    (void)entry, (void)unused;
    const model_module *module = frame->place.module;
    return MODEL_ROW(model_with_one_jit(module->short_name), frame->function       ? "named"
                                                             : module->has_symbols ? "nameless"
                                                                                   : "missing");
}

static bool side_has(const struct diff *d, size_t side, const model_module *module,
                     const char *what) {
    const char *wanted = MODEL_ROW(model_with_one_jit(module->short_name), what);
    for (size_t i = 0; i < d->modules[side].count; i++)
        if (model_equal(d->modules[side].items[i].identity, wanted)) return true;
    return false;
}

/* A module has names on neither side if one side lacks its symbols. */
static model_frame as_compared(const struct diff *d, const model_frame *frame) {
    const model_module *module = frame->place.module;
    for (size_t side = 0; side < 2 && frame->function && !frame->is_truncation; side++)
        if (side_has(d, side, module, "missing") && !side_has(d, side, module, "named"))
            return (model_frame){frame->place, .name = module->label, .file = ""};
    return *frame;
}

/* Functions and modules are matched by their names. */
static const char *by_names(const model_entry *entry, const model_frame *frame, const void *diff) {
    const struct diff *d = diff;
    const char *values[2 * MODEL_MOST_KEYS];
    model_frame shown = as_compared(d, frame);
    model_keys keys = model_keys_in_json(&d->keys);
    for (size_t i = 0; i < keys.count; i++)
        values[i] = model_spelled(keys.items[i]->value_of(entry, &shown).plain);
    return model_with_one_jit(model_join("|", values, keys.count));
}

static const char *name_in_text(const struct diff *d, const model_group *group) {
    const char *text = "";
    model_frame shown = as_compared(d, group->frame);
    if (!d->question->sort.count) text = group->frame->place.module->short_name;
    for (size_t i = 0; i < d->keys.count; i++)
        text = MODEL_TEXT(text, " ", model_text_of(d->keys.items[i], group->entry, &shown));
    return model_with_one_jit(model_squeezed(text));
}

static void find_changes(struct diff *d) {
    for (size_t side = 0; side < 2; side++)
        d->modules[side] = model_group_by(d->sides[side], symbols_of, NULL);
    model_groups groups[] = {model_group_by(d->sides[BEFORE], by_names, d),
                             model_group_by(d->sides[AFTER], by_names, d)};
    size_t most = groups[BEFORE].count + groups[AFTER].count;
    const char **identities = MODEL_NEW(const char *, most);
    d->changes = MODEL_NEW(struct change, most);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < groups[side].count; i++) {
            const model_group *group = &groups[side].items[i];
            size_t index = 0;
            while (index < d->count && !model_equal(identities[index], group->identity)) index++;
            d->count += index == d->count;
            identities[index] = group->identity;
            d->changes[index].name = d->question->json ? group->identity : name_in_text(d, group);
            d->changes[index].self[side] = group->self;
            d->changes[index].total[side] = group->total;
        }
    size_t kept = 0;
    for (const struct change *c = d->changes; c < d->changes + d->count; c++)
        if (d->by_total || c->self[BEFORE].samples || c->self[AFTER].samples)
            d->changes[kept++] = *c;
    d->count = kept;
}

static uint64_t whole_of(const struct diff *d, size_t side) {
    return model_weigh(d->sides[side], d->sides[side]->shown->weight);
}

static uint64_t compared(const struct diff *d, const struct change *change, size_t side) {
    return model_weigh(d->sides[side], d->by_total ? change->total[side] : change->self[side]);
}

static double share_of(const struct diff *d, const struct change *change, size_t side) {
    uint64_t whole = whole_of(d, side);
    return whole ? 100.0 * (double)model_weigh(d->sides[side], change->self[side]) / (double)whole
                 : 0;
}

static bool has_known_trends(const struct diff *d) {
    return d->sides[AFTER]->story->steady.scale && !d->question->sort.count &&
           !d->question->weight && !model_narrows(d->question);
}

/* A change must be over a factor of 1.15 after the scale, of which text gives two decimals. */
static void check_trend(const struct diff *d, const struct change *change, const char *trend) {
    double before = (double)compared(d, change, BEFORE), after = (double)compared(d, change, AFTER);
    double slack = d->question->json ? 0 : 0.005;
    if (model_equal(trend, "grew"))
        MODEL_REQUIRE(after > before * (d->scale - slack) * 1.149, "what grew is larger");
    else if (model_equal(trend, "shrank"))
        MODEL_REQUIRE(after * 1.149 < before * (d->scale + slack), "what shrank is smaller");
    else
        REQUIRE_TEXT(trend, "same", "a row has a trend");
    if (!has_known_trends(d)) return;
    double expected = before * d->sides[AFTER]->story->steady.scale;
    REQUIRE_TEXT(trend,
                 after > expected   ? "grew"
                 : after < expected ? "shrank"
                                    : "same",
                 "diff finds the function that changed, and no other");
}

/* `*place` is 0 among the rows that grew, 1 among those that shrank, and then 2. */
static void check_order(const char *trend, int *place) {
    int now = model_equal(trend, "grew") ? 0 : model_equal(trend, "shrank") ? 1 : 2;
    MODEL_REQUIRE(now >= *place, "what grew comes first, and then what shrank");
    *place = now;
}

static void read_row_json(const struct diff *d, const model_json *row, const char *members) {
    const char *name = model_with_one_jit(model_members(row, members));
    struct change *change = d->changes;
    while (change < d->changes + d->count &&
           (change->is_listed || !model_equal(change->name, name)))
        change++;
    REQUIRE_TEXT(name, change < d->changes + d->count ? change->name : "", "a row is listed once");
    change->is_listed = true;
    const model_profile *any = d->sides[BEFORE];
    REQUIRE_TEXT(
        MODEL_ROW(name, model_members(row, "before_self after_self before_total after_total "
                                           "before_samples after_samples")),
        MODEL_ROW(name, model_decimal(model_weigh(any, change->self[BEFORE])),
                  model_decimal(model_weigh(any, change->self[AFTER])),
                  model_decimal(model_weigh(any, change->total[BEFORE])),
                  model_decimal(model_weigh(any, change->total[AFTER])),
                  model_decimal(change->self[BEFORE].samples),
                  model_decimal(change->self[AFTER].samples)),
        "a row has its weights in both recordings");
    double earlier = share_of(d, change, BEFORE), later = share_of(d, change, AFTER);
    model_require_near(model_member(row, "before"), earlier, "a row has its earlier share");
    model_require_near(model_member(row, "after"), later, "a row has its later share");
    model_require_near(model_member(row, "change"), later - earlier,
                       "a row has its change in share");
    double before = (double)compared(d, change, BEFORE) * d->scale;
    if (before > 0)
        model_require_near(model_member(row, "growth"),
                           100 * ((double)compared(d, change, AFTER) / before - 1),
                           "growth is what goes beyond the scale");
    check_trend(d, change, model_member(row, "trend")->text);
    if (model_distance(earlier, later) < 1e-9 ||
        (has_known_trends(d) && model_distance(earlier, later) > 20))
        REQUIRE_TEXT(model_member(row, "noise")->text,
                     model_distance(earlier, later) < 1 ? "true" : "false",
                     "noise explains no change in share, but not a large one");
}

static void check_scale(const struct diff *d) {
    const model_story *after = d->sides[AFTER]->story;
    double truth = after == d->sides[BEFORE]->story ? 1
                   : has_known_trends(d)            ? after->steady.scale
                                                    : 0;
    MODEL_REQUIRE(!truth || model_distance(d->scale, truth) < 0.01,
                  "the scale is that of what did not change");
}

static void check_gate(const struct diff *d, const model_case *c) {
    const char *limit = d->question->max_growth;
    bool has_regressed = test_problem(c->result, "regressed");
    double growth = 100 * ((double)whole_of(d, AFTER) / (double)whole_of(d, BEFORE) - 1);
    for (const struct change *change = d->changes; change < d->changes + d->count; change++) {
        double before = (double)compared(d, change, BEFORE) * d->scale;
        double own = 100 * ((double)compared(d, change, AFTER) / before - 1);
        if (!(own <= growth)) growth = own;
    }
    double allowed = strtod(limit, NULL);
    if (!*limit || (d->question->json && growth <= allowed))
        MODEL_REQUIRE(!has_regressed, "the gate lets pass what grew by no more than its limit");
    else if (has_known_trends(d) && growth > 90 && allowed <= 50)
        MODEL_REQUIRE(has_regressed, "the gate stops what grew beyond its limit");
}

static void read_json(struct diff *d, const model_case *c) {
    const char *rest = c->output;
    const model_json *json = model_take_json(&rest);
    for (size_t side = 0; side < 2; side++) {
        const model_profile *profile = d->sides[side];
        REQUIRE_TEXT(
            model_members(model_member(json, side ? "after" : "before"),
                          "event samples period duration_ns"),
            MODEL_ROW(model_spelled(profile->shown->name),
                      model_decimal(profile->shown->weight.samples),
                      model_decimal(profile->shown->weight.period),
                      model_decimal(profile->story->last_time - profile->story->first_time)),
            "diff has each recording's totals");
    }
    if (whole_of(d, BEFORE))
        model_require_near(model_member(json, "ratio"),
                           (double)whole_of(d, AFTER) / (double)whole_of(d, BEFORE),
                           "diff has their ratio");
    REQUIRE_TEXT(model_members(json, "weight compared regressed"),
                 MODEL_ROW(model_weight_name(d->question), d->by_total ? "total" : "self",
                           !*d->question->max_growth              ? ""
                           : test_problem(c->result, "regressed") ? "true"
                                                                  : "false"),
                 "diff says what it compares");
    d->scale = strtod(model_member(json, "scale")->text, NULL);

    bool has_keys = d->question->sort.count;
    const char *members = has_keys ? "" : " name module";
    model_keys keys = model_keys_in_json(&d->question->sort);
    for (size_t i = 0; i < keys.count; i++)
        members = MODEL_TEXT(members, " ", model_name_of(keys.items[i]));
    const model_json *rows = model_member(json, has_keys ? "rows" : "functions");
    int place = 0;
    MODEL_EACH(row, rows) {
        read_row_json(d, row, members + 1);
        check_order(model_member(row, "trend")->text, &place);
    }
    REQUIRE_NUMBER(model_number(model_member(json, has_keys ? "row_count" : "function_count")),
                   d->count, "diff counts its rows");
    REQUIRE_NUMBER(rows->count,
                   tw_least(d->question->rows ? d->question->rows : d->count, d->count),
                   "diff lists its rows");
}

static const char *weight_text(const struct diff *d, size_t side, uint64_t weight) {
    bool is_time = d->sides[side]->shown->counts_time && !d->question->weighs_by_samples;
    return is_time ? model_duration(weight) : model_grouped(weight);
}

/* "BEFORE SHARE AFTER SHARE CHANGE TREND NAME". Returns the trend. */
static const char *read_row_text(const struct diff *d, const char *line) {
    for (struct change *change = d->changes; change < d->changes + d->count; change++) {
        const char *start = "";
        for (size_t side = 0; side < 2; side++)
            start = MODEL_TEXT(start, weight_text(d, side, compared(d, change, side)), " ",
                               model_percent(compared(d, change, side), whole_of(d, side), 2), " ");
        if (change->is_listed || strncmp(line, start, strlen(start)) != 0) continue;
        const char *rest = line + strlen(start), *growth = model_take(&rest, ' ');
        const char *trend = model_take(&rest, ' ');
        if (!model_equal(model_with_one_jit(rest), change->name)) continue;
        change->is_listed = true;
        if (!compared(d, change, BEFORE) && compared(d, change, AFTER))
            REQUIRE_TEXT(growth, "new", "a row that had no weight is new");
        check_trend(d, change, trend);
        return trend;
    }
    REQUIRE_TEXT(line, "", "a row has its weights and shares in both recordings");
    return "";
}

static void read_text(struct diff *d, const model_case *c) {
    const char *rest = strstr(c->output, "\nBefore "), *scale = strstr(c->output, "\nThe scale ");
    MODEL_REQUIRE(rest++ && scale, "diff opens with the totals and the scale");
    for (size_t side = 0; side < 2; side++) {
        const model_profile *profile = d->sides[side];
        REQUIRE_LINE(
            &rest,
            MODEL_TEXT(side ? "After " : "Before ", weight_text(d, side, whole_of(d, side)), " ",
                       model_grouped(profile->shown->weight.samples), " ",
                       model_duration(profile->story->last_time - profile->story->first_time)),
            "diff has each recording's totals");
    }
    d->scale = strstr(scale, "cannot be told") ? 1 : strtod(strpbrk(scale, "0123456789"), NULL);
    rest = strstr(scale, "Trend ");
    size_t listed = 0;
    if (rest) (void)model_take(&rest, '\n');
    for (int place = 0; rest && *rest && *rest != '\n'; listed++)
        check_order(read_row_text(d, model_squeezed(model_take(&rest, '\n'))), &place);
    if (d->question->rows)
        REQUIRE_NUMBER(listed, tw_least(d->question->rows, d->count), "diff lists its rows");
    else if (has_known_trends(d))
        REQUIRE_NUMBER(listed, d->sides[AFTER]->story->steady.has_change,
                       "diff lists what changed");
    MODEL_REQUIRE(
        listed == d->count ||
            strstr(c->output, MODEL_TEXT("\n", model_grouped(d->count - listed), " more")),
        "diff says how many rows it leaves out");
}

void model_read_diff(const model_case *c) {
    const model_question *q = c->question;
    struct diff d = {q, {c->before, c->profile}, .keys = q->sort};
    if (!q->sort.count) d.keys = (model_keys){{model_key_named("function")}, 1};
    d.by_total = q->children == PD_CHILDREN_FIRST ||
                 (q->children == PD_CHILDREN_DEFAULT && c->before->shown->is_waiting);
    find_changes(&d);
    (q->json ? read_json : read_text)(&d, c);
    check_scale(&d);
    check_gate(&d, c);
}
