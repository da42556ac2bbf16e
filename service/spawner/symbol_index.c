/* The build ids are read by a worker of their own. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/bytes.h"
#include "job/values.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/supervisor.h"
#include "service/spawner/spawner.h"

enum { SETTLING_SECONDS = 2, MAX_TIME_MS = 60000 };

/* Well below the number of files that a worker may ask for. */
enum { FILES_PER_WORKER = 16384 };

static struct {
    indexed_symbol_file *files;
    size_t count;
    bool is_settled; /* it is whole, and no file in it was new enough to be still arriving */
    struct timespec changed[JOB_MAX_SYMBOL_DIRECTORIES];
} known;

/* A file that changed this recently may still be arriving. A folder that did could change again
 * within one tick of the file system's clock, and keep the same time. */
static bool is_recent(const struct stat *status) {
    time_t now = time(NULL);
    return status->st_ctime > now - SETTLING_SECONDS && status->st_ctime < now + SETTLING_SECONDS;
}

/* A supervisor confines itself, so it needs a process of its own. */
static void run_worker(int program, int directory, int names, int ids) {
    pid_t child = fork();
    if (child > 0) waitpid(child, NULL, 0);
    if (child != 0) return;
    sandbox_request request = {.program = program,
                               .input = names,
                               .output = ids,
                               .cancel = -1,
                               .output_directory = -1,
                               .has_spool_directory = true,
                               .spool_directory = -1,
                               .symbols = {.directory_count = 1, .directories = {directory}}};
    job_default_settings(&request.settings, PD_COMMAND_REPAIR, "-"); /* for its binary output */
    (void)job_add_setting(&request.settings, "list-build-ids", "");
    request.settings.max_time_ms = MAX_TIME_MS;
    (void)sandbox_run(&request); /* the output shows how far it got */
    _exit(0);
}

/* The files are in one folder. False if some were not looked at. */
static bool read_build_ids(int program, indexed_symbol_file *files, size_t count) {
    _Static_assert(sizeof files->name == PD_MAX_NAME, "names are sent as they are");
    int names = memfd_create("names", MFD_CLOEXEC), ids = memfd_create("ids", MFD_CLOEXEC);
    bool fine = names >= 0 && ids >= 0;
    for (size_t i = 0; fine && i < count; i++) {
        fine = pwrite(names, files[i].name, PD_MAX_NAME, (off_t)i * PD_MAX_NAME) == PD_MAX_NAME;
    }
    if (fine) run_worker(program, files->directory, names, ids);
    for (size_t i = 0; fine && i < count; i++) {
        uint8_t id[1 + PD_MAX_BUILD_ID];
        fine = pread(ids, id, sizeof id, (off_t)(i * sizeof id)) == sizeof id &&
               id[0] <= PD_MAX_BUILD_ID;
        if (!fine) break;
        files[i].build_id.size = id[0];
        memcpy(files[i].build_id.bytes, id + 1, PD_MAX_BUILD_ID);
    }
    file_close(&names);
    file_close(&ids);
    return fine;
}

/* After a failure that may pass, the folders are read again for the next upload. */
static void note_failure(void) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) known.is_settled = false;
}

static void add_name(int directory, const char *name) {
    struct stat status;
    int fd = file_open_beneath(directory, name, FOLLOW_LINKS_INSIDE, &status);
    indexed_symbol_file *grown =
        fd < 0 ? NULL : reallocarray(known.files, known.count + 1, sizeof *grown);
    file_close(&fd);
    if (!grown) {
        note_failure();
        return;
    }
    known.files = grown;
    grown[known.count] = (indexed_symbol_file){.directory = directory};
    snprintf(grown[known.count++].name, sizeof grown->name, "%s", name);
    if (is_recent(&status)) known.is_settled = false;
}

static void add_folder(int program, int directory) {
    size_t first = known.count;
    struct dirent **entries = NULL;
    int entry_count = scandirat(directory, ".", &entries, NULL, NULL);
    if (entry_count < 0) note_failure();
    for (int i = 0; i < entry_count; i++) {
        if (entries[i]->d_type != DT_DIR) add_name(directory, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    for (; first < known.count; first += FILES_PER_WORKER) {
        size_t count = pd_clamp(known.count - first, FILES_PER_WORKER);
        if (!read_build_ids(program, known.files + first, count)) known.is_settled = false;
    }
}

static void drop_files_without_id(void) {
    size_t kept = 0;
    for (size_t i = 0; i < known.count; i++) {
        if (known.files[i].build_id.size) known.files[kept++] = known.files[i];
    }
    known.count = kept;
}

void symbol_index_refresh(spawner_resources *resources) {
    sandbox_symbols *symbols = &resources->symbols;
    bool is_current = known.is_settled, is_settled = true;
    for (unsigned i = 0; i < symbols->directory_count; i++) {
        struct stat status;
        if (fstat(symbols->directories[i], &status) != 0) continue;
        if (memcmp(&status.st_ctim, &known.changed[i], sizeof status.st_ctim) != 0)
            is_current = false;
        if (is_recent(&status)) is_settled = false;
        known.changed[i] = status.st_ctim;
    }
    if (is_current) return;

    known.is_settled = is_settled;
    known.count = 0;
    for (unsigned i = 0; i < symbols->directory_count; i++) {
        add_folder(resources->program, symbols->directories[i]);
    }
    drop_files_without_id();
    symbols->indexed = known.files;
    symbols->indexed_count = known.count;
}
