#include "service/decoding/storage.h"

#include <errno.h>
#include <unistd.h>

#include "service/base/loop.h"
#include "service/spawner/channel.h"

enum { RETRY_MS = 250 };

static uint64_t outstanding(const storage_space *space) {
    return space->ordered - space->answered;
}

static bool order_one(storage_space *space) {
    if (spawner_order_file(space->spawner)) {
        space->ordered++;
        return true;
    }
    if (errno != EAGAIN && !outstanding(space)) {
        space->last_failure = space->answered = ++space->ordered;
    }
    return false;
}

bool storage_is_failing(const storage_space *space) {
    return space->last_failure && space->last_failure == space->answered;
}

static uint64_t missing(const storage_space *space) {
    return STORAGE_EMPTY_FILES - space->empty_count - outstanding(space);
}

void storage_replenish(storage_space *space, bool is_busy) {
    if (!storage_is_failing(space)) {
        if (is_busy && missing(space) < STORAGE_EMPTY_FILES / 2) return;
        while (missing(space) && order_one(space)) continue;
    } else if (!outstanding(space) && clock_microseconds() >= space->next_retry) {
        space->next_retry = loop_deadline(RETRY_MS);
        order_one(space);
    }
}

bool storage_receive(storage_space *space) {
    do {
        int fd;
        if (!spawner_receive_file(space->spawner, &fd)) {
            if (errno == EAGAIN) return true;
            space->last_failure = space->answered = space->ordered;
            return false;
        }
        space->answered++;
        if (fd >= 0) {
            space->empty_files[space->empty_count++] = fd;
        } else {
            space->last_failure = space->answered;
        }
    } while (outstanding(space));
    return true;
}

bool storage_could_take(const storage_space *space, const account_list *accounts,
                        const client_account *asker, uint64_t size) {
    if (size <= space->limit - space->used) return true;
    uint64_t wanted = pd_add_capped(asker->stored_bytes, size), kept = 0;
    for (client_account *each = TAILQ_FIRST(&accounts->all); each; each = TAILQ_NEXT(each, link)) {
        kept += pd_min(each->stored_bytes, wanted);
    }
    return size <= space->limit - kept;
}

file_opening stored_file_open(storage_space *space, client_account *account, stored_file *file) {
    if (file->is_open) return FILE_OPEN;
    if (!space->empty_count) {
        if (!file->order) file->order = space->ordered + 1;
        if (space->last_failure < file->order && !outstanding(space)) order_one(space);
        return space->last_failure < file->order ? FILE_TRY_LATER : FILE_FAILED;
    }
    int fd = space->empty_files[--space->empty_count];
    *file = (stored_file){.is_open = true, .fd = fd, .account = account};
    return FILE_OPEN;
}

static ssize_t write_some(stored_file *file, pd_bytes bytes) {
    if (!pd_space_left(&file->start))
        return pwrite(file->fd, bytes.data, bytes.size, (off_t)(file->size - file->start.used));
    bytes.size = pd_clamp(bytes.size, pd_space_left(&file->start));
    pd_write_bytes(&file->start, bytes);
    return (ssize_t)bytes.size;
}

bool stored_file_append(storage_space *space, stored_file *file, const void *bytes, size_t size) {
    while (size > space->limit - space->used) {
        if (!space->make_room(space->owner, file->account, size)) return false;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = write_some(file, pd_bytes_at((const char *)bytes + done, size - done));
        bool is_disk_full = count < 0 && (errno == ENOSPC || errno == EDQUOT);
        if (is_disk_full && space->make_room(space->owner, file->account, size - done)) continue;
        if (count <= 0) return false;
        done += (size_t)count;
        file->size += (uint64_t)count;
        file->account->stored_bytes += (uint64_t)count;
        space->used += (uint64_t)count;
    }
    return true;
}

ssize_t stored_file_read(const stored_file *file, void *buffer, size_t size, uint64_t offset) {
    if (offset >= file->start.used)
        return pread(file->fd, buffer, size, (off_t)(offset - file->start.used));
    size = pd_clamp(file->start.used - offset, size);
    memcpy(buffer, file->start.buffer + offset, size);
    return (ssize_t)size;
}

void stored_file_close(storage_space *space, stored_file *file) {
    if (!file->is_open) return;
    /* An upload has no `start`, so a file that a worker has held never serves again. */
    if (pd_space_left(&file->start) && missing(space) && !storage_is_failing(space))
        space->empty_files[space->empty_count++] = file->fd;
    else
        close(file->fd);
    file->account->stored_bytes -= file->size;
    space->used -= file->size;
    *file = (stored_file){0};
}
