/* Reads a recording's samples in time order, each with its thread and its named stack.
 *
 *     pd_samples *samples = pd_samples_open(&host, &options, NULL);
 *     for (const pd_named_sample *sample; (sample = pd_samples_next(samples));)
 *         for (size_t i = 0; i < sample->frame_count; i++) use(pd_samples_frame(samples, i));
 *     pd_status status = pd_reader_status(pd_samples_reader(samples));
 *     pd_samples_close(samples);
 */
#ifndef PERFDECODE_SAMPLES_H
#define PERFDECODE_SAMPLES_H

#include <perfdecode/job.h>
#include <perfdecode/reader.h>

typedef struct pd_samples pd_samples;

typedef struct pd_named_sample {
    const pd_event *event; /* for a wait, the one whose sample gave it its stack */
    pd_bytes thread_name;
    int32_t pid, tid, cpu; /* -1 when not recorded */
    uint64_t time;         /* nanoseconds; 0 when not recorded */
    uint64_t period;
    size_t frame_count;  /* at least 1 */
    bool is_truncated;   /* unwinding stopped before it reached the outermost frame */
    pd_bytes event_name; /* that of `event`, or of one that is worked out, such as "off-cpu" */
} pd_named_sample;

typedef struct pd_stack_frame {
    pd_bytes function;     /* demangled; empty if the code has no name */
    pd_bytes mangled_name; /* as the symbol file has it */
    pd_bytes module;       /* a path, or such as "[kernel.kallsyms]" or "[unknown]" */
    pd_bytes build_id;     /* of the module; empty if the recording has none */
    /* An offset in the module's file. For the kernel and for JIT code, a run-time address. */
    uint64_t position;
    /* The function's own position. With the module, it tells functions of one name apart. */
    uint64_t function_start;
    bool is_kernel;
    bool is_guess;   /* found by the frame pointer, so frames may be missing inside it */
    bool is_inlined; /* into the next frame */
    pd_bytes file;   /* empty, and `line` 0, if unknown or not asked for */
    uint32_t line;   /* in a caller, that of the call */
} pd_stack_frame;

/* It uses the host's `memory` and `input`, and its `files` for symbols. The structs are copied, and
 * `options` and `filter` may be NULL. Returns NULL only if the host refuses the first blocks of
 * memory; after any other failure there are no samples, and the reader's problems say why. */
PD_API pd_samples *pd_samples_open(const pd_host *host, const pd_options *options,
                                   const pd_filter *filter);

/* The same, with all that a job gives to script: its options, filter, entry, inlining, lines and
 * settings. The job is copied too. A bundle is read if the input can `unpack`. */
PD_API pd_samples *pd_samples_open_job(const pd_job *job, const pd_host *host);

/* Frees everything. NULL is allowed. */
PD_API void pd_samples_close(pd_samples *samples);

/* The next sample, or NULL at the end. It and its frames are valid until the next call. */
PD_API const pd_named_sample *pd_samples_next(pd_samples *samples);

/* A frame of the current sample, where 0 is the innermost. NULL past the outermost. */
PD_API const pd_stack_frame *pd_samples_frame(const pd_samples *samples, size_t index);

/* The current sample's value for a key, such as "tid" or "cgroup". The keys of frames are about the
 * innermost. False if there is no such key, or if it needs a "field" setting that the job lacks. */
PD_API bool pd_samples_key(pd_samples *samples, const char *name, pd_value *value);

/* The reader underneath, for the status, the problems and the recording. */
PD_API const pd_reader *pd_samples_reader(const pd_samples *samples);

#endif
