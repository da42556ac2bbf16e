/* report, in text and JSON: by function, by keys, and for one function. */
#include "support/model/readers.h"

enum { USUAL_ROWS = 40, USUAL_ROWS_OF_FUNCTION = 10, HOTTEST_PLACES = 3 };

#define WEIGHTS "self total self_samples total_samples"
#define FUNCTION "name module build_id "

struct report {
    const model_question *question;
    const model_profile *profile;
    const model_json *json; /* NULL for text */
    const char *rest;       /* of the text */
};

/* How a table shows a group, as a row of JSON members or as a squeezed line. */
typedef const char *describer(const struct report *r, const model_group *group);

struct table {
    const char *key, *members; /* in JSON */
    const char *heading;       /* in text */
    describer *describe;
    size_t usual_rows;
};

static const char *weight_of(const struct report *r, model_weight weight) {
    uint64_t part = model_weigh(r->profile, weight);
    return r->json ? model_decimal(part)
                   : model_percent(part, model_weigh(r->profile, r->profile->shown->weight), 2);
}

static bool shows_total(const struct report *r) {
    return r->question->children != PD_CHILDREN_NONE;
}

static bool is_of_waits(const struct report *r) {
    return r->profile->shown && r->profile->shown->is_waiting;
}

/* A column of text that only tables of waits have. */
static const char *for_waits(const struct report *r, const char *text) {
    return is_of_waits(r) ? MODEL_TEXT(text, " ") : "";
}

static bool shows_stacks(const model_question *q) {
    bool sorts_by_frame = false;
    for (size_t i = 0; i < q->sort.count; i++) sorts_by_frame |= q->sort.items[i]->is_of_frame;
    return (!q->sort.count || sorts_by_frame) && q->children != PD_CHILDREN_NONE;
}

static const char *weights_of(const struct report *r, const model_group *group) {
    if (r->json)
        return MODEL_ROW(weight_of(r, group->self), weight_of(r, group->total),
                         model_decimal(group->self.samples), model_decimal(group->total.samples));
    return MODEL_TEXT(
        weight_of(r, group->self), " ", shows_total(r) ? weight_of(r, group->total) : "", " ",
        for_waits(r, model_duration(group->self.period)),
        shows_stacks(r->question) ? for_waits(r, model_duration(group->total.period)) : "",
        model_grouped(group->self.samples), " ");
}

static const char *weight_headings(const struct report *r) {
    return MODEL_TEXT(shows_total(r) ? "Self Total " : "Self ", for_waits(r, "Self time"),
                      shows_total(r) ? for_waits(r, "Total time") : "", "Samples ");
}

/* perf's own sums of waits have no longest. */
static const char *longest_of(const struct report *r, const model_group *group) {
    if (!group->entry->sample->event->measures_spans || r->question->weight)
        return r->json ? "|" : "";
    uint64_t length = group->longest->period, start = group->longest->time - length;
    return r->json ? MODEL_ROW(model_decimal(length), model_decimal(start))
                   : model_format("%s %" PRIu64 ".%06" PRIu64 " ", model_duration(length),
                                  start / 1000000000, start / 1000 % 1000000);
}

static const char *function_of(const struct report *r, const model_frame *frame) {
    const model_module *module = frame->place.module;
    return r->json ? MODEL_ROW(model_spelled(frame->name), module->path, module->build_id)
                   : MODEL_TEXT(model_spelled(frame->name), " (", module->short_name, ")");
}

static size_t take_text_rows(struct report *r, const char **rows, size_t room) {
    size_t count = 0;
    while (*r->rest && *r->rest != '\n' && count < room)
        rows[count++] = model_squeezed(model_take(&r->rest, '\n'));
    return count;
}

/* Returns what follows "hottest at" in each line of text, which is not compared here. */
static const char **read_table(struct report *r, struct table table, model_groups groups) {
    size_t limit = r->question->rows ? r->question->rows : r->json ? SIZE_MAX : table.usual_rows;
    for (size_t i = 0; i < groups.count; i++) {
        const char *row = table.describe(r, &groups.items[i]);
        groups.items[i].row = r->json ? row : model_squeezed(row);
    }
    const model_json *list = r->json ? model_member(r->json, table.key) : NULL;
    size_t count = 0, room = list ? list->count : groups.count + 1;
    const char **rows = MODEL_NEW(const char *, room), **hottest = MODEL_NEW(const char *, room);
    if (list) {
        MODEL_EACH(row, list) rows[count++] = model_members(row, table.members);
    } else if (groups.count) {
        REQUIRE_LINE(&r->rest, "", "a table stands apart");
        model_require_aligned(r->rest);
        const char *heading = model_squeezed(model_take(&r->rest, '\n'));
        if (table.heading) REQUIRE_TEXT(heading, table.heading, "a table has its headings");
        count = take_text_rows(r, rows, room);
    }
    for (size_t i = 0; i < count; i++) {
        char *note = strstr(rows[i], " hottest at ");
        hottest[i] = note ? note + strlen(" hottest at ") : "";
        if (note) *note = 0;
    }
    model_require_rows(groups, rows, count, limit, "a table has the heaviest rows, in order");
    if (!list && groups.count > count) {
        REQUIRE_LINE(&r->rest, "", "a table ends");
        REQUIRE_LINE(&r->rest,
                     MODEL_TEXT(model_grouped(groups.count - count), " more",
                                r->question->rows ? "" : "; list them with --rows"),
                     "a table says how many rows it leaves out");
    }
    return hottest;
}

