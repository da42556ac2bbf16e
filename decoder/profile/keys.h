/* The values that keys have in a profile. common/keys.h has the table of keys. */
#ifndef PD_PROFILE_KEYS_H
#define PD_PROFILE_KEYS_H

#include "profile/model.h"
#include "reader/reader.h"
#include "timeline/processes.h"

/* Further keys, which only queries group by. */
#define PD_QUERY_KEYS(X)                                                                           \
    X(recording_number, PD_OF_THREAD, ) /* in the profile */                                       \
    X(named_thread, PD_OF_THREAD, )     /* a thread under one of its names */                      \
    X(location, PD_OF_FRAME, )                                                                     \
    X(known_line, PD_OF_FRAME, )     /* as `line`, but 0 for a file with no line number */         \
    X(lineless_place, PD_OF_FRAME, ) /* the position, if the frame has no line number; else 0 */

enum { PD_LAST_PUBLIC_KEY = PD_KEY_ROWS - 1, PD_QUERY_KEYS(PD_NUMBER_KEY) PD_ALL_KEYS };

/* What a key is asked about. Only the members of the key's scope need to be set. */
typedef struct pd_subject {
    pd_profile *profile;
    uint32_t location; /* a frame is one line of a location */
    pd_line line;
    uint32_t thread;
    /* A sample is either a row's, which has its values among its labels, or the one being read. */
    uint32_t labels;
    const pd_entry *entry;
    const pd_record *record; /* all zeros if the sample has none */
    const pd_process_table *processes;
    pd_reader *reader;
    /* Gives the name of the function at an address of the process, for the one being read. */
    pd_bytes (*name_at)(void *context, uint64_t address);
    void *context;
} pd_subject;

/* What must be collected, so that some keys can be read. */
typedef struct pd_key_needs {
    bool frames, names, lines, threads, records, raw, named_addresses;
} pd_key_needs;

pd_key_needs pd_needs_of(const pd_key_list *keys);

pd_key_scope pd_scope_of(uint8_t key);
uint64_t pd_key_of(const pd_subject *subject, uint8_t key);

/* The labels for a sample's row. */
uint32_t pd_labels_of(const pd_subject *sample);

/* What a key's value stands for, as JSON has it: for a module its path, and for a line its number.
 */
pd_value pd_key_value(const pd_profile *profile, uint8_t key, uint64_t value);

/* Whether the subject meets a condition on each key that has any: among the keys of frames, or else
 * among the others. */
bool pd_meets(const pd_subject *subject, const pd_condition *conditions, size_t count,
              bool of_frames);

#endif
