#include "bundle/symbol_file.h"

#include <inttypes.h>

#include "base/expansion.h"
#include "base/optional.h"
#include "base/vector.h"
#include "common/cursor.h"

enum { TEXT_STEP = PD_OR_TINY(64 << 10, 24) };

bool pd_symbol_file_open(const pd_file_provider *provider, pd_file_request *request, pd_bytes path,
                         pd_symbol_file *file) {
    if (!provider->files.open || provider->cx->stopped) return false;
    /* A path that was cut short could name another file. */
    if (path.size < sizeof request->path)
        pd_copy_into(request->path, sizeof request->path - 1, path);
    *file = (pd_symbol_file){.provider = provider, .owns_handle = true};
    if (!provider->files.open(provider->files.context, request, &file->info)) return false;
    /* What a bundle earns is in its index. */
    if (request->kind != PD_FILE_SYMBOL_BUNDLE) pd_count_symbol_file(provider->cx, file->info.size);
    return true;
}

void pd_symbol_file_close(const pd_symbol_file *file) {
    const pd_files *files = &file->provider->files;
    if (file->owns_handle) files->close(files->context, file->info.handle);
    pd_release_bytes(file->provider->cx, file->content);
}

void pd_symbol_file_narrow(pd_symbol_file *file, pd_range range) {
    uint64_t skipped = pd_min(range.start, file->info.size);
    file->info.size = pd_min(range.size, file->info.size - skipped);
    file->start += skipped;
}

int64_t pd_symbol_file_read_some(const pd_symbol_file *file, uint64_t offset, void *buffer,
                                 size_t size) {
    const pd_files *files = &file->provider->files;
    /* Only a whole file of the caller's can have an unknown size. */
    if (file->info.size || file->start || !file->owns_handle)
        size = pd_clamp(file->info.size - pd_min(offset, file->info.size), size);
    if (!size) return 0;
    if (!file->content.data)
        return files->read(files->context, file->info.handle, file->start + offset, buffer, size);
    pd_cursor c = pd_after(pd_cursor_over(file->content, false), file->start + offset);
    pd_load(&c, buffer, size);
    return (int64_t)size;
}

/* Parsers take bytes that are missing for a part that the file lacks, so they would not warn. */
static pd_bytes give_up(const pd_symbol_file *file, uint64_t offset, void *block) {
    pd_context *cx = file->provider->cx;
    pd_report(pd_warnings_of(cx), PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0),
              "a symbol file or bundle could not be read at byte %" PRIu64
              ", so names may be missing",
              file->start + offset);
    pd_release(cx, block);
    return (pd_bytes){0};
}

pd_bytes pd_symbol_file_read(const pd_symbol_file *file, uint64_t offset, uint64_t size) {
    if (size == 0 || pd_add_capped(offset, size) > file->info.size) return (pd_bytes){0};
    uint8_t *block = pd_resize(file->provider->cx, NULL, size, 1);
    if (!block) return (pd_bytes){0};
    for (size_t done = 0; done < size;) {
        int64_t got =
            pd_symbol_file_read_some(file, offset + done, block + done, (size_t)size - done);
        if (got <= 0) return give_up(file, offset + done, block);
        done += (size_t)got;
    }
    return pd_bytes_at(block, (size_t)size);
}

pd_bytes pd_symbol_file_read_up_to(const pd_symbol_file *file, uint64_t offset, uint64_t size) {
    return pd_symbol_file_read(file, offset, pd_min(size, file->info.size - offset));
}

pd_bytes pd_symbol_file_read_all(const pd_symbol_file *file) {
    if (file->info.size) return pd_symbol_file_read(file, 0, file->info.size);
    pd_context *cx = file->provider->cx;
    pd_buffer text = {0};
    while (PD_RESERVE(cx, &text, (size_t)TEXT_STEP)) {
        size_t start = PD_ADD_UNSET(&text, TEXT_STEP);
        int64_t got = pd_symbol_file_read_some(file, start, &PD_AT(&text, start), TEXT_STEP);
        if (got < 0) return give_up(file, start, text.items);
        PD_TRUNCATE(&text, start + (size_t)got);
        if (got == 0) return pd_buffer_bytes(&text);
    }
    pd_release(cx, text.items);
    return (pd_bytes){0};
}
