/* Parsers of options' values, each with the type of the member that it fills.
 *
 * Each returns NULL, or a constant phrase to follow the option's name, such as "needs a name". The
 * phrase never quotes the value. Repeating an option that takes a list adds to the list. */
#ifndef JOB_VALUES_H
#define JOB_VALUES_H

#include "job/settings.h"

/* perf's names for the PD_FIELD_ bits, lowest first. */
#define JOB_FIELDS                                                                                 \
    "comm pid tid cpu time period event trace ip sym symoff dso srcline addr data_src weight "     \
    "brstack brstacksym"

typedef const char *job_parser(void *member, const char *value);
typedef char job_name[PD_MAX_NAME];

job_parser job_parse_switch;          /* bool. NULL, "", "1" or "true"; "0" or "false" */
job_parser job_parse_bare_switch;     /* bool. NULL alone */
job_parser job_parse_path;            /* const char * */
job_parser job_parse_symbols;         /* the whole job_arguments */
job_parser job_parse_numbers;         /* pd_choice */
job_parser job_parse_record_types;    /* pd_choice */
job_parser job_parse_name;            /* job_name */
job_parser job_parse_names;           /* job_name */
job_parser job_parse_input_name;      /* pd_job */
job_parser job_parse_span;            /* pd_filter */
job_parser job_parse_weight;          /* bool */
job_parser job_parse_inline;          /* pd_inlining */
job_parser job_parse_no_inline;       /* pd_inlining */
job_parser job_parse_children;        /* pd_children */
job_parser job_parse_no_children;     /* pd_children */
job_parser job_parse_sort_keys;       /* job_settings */
job_parser job_parse_condition;       /* job_settings */
job_parser job_parse_max_growth;      /* job_settings */
job_parser job_parse_function;        /* job_settings */
job_parser job_parse_merge;           /* job_settings */
job_parser job_parse_before;          /* job_settings */
job_parser job_parse_after;           /* job_settings */
job_parser job_parse_fields;          /* job_settings */
job_parser job_parse_show_maps;       /* job_settings */
job_parser job_parse_show_tasks;      /* job_settings */
job_parser job_parse_input;           /* the whole job_arguments */
job_parser job_parse_nothing;         /* any */
job_parser job_parse_rows;            /* uint32_t */
job_parser job_parse_limit;           /* uint64_t */
job_parser job_parse_memory_limit;    /* uint64_t */
job_parser job_parse_time_limit;      /* uint64_t */
job_parser job_parse_expansion_limit; /* pd_limits */
job_parser job_parse_output_limit;    /* job_settings */

/* Adds one of the settings that the library takes by name. */
const char *job_add_setting(job_settings *settings, const char *name, const char *value);

bool job_has_sort_key(const job_settings *settings);

#endif
