#include "service/spawner/symbol_index.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"
#include "service/spawner/elf_build_id.h"
#include "service/spawner/errand.h"

enum { TIMEOUT_MS = 5000, SETTLING_SECONDS = 2 };

static size_t read_at(void *file, uint64_t offset, uint8_t *buffer, size_t size) {
    ssize_t count = offset <= INT64_MAX ? pread(*(int *)file, buffer, size, (off_t)offset) : -1;
    return count > 0 ? (size_t)count : 0;
}

static void tell_build_id(int file, int channel) {
    pd_build_id id = elf_build_id(read_at, &file);
    PD_IGNORE(write(channel, &id, sizeof id));
}

/* False if the reader is of no more use. */
static bool ask_build_id(errand reader, int file, pd_build_id *id) {
    if (!errand_send(reader, file)) return false;
    if (poll(&(struct pollfd){.fd = reader.channel, .events = POLLIN}, 1, TIMEOUT_MS) == 0) {
        kill(reader.pid, SIGKILL);
        return false;
    }
    return recv(reader.channel, id, sizeof *id, MSG_DONTWAIT) == sizeof *id;
}

static bool append(symbol_index *index, const indexed_symbol_file *file) {
    if (index->count == index->capacity) {
        size_t capacity = 2 * index->capacity + 16;
        indexed_symbol_file *grown = reallocarray(index->files, capacity, sizeof *grown);
        if (!grown) return false;
        index->files = grown;
        index->capacity = capacity;
    }
    index->files[index->count++] = *file;
    return true;
}

/* A change in the same tick of the file system's clock would not show, either. */
static bool is_recent(const struct stat *status) {
    time_t now = time(NULL);
    return status->st_ctime > now - SETTLING_SECONDS && status->st_ctime < now + SETTLING_SECONDS;
}

/* After a failure that may pass, the index is read again for the next upload. */
static void note_failure(symbol_index *index) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) index->is_settled = false;
}

static void add_file(symbol_index *index, errand reader, int directory, const char *name) {
    struct stat status;
    int fd = file_open_beneath(directory, name, FOLLOW_LINKS_INSIDE, &status);
    if (fd < 0) {
        note_failure(index);
        return;
    }
    indexed_symbol_file file = {.directory = directory};
    snprintf(file.name, sizeof file.name, "%s", name);
    if (!ask_build_id(reader, fd, &file.build_id) ||
        (file.build_id.size && !append(index, &file)) || is_recent(&status)) {
        index->is_settled = false;
    }
    close(fd);
}

static void add_folder(symbol_index *index, errand reader, int directory) {
    int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        note_failure(index);
        file_close(&fd);
        return;
    }
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (entry->d_type != DT_DIR) add_file(index, reader, directory, entry->d_name);
    }
    closedir(folder);
}

void symbol_index_refresh(symbol_index *index, sandbox_symbols *symbols) {
    bool is_current = index->is_settled, is_settled = true;
    for (unsigned i = 0; i < symbols->directory_count; i++) {
        struct stat status;
        if (fstat(symbols->directories[i], &status) != 0) continue;
        if (memcmp(&status.st_ctim, &index->changed[i], sizeof status.st_ctim) != 0)
            is_current = false;
        if (is_recent(&status)) is_settled = false;
        index->changed[i] = status.st_ctim;
    }
    if (is_current || symbols->directory_count == 0) return;

    errand reader = errand_start("perfdecode-ids", SCMP_SYS(pread64), tell_build_id);
    index->is_settled = is_settled && reader.channel >= 0;
    if (reader.channel < 0) return;
    index->count = 0;
    for (unsigned i = 0; i < symbols->directory_count; i++) {
        add_folder(index, reader, symbols->directories[i]);
    }
    close(reader.channel); /* the spawner's children need no waiting for */
    symbols->indexed = index->files;
    symbols->indexed_count = index->count;
}
