/* report --sort: a row for each combination of the keys. */
#include <inttypes.h>
#include <stdio.h>

#include "common/file_kinds.h"
#include "profile/breakdown.h"
#include "writers/format/profile_json.h"
#include "writers/format/text.h"
#include "writers/report/forms.h"

enum { TEXT_ROWS = 40, MOST_KEYS = sizeof(((pd_job *)0)->sort), LONGEST_CELL = 200 };

static pd_bytes thread_name(const pd_profile *profile, const pd_breakdown_row *row) {
    return PD_AT(&profile->machine->names.strings, row->sample.thread_name);
}

static void put_json_row(const pd_profile *profile, unsigned keys, pd_json *json,
                         const pd_breakdown_row *row) {
    pd_line line = row->frame.line;
    pd_json_object(json, NULL);
    if (keys & PD_KEY(FUNCTION))
        pd_json_text(json, "function", pd_function_of(profile, line)->name);
    if (keys & (PD_KEY(MODULE) | PD_KEY(FUNCTION)))
        pd_json_module(json, keys & PD_KEY(MODULE) ? &PD_AT(&profile->modules, row->frame.module)
                                                   : pd_module_of_function(profile, line.function));
    if (keys & PD_KEY(THREAD)) pd_json_text(json, "thread", thread_name(profile, row));
    if (keys & PD_KEY(PROCESS)) pd_json_signed(json, "process", row->sample.pid);
    if (keys & PD_KEY(CPU)) pd_json_signed(json, "cpu", row->sample.cpu);
    if (keys & (PD_KEY(FILE) | PD_KEY(LINE))) pd_json_text(json, "file", pd_file_of(profile, line));
    if (keys & PD_KEY(LINE)) pd_json_unsigned(json, "line", line.number);
    pd_json_self_and_total(json, profile, row->self, row->total);
    pd_json_end(json);
}

static pd_bytes number_cell(char buffer[LONGEST_CELL], int32_t number) {
    (void)snprintf(buffer, LONGEST_CELL, "%" PRId32, number);
    return pd_string(number < 0 ? "[unknown]" : buffer);
}

static pd_bytes cell_of(const pd_profile *profile, const pd_breakdown_row *row, uint8_t key,
                        char buffer[LONGEST_CELL]) {
    pd_line line = row->frame.line;
    switch (key) {
    case PD_BY_FUNCTION: return pd_function_of(profile, line)->name;
    case PD_BY_MODULE: return PD_AT(&profile->modules, row->frame.module).short_name;
    case PD_BY_THREAD: return thread_name(profile, row);
    case PD_BY_PROCESS: return number_cell(buffer, row->sample.pid);
    case PD_BY_CPU: return number_cell(buffer, row->sample.cpu);
    default: break;
    }
    if (!line.file) return pd_string("[unknown]");
    if (key == PD_BY_FILE) return pd_file_of(profile, line);
    (void)snprintf(buffer, LONGEST_CELL, "%.*s:%" PRIu32,
                   PD_TEXT(pd_base_name(pd_file_of(profile, line))), line.number);
    return pd_string(buffer);
}

static void put_cell(pd_out *out, pd_bytes text, size_t width, bool is_last) {
    pd_out_padded(out, text, is_last ? 0 : width);
    pd_out_string(out, is_last ? "\n" : "  ");
}

static void put_text(const pd_reporting *r, const pd_breakdown *rows, size_t count) {
    static const char headings[][12] = {"",        "Function", "Module", "Thread",
                                        "Process", "CPU",      "File",   "Line"};
    if (!pd_put_report_title(r)) return;
    char buffer[LONGEST_CELL];
    uint8_t keys[MOST_KEYS];
    size_t widths[MOST_KEYS], columns = 0;
    for (size_t k = 0; k < MOST_KEYS && r->job->sort[k]; k++)
        if (r->job->sort[k] <= PD_BY_LINE) keys[columns++] = r->job->sort[k];
    pd_put_weight_headings(r);
    for (size_t k = 0; k < columns; k++) {
        widths[k] = strlen(headings[keys[k]]);
        for (size_t i = 0; i < count; i++)
            widths[k] = pd_clamp(
                pd_max(widths[k], cell_of(r->profile, &PD_AT(rows, i), keys[k], buffer).size),
                2 * PD_WIDEST_COLUMN);
        put_cell(r->out, pd_string(headings[keys[k]]), widths[k], k + 1 == columns);
    }
    for (size_t i = 0; i < count; i++) {
        const pd_breakdown_row *row = &PD_AT(rows, i);
        pd_put_weight_cells(r, row->self, row->total);
        for (size_t k = 0; k < columns; k++)
            put_cell(r->out, cell_of(r->profile, row, keys[k], buffer), widths[k],
                     k + 1 == columns);
    }
    pd_put_rows_left_out(r, rows->count - count);
}

static int by_weights(const void *a, const void *b, void *context) {
    const pd_breakdown_row *x = a, *y = b;
    return pd_order_by_weights(context, x->self, x->total, y->self, y->total);
}

void pd_report_sorted_rows(const pd_reporting *r, unsigned keys) {
    pd_breakdown rows;
    if (!pd_break_down(r->profile, keys, r->job->inlining == PD_INLINE_ON, &rows) ||
        !PD_SORT(r->out->cx, &rows, by_weights, (void *)r))
        return;
    while (!pd_shows_totals(r) && rows.count && !PD_LAST(&rows).self.samples)
        PD_TRUNCATE(&rows, rows.count - 1);
    size_t count = pd_rows_to_list(r, rows.count, TEXT_ROWS);
    if (!r->job->json) {
        put_text(r, &rows, count);
        return;
    }
    pd_json json = pd_begin_report_json(r);
    pd_json_unsigned(&json, "row_count", rows.count);
    pd_json_array(&json, "rows");
    for (size_t i = 0; i < count; i++) put_json_row(r->profile, keys, &json, &PD_AT(&rows, i));
    pd_json_end(&json);
    pd_end_report_json(&json);
}
