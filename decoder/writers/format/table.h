/* The one writer of tables, as aligned text or as an array of JSON objects. */
#ifndef PD_WRITERS_FORMAT_TABLE_H
#define PD_WRITERS_FORMAT_TABLE_H

#include "base/vector.h"
#include "common/keys.h"
#include "writers/format/json.h"

typedef struct pd_cell {
    const void *context; /* the table's */
    const void *row;
    unsigned argument; /* the column's */
    pd_context *cx;
    pd_buffer text;
} pd_cell;

/* These add to a cell's text. The table escapes it, so it may come from a file. */
void pd_cell_add(pd_cell *cell, pd_bytes text);
void pd_cell_format(pd_cell *cell, const char *format, ...) PD_PRINTF(2);

/* A column is in the text if it has `text`, and in the JSON if it has `json`. */
typedef struct pd_column {
    const char *heading;
    void (*text)(pd_cell *cell);
    void (*json)(pd_json *json, const pd_cell *cell); /* adds members to the row's object */
    unsigned argument;
    size_t width;  /* of a number, which is set right. If 0, the text is set left */
    size_t widest; /* then this is the most that the column is padded to */
} pd_column;

/* Each key may have a column in the text and another in the JSON, beside those for weights. */
enum { PD_MAX_COLUMNS = 2 * PD_KEY_ROWS + 16 };

typedef struct pd_result_table {
    const void *context;
    const void *rows;
    size_t row_size, row_count;
    pd_column columns[PD_MAX_COLUMNS];
    size_t column_count;
} pd_result_table;

/* A table of the first `shown` items of a vector, with no columns yet. */
#define PD_TABLE_OF(context, vector, shown)                                                        \
    ((pd_result_table){context, (vector)->items, PD_ITEM_SIZE(vector),                             \
                       .row_count = pd_clamp(shown, (vector)->count)})

static inline void pd_add_column(pd_result_table *table, pd_column column) {
    table->columns[table->column_count++] = column;
}

void pd_table_text(pd_out *out, const pd_result_table *table);
void pd_table_json(pd_json *json, const char *key, const pd_result_table *table);

/* One row's members, in the object that is open. */
void pd_table_row_json(pd_json *json, const pd_result_table *table, size_t row);

#endif
