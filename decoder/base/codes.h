/* Every problem that the library reports: its stable code, its severity, and the status that it
 * leads to. docs/problems.md explains each. */
#ifndef PD_BASE_CODES_H
#define PD_BASE_CODES_H

/* clang-format off */
#define PD_CODES(X)                                                                                \
    X(EMPTY_INPUT,          "empty-input",          PD_INVALID)                                    \
    X(NOT_PERF_DATA,        "not-perf-data",        PD_INVALID)                                    \
    X(UNSUPPORTED_ARCHIVE,  "unsupported-archive",  PD_INVALID)                                    \
    X(ENCRYPTED_ARCHIVE,    "encrypted-archive",    PD_INVALID)                                    \
    X(SEVERAL_RECORDINGS,   "several-recordings",   PD_INVALID)                                    \
    X(NO_SUCH_ENTRY,        "no-such-entry",        PD_INVALID)                                    \
    X(NOTHING_TO_COMPARE,   "nothing-to-compare",   PD_INVALID)                                    \
    X(EVENTS_DIFFER,        "events-differ",        PD_INVALID)                                    \
    X(NOTHING_TO_MERGE,     "nothing-to-merge",     PD_INVALID)                                    \
    X(CANNOT_READ,          "cannot-read",          PD_INVALID)                                    \
    X(NO_SUCH_FUNCTION,     "no-such-function",     PD_INVALID)                                    \
    X(SEVERAL_FUNCTIONS,    "several-functions",    PD_INVALID)                                    \
    X(TRUNCATED_HEADER,     "truncated-header",     PD_INVALID)                                    \
    X(BAD_HEADER,           "bad-header",           PD_INVALID)                                    \
    X(FOREIGN_DIALECT,      "foreign-dialect",      PD_INVALID)                                    \
    X(DIRECTORY_DATA_ONLY,  "directory-data-only",  PD_INVALID)                                    \
    X(NO_RECORDS,           "no-records",           PD_INVALID)                                    \
    X(NOT_SEEKABLE,         "not-seekable",         PD_INVALID)                                    \
    X(WRITE_FAILED,         "write-failed",         PD_INVALID)                                    \
    X(CANNOT_REPAIR,        "cannot-repair",        PD_INVALID)                                    \
    X(CANNOT_PACK,          "cannot-pack",          PD_INVALID)                                    \
    X(BAD_JOB,              "bad-job",              PD_INVALID)                                    \
                                                                                                   \
    X(MEMORY_LIMIT,         "memory-limit",         PD_LIMIT)                                      \
    X(EXPANSION_LIMIT,      "expansion-limit",      PD_LIMIT)                                      \
    X(WINDOW_LIMIT,         "window-limit",         PD_LIMIT)                                      \
    X(EVENT_LIMIT,          "event-limit",          PD_LIMIT)                                      \
    X(PART_LIMIT,           "part-limit",           PD_LIMIT)                                      \
    X(MEMBER_LIMIT,         "member-limit",         PD_LIMIT)                                      \
    X(SPOOL_LIMIT,          "spool-limit",          PD_LIMIT)                                      \
                                                                                                   \
    X(TEXT_MODE_TRANSFER,   "text-mode-transfer",   PD_DAMAGED)                                    \
    X(READ_FAILED,          "read-failed",          PD_DAMAGED)                                    \
    X(UNFINISHED_RECORDING, "unfinished-recording", PD_DAMAGED)                                    \
    X(TRUNCATED_ATTRS,      "truncated-attrs",      PD_DAMAGED)                                    \
    X(TRUNCATED_DATA,       "truncated-data",       PD_DAMAGED)                                    \
    X(TRUNCATED_RECORD,     "truncated-record",     PD_DAMAGED)                                    \
    X(TRUNCATED_FEATURES,   "truncated-features",   PD_DAMAGED)                                    \
    X(BAD_WRAPPER,          "bad-wrapper",          PD_DAMAGED)                                    \
    X(DAMAGED_ARCHIVE,      "damaged-archive",      PD_DAMAGED)                                    \
    X(BAD_SECTION,          "bad-section",          PD_DAMAGED)                                    \
    X(BAD_ATTR,             "bad-attr",             PD_DAMAGED)                                    \
    X(BAD_FEATURE,          "bad-feature",          PD_DAMAGED)                                    \
    X(BAD_RECORD,           "bad-record",           PD_DAMAGED)                                    \
    X(SKIPPED_BYTES,        "skipped-bytes",        PD_DAMAGED)                                    \
    X(JOINED_RECORDINGS,    "joined-recordings",    PD_DAMAGED)                                    \
    X(STRAY_BYTES,          "stray-bytes",          PD_DAMAGED)                                    \
    X(ZSTD_ERROR,           "zstd-error",           PD_DAMAGED)                                    \
    X(MISFRAMED_CHAIN,      "misframed-chain",      PD_DAMAGED)                                    \
    X(MISSING_PARTS,        "missing-parts",        PD_DAMAGED)                                    \
    X(INPUT_LEFT_OUT,       "input-left-out",       PD_DAMAGED)                                    \
    X(SAMPLE_WITHOUT_EVENT, "sample-without-event", PD_DAMAGED)                                    \
                                                                                                   \
    X(NO_SAMPLES,           "no-samples",           PD_COMPLETE)                                   \
    X(LOST_SAMPLES,         "lost-samples",         PD_COMPLETE)                                   \
    X(UNKNOWN_CONTENT,      "unknown-content",      PD_COMPLETE)                                   \
    X(TRAILING_PADDING,     "trailing-padding",     PD_COMPLETE)                                   \
    X(UNFLUSHED_TAIL,       "unflushed-tail",       PD_COMPLETE)                                   \
    X(AMBIGUOUS_EVENTS,     "ambiguous-events",     PD_COMPLETE)                                   \
    X(UNPADDED_RAW,         "unpadded-raw",         PD_COMPLETE)                                   \
    X(PACKED,               "packed",               PD_COMPLETE)                                   \
    X(REPAIR_CHANGED,       "repair-changed",       PD_COMPLETE)                                   \
    X(REPAIR_DROPPED,       "repair-dropped",       PD_COMPLETE)                                   \
                                                                                                   \
    X(OUT_OF_ORDER,         "out-of-order",         PD_COMPLETE)                                   \
    X(NOTHING_MATCHED,      "nothing-matched",      PD_COMPLETE)                                   \
    X(UNUSABLE_FORMAT,      "unusable-format",      PD_COMPLETE)                                   \
    X(FIELD_NOT_RECORDED,   "field-not-recorded",   PD_COMPLETE)                                   \
    X(ONLY_OPEN_CALLS,      "only-open-calls",      PD_COMPLETE)                                   \
    X(KEY_NOT_RECORDED,     "key-not-recorded",     PD_COMPLETE)                                   \
    X(FILTERED,             "filtered",             PD_COMPLETE)                                   \
    X(MISSING_SYMBOLS,      "missing-symbols",      PD_COMPLETE)                                   \
    X(TRUNCATED_STACKS,     "truncated-stacks",     PD_COMPLETE)                                   \
    X(NO_STACKS,            "no-stacks",            PD_COMPLETE)                                   \
    X(BROKEN_STACKS,        "broken-stacks",        PD_COMPLETE)                                   \
    X(STACK_DEPTH_LIMIT,    "stack-depth-limit",    PD_COMPLETE)                                   \
    X(THROTTLED,            "throttled",            PD_COMPLETE)                                   \
    X(OUTLYING_PERIOD,      "outlying-period",      PD_COMPLETE)                                   \
    X(WEIGHT_OVERFLOW,      "weight-overflow",      PD_COMPLETE)                                   \
    X(EVENT_CHOSEN,         "event-chosen",         PD_COMPLETE)                                   \
    X(PAIRED_MODULES,       "paired-modules",       PD_COMPLETE)                                   \
    X(UNPAIRED_MODULES,     "unpaired-modules",     PD_COMPLETE)                                   \
    X(UNEVEN_SYMBOLS,       "uneven-symbols",       PD_COMPLETE)                                   \
    X(REGRESSED,            "regressed",            PD_COMPLETE)                                   \
    X(WAITS_WITHOUT_STACK,  "waits-without-stack",  PD_COMPLETE)                                   \
    X(EARLIER_WAITS,        "earlier-waits",        PD_COMPLETE)                                   \
    X(UNFINISHED_WAITS,     "unfinished-waits",     PD_COMPLETE)                                   \
    X(ESTIMATED_WAITS,      "estimated-waits",      PD_COMPLETE)                                   \
    X(SILENT_THREADS,       "silent-threads",       PD_COMPLETE)                                   \
    X(UNPAIRED_EVENTS,      "unpaired-events",      PD_COMPLETE)                                   \
    X(ENTRY_CHOSEN,         "entry-chosen",         PD_COMPLETE)                                   \
    X(GUESSED_FRAMES,       "guessed-frames",       PD_COMPLETE)                                   \
    X(INCOMPLETE_SYMBOLS,   "incomplete-symbols",   PD_COMPLETE)                                   \
    X(AMBIGUOUS_SYMBOLS,    "ambiguous-symbols",    PD_COMPLETE)                                   \
    X(REPLACED_FILE,        "replaced-file",        PD_COMPLETE)                                   \
    X(JITDUMP_CLOCK,        "jitdump-clock",        PD_COMPLETE)                                   \
    X(BAD_DEBUG_INFO,       "bad-debug-info",       PD_COMPLETE)                                   \
    X(MISSING_DEBUG_INFO,   "missing-debug-info",   PD_COMPLETE)                                   \
    X(UNVERIFIED_SYMBOLS,   "unverified-symbols",   PD_COMPLETE)                                   \
    X(BUILD_ID_MISMATCH,    "build-id-mismatch",    PD_COMPLETE)
/* clang-format on */

#define PD_CODE_ENUMERATOR(name, code, status) PD_CODE_##name,
typedef enum pd_code { PD_CODES(PD_CODE_ENUMERATOR) PD_CODE_COUNT } pd_code;
#undef PD_CODE_ENUMERATOR

#endif
