#include "sandbox/supervisor/input/input.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file_kinds.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"

/* Below this size, starting a thread to decompress takes longer than it saves. */
enum { LARGE_INPUT = 2 << 20 };

int *input_descriptor(held_input *in, size_t number) {
    int *places[] = {
        &in->source.fd, &in->source.directory,   &in->source.stream,  &in->source.pipe,
        &in->spool.fd,  &in->unpacking.spool.fd, &in->kcore_kallsyms, &in->unpacking.child.control};
    return number < PD_COUNT_OF(places) ? places[number] : NULL;
}

static void start_empty(held_input *in) {
    *in = (held_input){0};
    for (size_t i = 0; input_descriptor(in, i); i++) *input_descriptor(in, i) = -1;
}

void input_close(held_input *in) {
    (void)child_end(&in->unpacking.child);
    for (size_t i = 0; input_descriptor(in, i); i++) file_close(input_descriptor(in, i));
    start_empty(in);
}

static bool open_source(held_input *in, const sandbox_request *request, const char *name,
                        outcome *o) {
    char why[PD_MAX_MESSAGE] = "";
    int fd = request->input_names ? request->open_input(name, why) : request->input;
    if (*why) return outcome_abort(o, SANDBOX_CANNOT_READ, 0, "%s", why);
    if (!source_open(&in->source, &in->described, fd, o)) return false;
    struct stat status;
    if (in->source.directory >= 0)
        in->kcore_kallsyms = file_open_beneath(in->source.directory, "kcore_dir/kallsyms",
                                               FOLLOW_LINKS_INSIDE, &status);
    return true;
}

void input_open(held_input *in, const sandbox_request *request, size_t number, outcome *o) {
    const char *name =
        request->input_names ? request->input_names[number] : request->settings.job.input_name;
    outcome own = {0};
    const sandbox_result *failure = &own.result;
    start_empty(in);
    if (!open_source(in, request, name, &own)) {
        input_close(in);
        if (request->settings.merges && failure->ending == SANDBOX_CANNOT_READ) {
            memcpy(in->described.failure, failure->message, sizeof failure->message);
            in->described.seekable = true;
            in->source.fd = memfd_create("perfdecode-empty", MFD_CLOEXEC);
            if (in->source.fd < 0) outcome_abort(o, SANDBOX_CANNOT_START, errno, "cannot go on");
        } else {
            bool needs_name = request->input_count > 1;
            outcome_abort(o, failure->ending, 0, "%.200s%s%s", needs_name ? name : "",
                          needs_name ? ": " : "", failure->message);
        }
    }
    in->described.has_next = number + 1 < request->input_count;
    (void)snprintf(in->described.name, sizeof in->described.name, "%s", name);
}

/* A stream is unpacked from its spooled copy. */
void input_prepare_for_archive(held_input *in, const sandbox_request *request, outcome *o) {
    const worker_input *described = &in->described;
    if (!described->seekable) spool_open(&in->spool, request);
    int fd = described->seekable ? in->source.fd : in->spool.fd;
    if (described->seekable
            ? !described->is_directory && unpacking_may_be_needed(fd, described->start)
            : fd >= 0)
        unpacking_open(&in->unpacking, request, fd, described->start, "perf.data", o);
}

static void add_to_survey(input_survey *survey, const source *s) {
    survey->size = pd_add_capped(survey->size, s->size);
    survey->repeated = pd_add_capped(survey->repeated, s->repeated);
    survey->has_directory |= s->directory >= 0;
    if (s->size < LARGE_INPUT || survey->has_large_compressed) return;
    static uint8_t first[128 << 10];
    ssize_t size = pread(s->fd, first, sizeof first, (off_t)s->start);
    pd_bytes start = pd_bytes_at(first, size < 0 ? 0 : (size_t)size);
    survey->has_large_compressed = pd_announces_compression(start) || pd_may_be_archive(start);
}

input_survey inputs_survey(const held_input *first, const sandbox_request *request, outcome *o) {
    input_survey survey = {0};
    add_to_survey(&survey, &first->source);
    for (size_t i = 1; i < request->input_count && !outcome_is_aborted(o); i++) {
        static held_input later;
        struct stat status;
        /* The writer of a FIFO would take our closing it for the end. */
        if (stat(request->input_names[i], &status) == 0 && S_ISFIFO(status.st_mode)) continue;
        input_open(&later, request, i, o);
        add_to_survey(&survey, &later.source);
        input_close(&later);
    }
    return survey;
}
