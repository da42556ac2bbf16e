#include "service/decoding/storage.h"

#include <errno.h>
#include <unistd.h>

#include "common/checked.h"

bool storage_could_take(const storage_space *space, const account_list *accounts,
                        const client_account *asker, uint64_t size) {
    if (size <= space->limit - space->used) return true;
    uint64_t wanted = pd_add_capped(asker->stored_bytes, size), kept = 0;
    for (client_account *each = TAILQ_FIRST(&accounts->connected); each;
         each = TAILQ_NEXT(each, link)) {
        kept += pd_min(each->stored_bytes, wanted);
    }
    return size <= space->limit - kept;
}

file_opening stored_file_open(storage_space *space, client_account *account, stored_file *file) {
    if (file->is_open) return FILE_OPEN;
    int fd = file_pool_take(&space->empty_files, &file->order);
    if (fd < 0) return fd == FILE_POOL_PENDING ? FILE_TRY_LATER : FILE_FAILED;
    *file = (stored_file){.is_open = true, .fd = fd, .account = account};
    return FILE_OPEN;
}

bool stored_file_append(storage_space *space, stored_file *file, const void *bytes, size_t size) {
    while (size > space->limit - space->used) {
        if (!space->make_room(space->owner, file->account, size)) return false;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(file->fd, (const char *)bytes + done, size - done, (off_t)file->size);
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

void stored_file_close(storage_space *space, stored_file *file) {
    if (!file->is_open) return;
    close(file->fd);
    file->account->stored_bytes -= file->size;
    space->used -= file->size;
    *file = (stored_file){0};
}