/* With --no-children, rows need samples of their own. */
static model_groups rows_by(const struct report *r, model_classifier *classify, const void *context,
                            const char *count_key) {
    model_groups all = model_group_by(r->profile, classify, context), kept = {all.items, 0};
    for (size_t i = 0; i < all.count; i++)
        if (shows_total(r) || all.items[i].self.samples) kept.items[kept.count++] = all.items[i];
    model_rank(r->profile, kept, r->question->children == PD_CHILDREN_FIRST);
    if (r->json)
        REQUIRE_NUMBER(model_number(model_member(r->json, count_key)), kept.count,
                       "report counts its rows");
    return kept;
}

static const char *describe_keys(const struct report *r, const model_group *group) {
    const char *row = MODEL_TEXT(weights_of(r, group), r->json ? "|" : "", longest_of(r, group));
    model_keys keys = r->json ? model_keys_in_json(&r->question->sort) : r->question->sort;
    for (size_t i = 0; i < keys.count; i++) {
        const model_key *key = keys.items[i];
        row = r->json
                  ? MODEL_ROW(row, model_spelled(key->value_of(group->entry, group->frame).plain))
                  : MODEL_TEXT(row, model_text_of(key, group->entry, group->frame), " ");
        if (r->json && key == model_key_named("module"))
            row = MODEL_ROW(row, group->frame->place.module->build_id);
    }
    return row;
}

static void read_sorted_rows(struct report *r) {
    const char *members = WEIGHTS " max max_at";
    model_keys keys = model_keys_in_json(&r->question->sort);
    for (size_t i = 0; i < keys.count; i++)
        members = MODEL_TEXT(members, " ", model_name_of(keys.items[i]),
                             keys.items[i] == model_key_named("module") ? " build_id" : "");
    (void)read_table(r, (struct table){"rows", members, NULL, describe_keys, USUAL_ROWS},
                     rows_by(r, model_by_keys, &r->question->sort, "row_count"));
}

static bool is_same_function(const model_frame *a, const model_frame *b) {
    return a->function == b->function && a->place.module == b->place.module;
}

static bool has_address(const model_frame *frame) {
    return frame->place.position || frame->place.module->program != &model_unknown;
}

static const char *by_innermost_position(const model_entry *entry, const model_frame *frame,
                                         const void *function) {
    return frame == entry->frames && !frame->function && has_address(frame) &&
                   is_same_function(frame, function)
               ? model_hex(frame->place.position)
               : NULL;
}

/* `list` is that of JSON, and `text` such as "0x10, 0x2f". */
static void read_hottest(const struct report *r, const model_frame *function,
                         const model_json *list, const char *text) {
    model_groups places = model_group_by(r->profile, by_innermost_position, function);
    model_rank(r->profile, places, false);
    for (size_t i = 0; i < places.count; i++) {
        model_group *place = &places.items[i];
        place->row = list ? MODEL_ROW(place->identity, model_decimal(place->self.samples),
                                      model_decimal(place->self.period))
                          : place->identity;
    }
    const char *rows[HOTTEST_PLACES + 1];
    size_t count = 0;
    for (; count < TW_COUNT(rows) && (list ? count < list->count : *text != 0); count++)
        rows[count] = list ? model_members(model_item(list, count), "offset samples period")
                           : model_squeezed(model_take(&text, ','));
    model_require_rows(places, rows, count, HOTTEST_PLACES,
                       "nameless code shows its hottest offsets");
}

static const char *describe_function(const struct report *r, const model_group *group) {
    return r->json ? MODEL_ROW(function_of(r, group->frame), weights_of(r, group))
                   : MODEL_TEXT(weights_of(r, group), group->frame->place.module->short_name, " ",
                                model_spelled(group->frame->name));
}

static bool has_twin(model_groups groups, const model_group *group) {
    size_t count = 0;
    for (size_t i = 0; i < groups.count; i++) count += model_equal(groups.items[i].row, group->row);
    return count > 1;
}

