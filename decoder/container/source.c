#include "container/source.h"

enum { WRAPPER_MAGIC = 4, FIRST_LOAD = PD_OR_TINY(64 << 10, 24) };

bool pd_source_open(pd_source *source, pd_context *cx, const pd_input *input) {
    *source = (pd_source){.raw = {.cx = cx, .input = *input}};
    pd_buffer magic = {0};
    pd_source_load_up_to(source, 0, WRAPPER_MAGIC, &magic);
    source->wrapper = pd_wrapper_of(pd_buffer_bytes(&magic));
    PD_VECTOR_RELEASE(cx, &magic);
    if (source->wrapper != PD_WRAPPER_NONE) {
        PD_CLEAR(&source->start); /* the magic is no part of the content */
        source->unwrapper = pd_unwrapper_open(&source->raw, source->wrapper);
    }
    return !cx->stopped;
}

size_t pd_source_read(pd_source *source, uint32_t part, uint64_t offset, void *buffer,
                      size_t size) {
    if (part != 0) return pd_raw_read(&source->raw, part, offset, buffer, size);
    pd_buffer *start = &source->start;
    if (offset < start->count) return pd_read_kept(start, offset, buffer, size);
    size_t count = source->unwrapper ? pd_unwrapper_read(source->unwrapper, offset, buffer, size)
                                     : pd_raw_read(&source->raw, 0, offset, buffer, size);
    if (source->raw.input.seekable || offset != start->count) return count;
    pd_bytes kept = pd_bytes_at(buffer, pd_clamp(PD_SOURCE_START - start->count, count));
    return pd_buffer_add(source->raw.cx, start, kept) ? count : 0;
}

bool pd_source_load(pd_source *source, uint64_t offset, uint64_t size, pd_buffer *buffer) {
    for (uint64_t done = 0; done < size;) {
        size_t step = pd_clamp(size - done, FIRST_LOAD + buffer->count / 2);
        pd_byte_writer w = pd_buffer_writer(source->raw.cx, buffer, step);
        if (!w.capacity) return false;
        w.used = pd_source_read(source, 0, pd_add_capped(offset, done), w.buffer, step);
        pd_buffer_commit(buffer, &w);
        if (!w.used) return false;
        done += w.used;
    }
    return true;
}

bool pd_source_has(pd_source *source, uint32_t part, uint64_t offset) {
    uint8_t byte;
    return pd_source_read(source, part, offset, &byte, 1) == 1;
}

void pd_source_check_wrapper(pd_source *source) {
    if (source->unwrapper) PD_IGNORE(pd_source_has(source, 0, UINT64_MAX));
}
