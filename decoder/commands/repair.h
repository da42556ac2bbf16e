/* Writes the job's recording in its repaired form, for `repair` and for commands that wrap it. */
#ifndef PD_COMMANDS_REPAIR_H
#define PD_COMMANDS_REPAIR_H

#include "commands/commands.h"
#include "repair/scrub/scrubber.h"

typedef struct pd_repair pd_repair;

/* For a caller that adds build ids, and so must see the first reading. All may be NULL. */
typedef struct pd_repair_options {
    void *context;
    void (*take_record)(void *context, const pd_record *record);
    /* After the last record. Returns how many ids to list after the recording's own. They must
     * last.
     */
    size_t (*add_ids)(void *context, const pd_reader *reader, const pd_file_id **ids);
} pd_repair_options;

/* Reads the input, and measures its repaired form. NULL if the run has stopped. */
PD_MUST_USE pd_repair *pd_measure_repair(const pd_running_job *run, pd_repair_options options);

/* The reader of the first reading, which has ended, and the scrubber, which may be NULL. */
pd_reader *pd_reader_of_repair(const pd_repair *repair);
pd_scrubber *pd_scrubber_of_repair(const pd_repair *repair);

/* How many bytes pd_write_repair writes. */
uint64_t pd_repaired_size(const pd_repair *repair);

/* Reads the input again, writes the file, and reports what was changed. */
void pd_write_repair(pd_repair *repair, pd_out *out);

#endif
