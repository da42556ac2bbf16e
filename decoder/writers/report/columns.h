/* The columns of tables whose rows are pd_groups, and whose context is their pd_query. */
#ifndef PD_WRITERS_REPORT_COLUMNS_H
#define PD_WRITERS_REPORT_COLUMNS_H

#include "queries/group_by.h"
#include "writers/format/table.h"

extern const pd_column pd_self_column, pd_total_column, pd_samples_column; /* in text */
extern const pd_column pd_total_members, pd_weight_members;                /* in JSON */

/* For an event that measures spans: their lengths added up, in text; and the longest of them. */
extern const pd_column pd_self_time_column, pd_total_time_column;
void pd_add_longest_columns(pd_result_table *table);

/* A function as its name and its module, under any heading. */
extern const pd_column pd_function_column;

/* False for the frame that stands in where none was recorded, as for a wait with no stack. */
bool pd_has_address(const pd_profile *profile, const pd_group *place);

/* A source line, or else an offset. */
extern const pd_column pd_place_column;

pd_column pd_key_column(uint8_t key, size_t widest);

/* A column for each key, and its members in JSON. */
void pd_add_key_columns(pd_result_table *table, const pd_key_list *keys);

#endif
