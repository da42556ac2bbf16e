#include "sandbox/supervisor/symbols/debuginfod.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/build_id.h"
#include "common/byte_writer.h"
#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"
#include "sandbox/supervisor/symbols/debuginfod_find.h"

enum { CHANNEL = 3, ID_TEXT_SIZE = 2 * PD_MAX_BUILD_ID + 1 };
enum { PARTS_OF_MAX_TIME = 5, SHORTEST_TRY_MS = 20, SHORTEST_SILENCE_MS = 1000, RETRIES = 3 };

/* The client's cache takes a folder for each build id, even for one that no server knows. */
enum { FOLDER_SIZE = 4096 };

static const char *const kinds[] = {"debuginfo", "executable"};

typedef struct question {
    pd_build_id id;
    uint32_t candidate;
} question;

typedef struct answer {
    char trouble[PD_MAX_MESSAGE]; /* empty if there was none */
} answer;

/* What the servers gave for one build id. They are asked for each file once. */
typedef struct download {
    struct download *next;
    char id[ID_TEXT_SIZE];
    size_t kinds_tried;
    uint32_t count;
    char *paths[PD_COUNT_OF(kinds)];
} download;

typedef struct downloader {
    uint64_t bytes_left, ms_left;
    uint64_t silence_ms;
    unsigned retries_left;
    bool has_told[FIND_ENDING_COUNT];
    download *downloads;
} downloader;

static const char *reason_for(find_ending ending, const char *line) {
    switch (ending) {
    case FIND_TOO_LARGE:
        return "it is too large for the server, or for what is left of --max-spool";
    case FIND_TOO_SLOW:
        return "a server was silent or too slow. The servers get a fifth of --max-time";
    default: return line;
    }
}

static void tell(downloader *d, find_ending ending, const char *line, answer *given) {
    if (ending == FIND_FOUND || ending == FIND_ABSENT || d->has_told[ending] || *given->trouble)
        return;
    d->has_told[ending] = true;
    (void)snprintf(given->trouble, sizeof given->trouble, "debuginfod-find gave no file: %.159s",
                   reason_for(ending, line));
}

/* One file gets at most half of the time that is left, and each silence shortens the wait for the
 * next. So a file that never comes leaves time for those that do. */
static void find_within_limits(downloader *d, const char *kind, const char *id,
                               find_result *result) {
    find_limits limits = {d->bytes_left, d->ms_left / 2, d->silence_ms};
    if (!limits.bytes || limits.total_ms < SHORTEST_TRY_MS) {
        *result = (find_result){.ending = limits.bytes ? FIND_TOO_SLOW : FIND_TOO_LARGE};
        return;
    }
    debuginfod_find(kind, id, limits, result);
    d->bytes_left -= pd_min(d->bytes_left, result->bytes_stored);
    d->ms_left -= pd_min(d->ms_left, result->elapsed_ms);
    if (result->ending == FIND_TOO_SLOW && d->silence_ms / 2 >= SHORTEST_SILENCE_MS)
        d->silence_ms /= 2;
}

static void try_next_kind(downloader *d, download *wanted, answer *given) {
    const char *kind = kinds[wanted->kinds_tried++];
    find_result result;
    find_within_limits(d, kind, wanted->id, &result);
    if (result.ending == FIND_FAILED && d->retries_left) {
        d->retries_left--;
        find_within_limits(d, kind, wanted->id, &result);
    }
    tell(d, result.ending, result.line, given);
    char *path = result.ending == FIND_FOUND ? strdup(result.line) : NULL;
    if (path) wanted->paths[wanted->count++] = path;
    /* After a refusal the executable may still have the names, but a silence would only repeat. */
    if (result.ending == FIND_TOO_SLOW) wanted->kinds_tried = PD_COUNT_OF(kinds);
}

/* NULL if the id is empty, or if there is no memory. */
static download *download_of(downloader *d, const pd_build_id *id) {
    download fresh = {.next = d->downloads};
    pd_byte_writer w = pd_byte_writer_over(fresh.id, sizeof fresh.id - 1);
    pd_write_hex(&w, pd_bytes_at(id->bytes, pd_build_id_unpadded_size(id)));
    for (download *known = d->downloads; known; known = known->next)
        if (strcmp(known->id, fresh.id) == 0) return known;

    download *added = w.used ? malloc(sizeof *added) : NULL;
    if (!added) return NULL;
    *added = fresh;
    d->bytes_left -= pd_min(d->bytes_left, FOLDER_SIZE);
    return d->downloads = added;
}

static int fetch(downloader *d, const question *asked, answer *given) {
    download *wanted = download_of(d, &asked->id);
    if (!wanted) return -1;
    while (wanted->count <= asked->candidate && wanted->kinds_tried < PD_COUNT_OF(kinds))
        try_next_kind(d, wanted, given);
    if (asked->candidate >= wanted->count) return -1;
    return open(wanted->paths[asked->candidate], O_RDONLY | O_CLOEXEC);
}

/* Standard input may be the recording, and standard output the result. */
static bool keep_only(int channel) {
    if (dup2(channel, CHANNEL) < 0 || fcntl(CHANNEL, F_SETFD, FD_CLOEXEC) != 0) return false;
    closefrom(CHANNEL + 1);
    for (int fd = 0; fd < CHANNEL; fd++) close(fd);
    return file_reserve_standard_descriptors();
}

void debuginfod_serve(int channel, const sandbox_request *request) {
    const job_settings *settings = &request->settings;
    static const int callers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < PD_COUNT_OF(callers); i++) (void)signal(callers[i], SIG_DFL);
    if (!keep_only(channel)) return;
    downloader d = {.bytes_left = settings->max_spool,
                    .ms_left = settings->max_time_ms / PARTS_OF_MAX_TIME,
                    .retries_left = RETRIES};
    d.silence_ms = pd_min(d.ms_left / 4, debuginfod_find_usual_silence_ms());
    for (question asked; recv(CHANNEL, &asked, sizeof asked, 0) == sizeof asked;) {
        answer given = {""};
        int fd = fetch(&d, &asked, &given);
        socket_packet packet = {&given, sizeof given, .fd_count = fd >= 0, .fds = {fd}};
        PD_IGNORE(packet_send(CHANNEL, &packet, 0));
        file_close(&fd);
    }
}

bool debuginfod_ask(const child *fetcher, const pd_file_request *request) {
    question asked = {request->build_id, request->candidate};
    return request->kind == PD_FILE_ELF && fetcher->control >= 0 &&
           send(fetcher->control, &asked, sizeof asked, MSG_NOSIGNAL) == sizeof asked;
}

int debuginfod_take_answer(const child *fetcher) {
    answer given = {""};
    socket_packet packet = {.bytes = &given, .size = sizeof given};
    if (!packet_receive(fetcher->control, &packet, MSG_CMSG_CLOEXEC)) return -1;
    if (*given.trouble) outcome_warn(fetcher->outcome, "debuginfod-failed", given.trouble);
    return packet.fd_count ? packet.fds[0] : -1;
}