static void read_functions(struct report *r) {
    model_groups groups = rows_by(r, model_by_function, NULL, "function_count");
    const char **hottest =
        read_table(r,
                   (struct table){"functions", FUNCTION WEIGHTS,
                                  MODEL_TEXT(weight_headings(r), "Module Function"),
                                  describe_function, USUAL_ROWS},
                   groups);
    const model_json *row = r->json ? model_member(r->json, "functions")->first : NULL;
    size_t limit = r->question->rows ? r->question->rows : r->json ? SIZE_MAX : USUAL_ROWS;
    for (size_t i = 0; i < tw_least(limit, groups.count); i++, row = row ? row->next : NULL)
        if (groups.items[i].frame->function || !has_twin(groups, &groups.items[i]))
            read_hottest(r, groups.items[i].frame, row ? model_member(row, "hottest") : NULL,
                         hottest[i]);
}

/* A whole name goes before its last components, and those before any part. */
static int match_of(const model_frame *frame, const char *wanted) {
    const char *name = frame->name,
               *mangled = frame->function ? frame->function->mangled_name : NULL;
    if (model_equal(name, wanted) || (mangled && model_equal(mangled, wanted))) return 3;
    if (!strstr(name, wanted)) return 0;
    const char *end = name + strlen(name) - strlen(wanted);
    return model_equal(end, wanted) && strchr(":.", end[-1]) ? 2 : 1;
}

/* Returns the functions that --function may mean: none, or several if they weigh the same. For
 * none, `problem` is a row of the code and the start of the message. */
static model_groups functions_named(const struct report *r, const char **problem) {
    const char *wanted = r->question->function, *mark = strrchr(wanted, '#');
    size_t ordinal = mark && mark > wanted ? strtoul(mark + 1, NULL, 10) : 0;
    if (ordinal) wanted = model_copy(wanted, (size_t)(mark - wanted));
    model_groups all = model_group_by(r->profile, model_by_function, NULL), best = {all.items, 0};
    for (int match = 3; match && !best.count; match--)
        for (size_t i = 0; i < all.count; i++)
            if (match_of(all.items[i].frame, wanted) == match)
                best.items[best.count++] = all.items[i];
    *problem = best.count > 1 && !ordinal
                   ? MODEL_TEXT("several-functions|", model_decimal(best.count), " functions match")
                   : "no-such-function|no stack has a function";
    if (ordinal ? ordinal > best.count : best.count != 1) return (model_groups){0};
    model_rank(r->profile, best, false);
    const model_group chosen = best.items[ordinal ? ordinal - 1 : 0];
    model_groups tied = {best.items, 0};
    for (size_t i = 0; i < best.count; i++)
        if (!memcmp(best.items[i].rank, chosen.rank, sizeof chosen.rank))
            tied.items[tied.count++] = best.items[i];
    return tied;
}

static const char *by_caller(const model_entry *entry, const model_frame *frame,
                             const void *function) {
    return frame > entry->frames && is_same_function(frame - 1, function)
               ? model_by_function(entry, frame, NULL)
               : NULL;
}

static const char *by_callee(const model_entry *entry, const model_frame *frame,
                             const void *function) {
    return frame + 1 < entry->frames + entry->depth && is_same_function(frame + 1, function)
               ? model_by_function(entry, frame, NULL)
               : NULL;
}

static const char *by_place(const model_entry *entry, const model_frame *frame,
                            const void *function) {
    (void)entry;
    if (!is_same_function(frame, function)) return NULL;
    return frame->line ? MODEL_TEXT(frame->file, ":", model_decimal(frame->line))
                       : model_hex(frame->place.position);
}

static const char *describe_call(const struct report *r, const model_group *group) {
    const char *total = weight_of(r, group->total), *function = function_of(r, group->frame);
    return r->json ? MODEL_ROW(function, total, model_decimal(group->total.samples))
                   : MODEL_TEXT(total, " ", for_waits(r, model_duration(group->total.period)),
                                function);
}

static const char *describe_place(const struct report *r, const model_group *group) {
    const model_frame *frame = group->frame;
    if (r->json)
        return MODEL_ROW(frame->file, frame->line ? model_decimal(frame->line) : "",
                         frame->line ? "" : group->identity, weights_of(r, group));
    const char *row = MODEL_TEXT(weight_of(r, group->self), " ", weight_of(r, group->total), " ",
                                 for_waits(r, model_duration(group->total.period)),
                                 has_address(frame) ? group->identity : "no address");
    return frame->line || !frame->function || !has_address(frame)
               ? row
               : MODEL_TEXT(row, " (+", model_hex(frame->place.position - frame->start), ")");
}

