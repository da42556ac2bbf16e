#include "symbols/lent.h"

#include "base/vector.h"

enum { TEXT_STEP = 64 << 10 };

bool pd_lent_open(const pd_lender *lender, const pd_loan *loan, pd_lent *lent) {
    if (!lender->files.open || lender->cx->stopped || loan->candidate >= PD_MAX_CANDIDATES)
        return false;
    pd_file_request request = {.kind = loan->kind,
                               .candidate = loan->candidate,
                               .pid = loan->pid,
                               .build_id = loan->build_id};
    /* A path that was cut short could name another file. */
    if (loan->path.size < sizeof request.path) pd_copy(request.path, loan->path);
    *lent = (pd_lent){.lender = lender};
    return lender->files.open(lender->files.context, &request, &lent->file);
}

void pd_lent_close(const pd_lent *lent) {
    lent->lender->files.close(lent->lender->files.context, lent->file.handle);
}

static int64_t read_some(const pd_lent *lent, uint64_t offset, uint8_t *buffer, size_t size) {
    const pd_files *files = &lent->lender->files;
    return files->read(files->context, lent->file.handle, offset, buffer, size);
}

pd_bytes pd_lent_read(const pd_lent *lent, uint64_t offset, uint64_t size) {
    if (size == 0 || pd_add_capped(offset, size) > lent->file.size) return (pd_bytes){0};
    uint8_t *block = pd_resize(lent->lender->cx, NULL, size, 1);
    if (!block) return (pd_bytes){0};
    for (size_t done = 0; done < size;) {
        int64_t got = read_some(lent, offset + done, block + done, (size_t)size - done);
        if (got <= 0) {
            pd_release(lent->lender->cx, block);
            return (pd_bytes){0};
        }
        done += (size_t)got;
    }
    return pd_bytes_at(block, (size_t)size);
}

pd_bytes pd_lent_read_to_end(const pd_lent *lent) {
    if (lent->file.size) return pd_lent_read(lent, 0, lent->file.size);
    pd_context *cx = lent->lender->cx;
    pd_buffer text = {0};
    while (PD_RESERVE(cx, &text, (size_t)TEXT_STEP)) {
        int64_t got = read_some(lent, text.count, text.items + text.count, TEXT_STEP);
        if (got == 0) return pd_buffer_bytes(&text);
        if (got < 0) break;
        text.count += (size_t)got;
    }
    pd_release(cx, text.items);
    return (pd_bytes){0};
}

bool pd_build_id_fits(const pd_build_id *recorded, const pd_build_id *found) {
    return (recorded->padded || recorded->size == found->size) &&
           !memcmp(recorded->bytes, found->bytes, PD_MAX_BUILD_ID);
}

pd_build_id pd_build_id_from(pd_bytes bytes) {
    static const uint8_t zeros[PD_MAX_BUILD_ID];
    pd_build_id id = {0};
    bytes.size = pd_clamp(bytes.size, PD_MAX_BUILD_ID);
    pd_copy(id.bytes, bytes);
    if (memcmp(id.bytes, zeros, sizeof zeros) != 0) id.size = (uint8_t)bytes.size;
    return id;
}
