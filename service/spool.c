#include "service/spool.h"

#include <unistd.h>

#include "service/spawner.h"

bool spool_has_space(const spool_space *space, uint64_t size) {
    return size <= space->limit - space->used;
}

bool spool_file_open(spool_space *space, spool_file *file) {
    int fd = spawner_make_file(space->spawner);
    *file = (spool_file){.is_open = fd >= 0, .fd = fd};
    return file->is_open;
}

bool spool_file_append(spool_space *space, spool_file *file, const void *bytes, size_t size) {
    if (!spool_has_space(space, size)) return false;
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(file->fd, (const char *)bytes + done, size - done, (off_t)file->size);
        if (count <= 0) return false;
        done += (size_t)count;
        file->size += (uint64_t)count;
        space->used += (uint64_t)count;
    }
    return true;
}

void spool_file_close(spool_space *space, spool_file *file) {
    if (!file->is_open) return;
    close(file->fd);
    space->used -= file->size;
    *file = (spool_file){0};
}