static void read_calls(struct report *r, const char *key, const char *heading, model_groups calls) {
    for (size_t i = 0; i < calls.count; i++) calls.items[i].self = (model_weight){0};
    model_rank(r->profile, calls, true);
    (void)read_table(r,
                     (struct table){key, FUNCTION "total total_samples",
                                    MODEL_TEXT("Total ", for_waits(r, "Total time"), heading),
                                    describe_call, USUAL_ROWS_OF_FUNCTION},
                     calls);
}

static void read_one_function(struct report *r, model_groups tied) {
    for (size_t i = 0; i < tied.count; i++) {
        model_group *group = &tied.items[i];
        group->row =
            r->json
                ? describe_function(r, group)
                : model_squeezed(MODEL_TEXT(weights_of(r, group), function_of(r, group->frame)));
    }
    if (!r->json) {
        REQUIRE_LINE(&r->rest, "", "a table stands apart");
        REQUIRE_LINE(&r->rest, MODEL_TEXT(weight_headings(r), "Function"), "a table has headings");
    }
    const char *row = r->json ? model_members(r->json, FUNCTION WEIGHTS)
                              : model_squeezed(model_take(&r->rest, '\n'));
    model_require_rows(tied, &row, 1, 1, "--function shows the function that it names");
    if (has_twin(tied, tied.items)) {
        r->rest = "";
        return;
    }
    const model_frame *function = tied.items->frame;
    read_calls(r, "callers", "Callers", model_group_by(r->profile, by_caller, function));
    read_calls(r, "callees", "Callees", model_group_by(r->profile, by_callee, function));
    model_groups places = model_group_by(r->profile, by_place, function);
    model_rank(r->profile, places, false);
    (void)read_table(
        r,
        (struct table){"lines", "file line offset " WEIGHTS,
                       MODEL_TEXT("Self Total ", for_waits(r, "Total time"),
                                  function->line ? "Hottest lines" : "Hottest offsets"),
                       describe_place, USUAL_ROWS_OF_FUNCTION},
        places);
}

static void read_head(struct report *r) {
    const model_profile_event *event = r->profile->shown;
    const char *unit = model_weight_name(r->question);
    bool lacks_stacks = shows_stacks(r->question) && model_lacks_stacks(r->profile);
    if (r->json) {
        model_weight whole = event ? event->weight : (model_weight){0};
        REQUIRE_TEXT(model_members(r->json, "schema status event weight samples period"),
                     MODEL_ROW("1|complete", event ? model_spelled(event->name) : "", unit,
                               model_decimal(whole.samples), model_decimal(whole.period)),
                     "report has its event's weight");
        MODEL_REQUIRE(model_member(r->json, "no_stacks")->is_string == lacks_stacks,
                      "report says so if there are no stacks");
        return;
    }
    if (!event) {
        REQUIRE_LINE(&r->rest, "No samples.", "report says so if there are no samples");
        return;
    }
    const char *whole = is_of_waits(r) ? MODEL_TEXT(model_duration(event->weight.period), " in all")
                                       : MODEL_TEXT(model_period_name(r->question), " ",
                                                    model_grouped(event->weight.period));
    if (is_of_waits(r) && !r->question->weighs_by_samples) unit = "time";
    REQUIRE_LINE(&r->rest,
                 MODEL_TEXT(model_spelled(event->name), ": ", model_grouped(event->weight.samples),
                            event->weight.samples == 1 ? " sample, " : " samples, ", whole,
                            "; shares are by ", unit),
                 "report has its event's weight");
    if (model_narrows(r->question))
        REQUIRE_TEXT(model_take(&r->rest, '\n'),
                     "The shares are of the samples that the filters chose.",
                     "report says that it is filtered");
    if (lacks_stacks)
        MODEL_REQUIRE(strstr(model_take(&r->rest, '\n'), "no stacks"),
                      "report says so if there are no stacks");
}

void model_read_report(const model_case *c) {
    struct report r = {c->question, c->profile, .rest = c->output};
    const char *problem = "";
    model_groups named = *c->question->function ? functions_named(&r, &problem) : (model_groups){0};
    if (*c->question->function && !named.count) {
        const pd_problem *found = test_problem(c->result, model_take(&problem, '|'));
        MODEL_REQUIRE(c->result->status == PD_INVALID && found &&
                          !strncmp(found->message, problem, strlen(problem)),
                      "--function must mean one function");
        return;
    }
    MODEL_REQUIRE(c->result->status == PD_COMPLETE, "--function finds its function");
    if (c->question->json) r.json = model_take_json(&r.rest);
    read_head(&r);
    if (named.count)
        read_one_function(&r, named);
    else if (c->question->sort.count)
        read_sorted_rows(&r);
    else
        read_functions(&r);
    REQUIRE_TEXT(r.rest, "", "report says nothing else");
}
