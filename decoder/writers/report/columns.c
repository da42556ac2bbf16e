#include "writers/report/columns.h"

#include <inttypes.h>

#include "writers/format/keys.h"
#include "writers/format/profile_json.h"

enum { SELF, TOTAL };
enum { WIDEST_KEY = 64 };

static const pd_profile *profile_of(const pd_cell *cell) {
    return ((const pd_query *)cell->context)->profile;
}

static const pd_group *group_of(const pd_cell *cell) {
    return cell->row;
}

static void share_text(pd_cell *cell) {
    const pd_profile *profile = profile_of(cell);
    pd_weight weight = cell->argument == SELF ? group_of(cell)->self : group_of(cell)->total;
    pd_cell_format(
        cell, "%.2f%%",
        pd_share(pd_weigh(profile, weight), pd_weigh(profile, pd_whole_weight(profile))));
}

static void samples_text(pd_cell *cell) {
    pd_cell_format(cell, "%s", pd_group_digits(group_of(cell)->self.samples).text);
}

static void weights_json(pd_json *json, const pd_cell *cell) {
    const pd_group *group = group_of(cell);
    bool has_self = cell->argument == SELF;
    if (has_self) pd_json_unsigned(json, "self", pd_weigh(profile_of(cell), group->self));
    pd_json_unsigned(json, "total", pd_weigh(profile_of(cell), group->total));
    if (has_self) pd_json_unsigned(json, "self_samples", group->self.samples);
    pd_json_unsigned(json, "total_samples", group->total.samples);
}

const pd_column pd_self_column = {"Self", share_text, .argument = SELF, .width = 7},
                pd_total_column = {"Total", share_text, .argument = TOTAL, .width = 7},
                pd_samples_column = {"Samples", samples_text, .width = 10},
                pd_total_members = {.json = weights_json, .argument = TOTAL},
                pd_weight_members = {.json = weights_json, .argument = SELF};

static void time_text(pd_cell *cell) {
    pd_weight weight = cell->argument == SELF ? group_of(cell)->self : group_of(cell)->total;
    pd_cell_format(cell, "%s", pd_format_duration(weight.period).text);
}

const pd_column pd_self_time_column = {"Self time", time_text, .argument = SELF, .width = 10},
                pd_total_time_column = {"Total time", time_text, .argument = TOTAL, .width = 10};

static void longest_text(pd_cell *cell) {
    pd_cell_format(cell, "%s", pd_format_duration(group_of(cell)->longest.length).text);
}

static void longest_start_text(pd_cell *cell) {
    pd_cell_format(cell, "%s", pd_format_time(group_of(cell)->longest.start).text);
}

static void longest_json(pd_json *json, const pd_cell *cell) {
    pd_json_unsigned(json, "max", group_of(cell)->longest.length);
    pd_json_unsigned(json, "max_at", group_of(cell)->longest.start);
}

void pd_add_longest_columns(pd_result_table *table) {
    pd_add_column(table, (pd_column){"Longest", longest_text, longest_json, .width = 8});
    pd_add_column(table, (pd_column){"Began at", longest_start_text, .width = 15});
}

static const pd_function *function_of(const pd_cell *cell) {
    return pd_function_of(profile_of(cell), group_of(cell)->line);
}

static const pd_module *module_of(const pd_cell *cell) {
    return pd_module_of_function(profile_of(cell), group_of(cell)->line.function);
}

static void function_text(pd_cell *cell) {
    pd_cell_add(cell, function_of(cell)->name);
    pd_cell_format(cell, "  (");
    pd_cell_add(cell, module_of(cell)->short_name);
    pd_cell_format(cell, ")");
}

static void function_json(pd_json *json, const pd_cell *cell) {
    pd_json_text(json, "name", function_of(cell)->name);
    pd_json_module(json, module_of(cell));
}

const pd_column pd_function_column = {"Function", function_text, .json = function_json};

static uint64_t position_of(const pd_cell *cell) {
    return PD_AT(&profile_of(cell)->locations, group_of(cell)->location).position;
}

bool pd_has_address(const pd_profile *profile, const pd_group *place) {
    const pd_location *location = &PD_AT(&profile->locations, place->location);
    return location->module != PD_UNKNOWN_MODULE || location->position;
}

static void place_text(pd_cell *cell) {
    pd_line line = group_of(cell)->line;
    const pd_function *function = function_of(cell);
    if (line.number) {
        pd_cell_add(cell, pd_file_of(profile_of(cell), line));
        pd_cell_format(cell, ":%" PRIu32, line.number);
        return;
    }
    if (!pd_has_address(profile_of(cell), group_of(cell))) {
        pd_cell_format(cell, "no address");
        return;
    }
    pd_cell_format(cell, "0x%" PRIx64, position_of(cell));
    if (function->named && !function->is_only_inlined && position_of(cell) >= function->start)
        pd_cell_format(cell, "  (+0x%" PRIx64 ")", position_of(cell) - function->start);
}

static void place_json(pd_json *json, const pd_cell *cell) {
    pd_line line = group_of(cell)->line;
    if (line.number) {
        pd_json_text(json, "file", pd_file_of(profile_of(cell), line));
        pd_json_unsigned(json, "line", line.number);
    } else {
        pd_json_hex(json, "offset", position_of(cell));
    }
}

const pd_column pd_place_column = {"Place", place_text, .json = place_json};

static void key_text(pd_cell *cell) {
    uint8_t key = (uint8_t)cell->argument;
    pd_add_key_text(&cell->text, profile_of(cell), key,
                    pd_key_of_group(cell->context, group_of(cell), key));
}

static void key_json(pd_json *json, const pd_cell *cell) {
    uint8_t key = (uint8_t)cell->argument;
    pd_json_key(json, profile_of(cell), key, pd_key_of_group(cell->context, group_of(cell), key));
}

pd_column pd_key_column(uint8_t key, size_t widest) {
    return (pd_column){pd_keys[key].heading, key_text, .argument = key, .widest = widest};
}

void pd_add_key_columns(pd_result_table *table, const pd_key_list *keys) {
    const pd_query *query = table->context;
    pd_key_list in_json = *keys;
    for (size_t i = 0; i < keys->count; i++) {
        uint8_t key = PD_AT(keys, i);
        pd_column column = pd_key_column(key, WIDEST_KEY);
        if (!column.heading)
            column.heading = (const char *)pd_key_name(&query->profile->field_keys, key).data;
        pd_add_column(table, column);
        if (pd_keys[key].comes_with && pd_key_named(pd_string(pd_keys[key].comes_with), &key))
            pd_key_list_add(&in_json, key);
    }
    for (unsigned key = 0; key < PD_KEY_ROWS; key++)
        if (pd_key_list_has(&in_json, (uint8_t)key))
            pd_add_column(table, (pd_column){.json = key_json, .argument = key});
}
