/* Finds the names of functions, from whichever source a module has.
 *
 * A module is one piece of code, shared by every process that maps it. Nothing is opened for it
 * until a name or a call frame in it is asked for. All that is given out lasts as long as the
 * recording's region. */
#ifndef PD_SYMBOLS_SYMBOLS_H
#define PD_SYMBOLS_SYMBOLS_H

#include <perfdecode/job.h>
#include <perfdecode/reader.h>

#include "bundle/input.h"
#include "symbols/margins.h"
#include "symbols/module.h"
#include "symbols/source_frame.h"
#include "symbols/used_files.h"

/* `files` is copied. `input` may be NULL, and must last. NULL if there is no memory. */
PD_MUST_USE pd_symbols *pd_symbols_open(pd_context *cx, const pd_files *files, pd_job_input *input);

/* The symbols for the input's chosen recording, in a merge. `*shared` starts as NULL. What is read
 * from files goes to `region`, and serves the later recordings too. The rest goes to the region
 * that has been entered, which must be freed before the next call. */
PD_MUST_USE bool pd_symbols_share(pd_context *cx, pd_symbols **shared, pd_region *region,
                                  const pd_files *files, pd_job_input *input);

/* Frees all that was shared, and sets `*shared` to NULL. */
void pd_symbols_unshare(pd_symbols **shared);

/* From now on, `used` lists the files that `symbols` accepts. It must last. */
void pd_list_used_files(pd_symbols *symbols, pd_used_files *used);

/* After a recording's last name: frees the debug information, unless it is shared. */
void pd_symbols_finish(pd_symbols *symbols);

static inline bool pd_has_symbol_files(const pd_files *files, const pd_job_input *input) {
    return files->open || (input && input->is_bundle);
}

/* Take the symbols that simpleperf embeds: the first from the FILE and FILE2 features, the second
 * from KERNEL_SYMBOL, DSO and SYMBOL records. It also needs the MMAP and MMAP2 records of a
 * simpleperf recording. Anything else is ignored. */
void pd_symbols_take_features(pd_symbols *symbols, const pd_reader *reader);
void pd_symbols_take_record(pd_symbols *symbols, const pd_record *record);

/* The same module for the same key, whose text is copied. NULL if there is no memory. Give the
 * kernel before any of its modules: its build id chooses the kallsyms for all of them. */
PD_MUST_USE pd_module_symbols *pd_module_symbols_for(pd_symbols *symbols, const pd_module_key *key);

/* Looks for the module's files, if that has not been done, and gives its state. A mismatch is
 * reported to the context, whichever call came upon it. */
pd_module_state pd_module_symbols_search(pd_symbols *symbols, pd_module_symbols *module);

/* Warns once of all the files that were matched by name alone. */
void pd_report_unverified(const pd_symbols *symbols);

/* Whether its file names no more than what it exports. Known once a name has been asked for. */
bool pd_module_is_stripped(const pd_module_symbols *module);

/* "not-sought", "missing", "mismatch", "unverified", "verified" or "embedded". */
const char *pd_module_state_name(pd_module_state state);

/* Finds the function at a position, by binary search. Returns false if the position has no name. */
PD_MUST_USE bool pd_symbol_at(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                              pd_symbol *symbol);

/* After pd_symbol_at, and not for simpleperf's recordings: how far around the position that is sure
 * to give the same symbol, or none. */
pd_margins pd_symbol_margins(pd_module_symbols *module, uint64_t position);

/* Call this before any file is searched, or else frames have no files and no lines. */
void pd_symbols_want_lines(pd_symbols *symbols);

/* The frames at a position, until the next call. There are none without debug information. */
const pd_source_frames *pd_source_frames_at(pd_symbols *symbols, pd_module_symbols *module,
                                            uint64_t position);

/* The function of a frame, until the next call of pd_source_frames_at. */
const pd_source_function *pd_source_function_of(const pd_symbols *symbols, uint32_t identity);

#endif
