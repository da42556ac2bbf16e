#include "service/spool.h"

#include <errno.h>
#include <unistd.h>

#include "common/checked.h"

bool spool_could_take(const spool_space *space, const account_list *accounts,
                      const client_account *asker, uint64_t size) {
    if (size <= space->limit - space->used) return true;
    uint64_t wanted = pd_add_capped(asker->spool_bytes, size), kept = 0;
    for (client_account *each = TAILQ_FIRST(&accounts->connected); each;
         each = TAILQ_NEXT(each, link)) {
        kept += pd_min(each->spool_bytes, wanted);
    }
    return size <= space->limit - kept;
}

spool_opening spool_file_open(spool_space *space, client_account *account, spool_file *file) {
    if (file->is_open) return SPOOL_OPEN;
    int fd = stock_take(&space->stock, &file->order);
    if (fd < 0) return fd == STOCK_PENDING ? SPOOL_TRY_LATER : SPOOL_FAILED;
    *file = (spool_file){.is_open = true, .fd = fd, .account = account};
    return SPOOL_OPEN;
}

bool spool_file_append(spool_space *space, spool_file *file, const void *bytes, size_t size) {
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
        file->account->spool_bytes += (uint64_t)count;
        space->used += (uint64_t)count;
    }
    return true;
}

void spool_file_close(spool_space *space, spool_file *file) {
    if (!file->is_open) return;
    close(file->fd);
    file->account->spool_bytes -= file->size;
    space->used -= file->size;
    *file = (spool_file){0};
}
