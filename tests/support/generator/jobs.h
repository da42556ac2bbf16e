/* Draws jobs from the tables that define the commands, options, keys and producers, so that a new
 * row of any of them is tested with no further work. Each option goes through its own parser. */
#ifndef TESTS_SUPPORT_JOBS_H
#define TESTS_SUPPORT_JOBS_H

#include "job/table.h"
#include "support/writer/writer_buffer.h"

enum { TW_MAX_OPTIONS = 8, TW_MAX_VALUE = 160 };

/* Tells a job what its recording holds, so that filters find something. */
typedef struct tw_vocabulary {
    void *context;
    /* A value for the key of this name, or for "event" or "time" (in nanoseconds). NULL leaves the
     * choice to a list of values that many recordings have. */
    const char *(*value_for)(void *context, const char *subject, tw_choices *choices);
} tw_vocabulary;

/* `settings.job` points into it, so it must stay in place. */
typedef struct tw_job {
    job_settings settings;
    struct tw_given_option {
        const char *name;
        char value[TW_MAX_VALUE]; /* empty for a switch */
    } given[TW_MAX_OPTIONS];
    size_t given_count;
} tw_job;

/* Whether the command takes the option, and the library has anything to do with it. */
bool tw_is_drawn(pd_command command, const job_option *option);

void tw_start_job(tw_job *job, pd_command command);

/* Gives the option any value. False if its parser refuses that, which leaves the job as it was.
 * `vocabulary` may be NULL. */
bool tw_add_option(tw_job *job, const job_option *option, tw_choices *choices,
                   const tw_vocabulary *vocabulary);

/* The same with a given value. */
bool tw_set_option(tw_job *job, const char *name, const char *value);

/* One of `commands`, which is a set of JOB_FOR bits, with a few options. */
void tw_draw_job(tw_job *job, tw_choices *choices, unsigned commands,
                 const tw_vocabulary *vocabulary);

/* Decides whether the job gets a second recording, which diff nearly always does. */
bool tw_takes_second_input(const pd_job *job, tw_choices *choices);

/* Whether it adds up its inputs, rather than compares them. */
bool tw_merges(const pd_job *job);

/* Whether `script` shows other records among the samples. */
bool tw_shows_records(const pd_job *job);

/* Writes the job as a command line to standard error, to explain a failure. */
void tw_print_job(const tw_job *job);

#endif
