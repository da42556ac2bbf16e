#include "writers/format/table.h"

#include <stdarg.h>
#include <stdio.h>

#include "writers/format/text.h"

#define HEADINGS SIZE_MAX /* in place of a row's index */

void pd_cell_add(pd_cell *cell, pd_bytes text) {
    PD_IGNORE(pd_buffer_add(cell->cx, &cell->text, text));
}

void pd_cell_format(pd_cell *cell, const char *format, ...) {
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pd_cell_add(cell, pd_string(text));
}

static const void *row_at(const pd_result_table *table, size_t index) {
    return (const uint8_t *)table->rows + index * table->row_size;
}

/* It lasts until the cell is used again. */
static pd_bytes text_of(const pd_result_table *table, const pd_column *column, size_t row,
                        pd_cell *cell) {
    if (row == HEADINGS) return pd_string(column->heading);
    PD_CLEAR(&cell->text);
    cell->row = row_at(table, row);
    cell->argument = column->argument;
    column->text(cell);
    return pd_buffer_bytes(&cell->text);
}

static void put_line(pd_out *out, const pd_result_table *table, const size_t *widths, size_t row,
                     pd_cell *cell) {
    size_t end = table->column_count;
    while (!table->columns[end - 1].text) end--;
    for (size_t i = 0; i < end; i++) {
        const pd_column *column = &table->columns[i];
        if (!column->text) continue;
        pd_bytes text = text_of(table, column, row, cell);
        out->failed |= out->cx->stopped; /* the text is incomplete, so nothing more is written */
        pd_out_repeat(out, ' ', column->width - pd_clamp(text.size, column->width));
        pd_out_padded(out, text, i + 1 < end ? widths[i] : 0);
        pd_out_string(out, i + 1 < end ? "  " : "\n");
    }
}

void pd_table_text(pd_out *out, const pd_result_table *table) {
    pd_cell cell = {table->context, .cx = out->cx};
    size_t widths[PD_MAX_COLUMNS] = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        const pd_column *column = &table->columns[i];
        if (!column->widest) continue;
        widths[i] = strlen(column->heading);
        for (size_t row = 0; row < table->row_count; row++)
            widths[i] = pd_clamp(pd_max(widths[i], text_of(table, column, row, &cell).size),
                                 column->widest);
    }
    put_line(out, table, widths, HEADINGS, &cell);
    for (size_t row = 0; row < table->row_count; row++) put_line(out, table, widths, row, &cell);
    PD_VECTOR_RELEASE(out->cx, &cell.text);
}

void pd_table_row_json(pd_json *json, const pd_result_table *table, size_t row) {
    for (size_t i = 0; i < table->column_count; i++) {
        const pd_column *column = &table->columns[i];
        pd_cell cell = {table->context, row_at(table, row), .argument = column->argument};
        if (column->json) column->json(json, &cell);
    }
}

void pd_table_json(pd_json *json, const char *key, const pd_result_table *table) {
    pd_json_array(json, key);
    for (size_t row = 0; row < table->row_count; row++) {
        pd_json_object(json, NULL);
        pd_table_row_json(json, table, row);
        pd_json_end(json);
    }
    pd_json_end(json);
}
