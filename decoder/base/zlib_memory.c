#include "base/zlib_memory.h"

static void *allocate(void *cx, uInt count, uInt width) {
    return pd_allocate(cx, count, width);
}

static void release(void *cx, void *block) {
    pd_release(cx, block);
}

z_stream pd_zlib_stream(pd_context *cx) {
    return (z_stream){.zalloc = allocate, .zfree = release, .opaque = cx};
}
