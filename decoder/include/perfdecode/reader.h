/* Reads a recording one record at a time, in file order, in memory that does not grow with it.
 *
 *     pd_reader *reader = pd_open(&memory, &input, &options);
 *     for (const pd_record *record; (record = pd_next(reader));) use(record);
 *     pd_status status = pd_reader_status(reader);
 *     pd_close(reader);
 */
#ifndef PERFDECODE_READER_H
#define PERFDECODE_READER_H

#include <perfdecode/problem.h>
#include <perfdecode/record.h>

typedef struct pd_reader pd_reader;

/* Reads the header and, in file mode, the attrs and features. The three structs are copied, and
 * `options` may be NULL. Returns NULL only if `memory` refuses the first block; any other failure
 * gives a reader with no records, whose status and problems say why. */
PD_API pd_reader *pd_open(const pd_memory *memory, const pd_input *input,
                          const pd_options *options);

/* Frees everything. NULL is allowed. */
PD_API void pd_close(pd_reader *reader);

/* The next record, valid until the next call; NULL at the end or after a fatal problem. Damage is
 * noted and stepped over. A compressed record comes after the records that it completes. A
 * directory gives `data`, then each part in turn. */
PD_API const pd_record *pd_next(pd_reader *reader);

/* The verdict so far; final once pd_next has returned NULL. */
PD_API pd_status pd_reader_status(const pd_reader *reader);

/* Problem `index` in order of discovery, or NULL past the last. Valid until the next pd_next. */
PD_API const pd_problem *pd_reader_problem(const pd_reader *reader, size_t index);

PD_API const pd_recording *pd_reader_recording(const pd_reader *reader);

/* The event that owns an id, as found in samples and read values; NULL if none does. */
PD_API const pd_event *pd_event_of_id(const pd_reader *reader, uint64_t id);

/* Gives every field of the record that pd_next last returned. */
PD_API void pd_visit_record(const pd_reader *reader, const pd_record *record,
                            const pd_visitor *visitor);

/* Gives a tracepoint sample's fields, by the file's own format text; those that all tracepoints
 * share are named common_*. `raw` may be a copy. False if the event has no format. */
PD_API bool pd_visit_tracepoint(const pd_reader *reader, const pd_event *event, pd_bytes raw,
                                const pd_visitor *visitor);

/* Gets a feature's bytes, which last until pd_close. False if it is absent or malformed. */
PD_API bool pd_feature_bytes(const pd_reader *reader, uint32_t feature, pd_bytes *bytes);

/* Gives every field of a feature. False if it is absent, malformed or unknown. */
PD_API bool pd_visit_feature(const pd_reader *reader, uint32_t feature, const pd_visitor *visitor);

#endif
