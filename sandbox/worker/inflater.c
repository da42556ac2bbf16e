#include "sandbox/worker/inflater.h"

#include <libdeflate.h>

/* libdeflate passes its allocator no context, so the one block that it may have waits here. */
static void *unused_scratch;

static void *take_scratch(size_t size) {
    void *block = size <= PD_INFLATER_SCRATCH ? unused_scratch : NULL;
    unused_scratch = NULL;
    return block;
}

static void leave_scratch(void *block) {
    (void)block;
}

bool inflater_run(void *scratch, pd_bytes stream, void *content, size_t size) {
    unused_scratch = scratch;
    libdeflate_set_memory_allocator(take_scratch, leave_scratch);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor) return false;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decompressor, stream.data, stream.size, content, size, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS;
}
