#include "service/spawner/symbol_index.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/checked.h"
#include "job/values.h"
#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/supervisor.h"

enum { SETTLING_SECONDS = 2, MAX_TIME_MS = 60000 };

/* Well below the number of files that a worker may ask for. */
enum { FILES_PER_WORKER = 16384 };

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

static bool append(symbol_index *index, int directory, const char *name) {
    if (index->count == index->capacity) {
        size_t capacity = 2 * index->capacity + 16;
        indexed_symbol_file *grown = reallocarray(index->files, capacity, sizeof *grown);
        if (!grown) return false;
        index->files = grown;
        index->capacity = capacity;
    }
    indexed_symbol_file *file = &index->files[index->count++];
    *file = (indexed_symbol_file){.directory = directory};
    snprintf(file->name, sizeof file->name, "%s", name);
    return true;
}

/* After a failure that may pass, the folders are read again for the next upload. */
static void note_failure(symbol_index *index) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) index->is_settled = false;
}

static void add_name(symbol_index *index, int directory, const char *name) {
    struct stat status;
    int fd = file_open_beneath(directory, name, FOLLOW_LINKS_INSIDE, &status);
    if (fd < 0) {
        note_failure(index);
        return;
    }
    close(fd);
    if (!append(index, directory, name) || is_recent(&status)) index->is_settled = false;
}

static void add_names(symbol_index *index, int directory) {
    int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        note_failure(index);
        file_close(&fd);
        return;
    }
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (entry->d_type != DT_DIR) add_name(index, directory, entry->d_name);
    }
    closedir(folder);
}

static void add_folder(symbol_index *index, int program, int directory) {
    size_t first = index->count;
    add_names(index, directory);
    for (; first < index->count; first += FILES_PER_WORKER) {
        size_t count = pd_clamp(index->count - first, FILES_PER_WORKER);
        if (!read_build_ids(program, index->files + first, count)) index->is_settled = false;
    }
}

static void drop_files_without_id(symbol_index *index) {
    size_t kept = 0;
    for (size_t i = 0; i < index->count; i++) {
        if (index->files[i].build_id.size) index->files[kept++] = index->files[i];
    }
    index->count = kept;
}

void symbol_index_refresh(symbol_index *index, spawner_resources *resources) {
    sandbox_symbols *symbols = &resources->symbols;
    bool is_current = index->is_settled, is_settled = true;
    for (unsigned i = 0; i < symbols->directory_count; i++) {
        struct stat status;
        if (fstat(symbols->directories[i], &status) != 0) continue;
        if (memcmp(&status.st_ctim, &index->changed[i], sizeof status.st_ctim) != 0)
            is_current = false;
        if (is_recent(&status)) is_settled = false;
        index->changed[i] = status.st_ctim;
    }
    if (is_current) return;

    index->is_settled = is_settled;
    index->count = 0;
    for (unsigned i = 0; i < symbols->directory_count; i++) {
        add_folder(index, resources->program, symbols->directories[i]);
    }
    drop_files_without_id(index);
    symbols->indexed = index->files;
    symbols->indexed_count = index->count;
}
