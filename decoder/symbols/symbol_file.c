#include "symbols/symbol_file.h"

#include "base/vector.h"

enum { TEXT_STEP = 64 << 10 };

bool pd_symbol_file_open(const pd_symbol_source *source, const pd_file_query *query,
                         pd_symbol_file *file) {
    if (!source->files.open || source->cx->stopped || query->candidate >= PD_MAX_CANDIDATES)
        return false;
    pd_file_request request = {.kind = query->kind,
                               .candidate = query->candidate,
                               .pid = query->pid,
                               .build_id = query->build_id};
    /* A path that was cut short could name another file. */
    if (query->path.size < sizeof request.path)
        pd_copy_into(request.path, sizeof request.path - 1, query->path);
    *file = (pd_symbol_file){.source = source};
    return source->files.open(source->files.context, &request, &file->info);
}

void pd_symbol_file_close(const pd_symbol_file *file) {
    file->source->files.close(file->source->files.context, file->info.handle);
}

static int64_t read_some(const pd_symbol_file *file, uint64_t offset, uint8_t *buffer,
                         size_t size) {
    const pd_files *files = &file->source->files;
    return files->read(files->context, file->info.handle, offset, buffer, size);
}

pd_bytes pd_symbol_file_read(const pd_symbol_file *file, uint64_t offset, uint64_t size) {
    if (size == 0 || pd_add_capped(offset, size) > file->info.size) return (pd_bytes){0};
    uint8_t *block = pd_resize(file->source->cx, NULL, size, 1);
    if (!block) return (pd_bytes){0};
    for (size_t done = 0; done < size;) {
        int64_t got = read_some(file, offset + done, block + done, (size_t)size - done);
        if (got <= 0) {
            pd_release(file->source->cx, block);
            return (pd_bytes){0};
        }
        done += (size_t)got;
    }
    return pd_bytes_at(block, (size_t)size);
}

pd_bytes pd_symbol_file_read_all(const pd_symbol_file *file) {
    if (file->info.size) return pd_symbol_file_read(file, 0, file->info.size);
    pd_context *cx = file->source->cx;
    pd_buffer text = {0};
    while (PD_RESERVE(cx, &text, (size_t)TEXT_STEP)) {
        size_t start = PD_ADD_UNSET(&text, TEXT_STEP);
        int64_t got = read_some(file, start, &PD_AT(&text, start), TEXT_STEP);
        if (got < 0) break;
        PD_TRUNCATE(&text, start + (size_t)got);
        if (got == 0) return pd_buffer_bytes(&text);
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
    pd_copy_into(id.bytes, sizeof id.bytes, bytes);
    if (memcmp(id.bytes, zeros, sizeof zeros) != 0) id.size = (uint8_t)bytes.size;
    return id;
}
