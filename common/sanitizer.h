/* Tells ASan and MSan about memory that we hand out ourselves. They only see the blocks that malloc
 * made, so an overflow inside a vector or a buffer would pass unseen. In a build without them, all
 * of this compiles to nothing. */
#ifndef PD_COMMON_SANITIZER_H
#define PD_COMMON_SANITIZER_H

#include <perfdecode/bytes.h>

#ifdef __has_feature
#define PD_HAS_FEATURE(name) __has_feature(name)
#else
#define PD_HAS_FEATURE(name) 0
#endif

/* The compiler is asked, so that no build script can forget to say it. */
#if defined(__SANITIZE_ADDRESS__) || PD_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define PD_ASAN 1
#else
#define PD_ASAN 0
#endif

#if PD_HAS_FEATURE(memory_sanitizer)
#include <sanitizer/msan_interface.h>
#define PD_MSAN 1
#else
#define PD_MSAN 0
#endif

#define PD_SANITIZED (PD_ASAN || PD_MSAN)

/* How many poisoned bytes to leave between two objects that share a block. */
enum { PD_RED_ZONE = PD_ASAN ? 16 : 0 };

/* From now on, ASan reports any access to these bytes. */
static inline void pd_poison(const void *bytes, size_t size) {
#if PD_ASAN
    __asan_poison_memory_region(bytes, size);
#endif
    (void)bytes, (void)size;
}

static inline void pd_unpoison(const void *bytes, size_t size) {
#if PD_ASAN
    __asan_unpoison_memory_region(bytes, size);
#endif
    (void)bytes, (void)size;
}

/* Poisons bytes whose content no longer counts. MSan treats them as never written. */
static inline void pd_discard(const void *bytes, size_t size) {
#if PD_MSAN
    __msan_allocated_memory(bytes, size);
#endif
    pd_poison(bytes, size);
}

/* Poisons the start of what follows `bytes` in their buffer, such as the next record, and returns
 * that range. Give it to pd_lift_fence before the buffer is used again. */
static inline pd_bytes pd_fence_after(pd_bytes bytes) {
    pd_bytes fence = {0};
#if PD_ASAN
    enum { WIDEST = 256 };
    if (!bytes.data) return fence;
    fence.data = bytes.data + bytes.size;
    const uint8_t *poisoned = __asan_region_is_poisoned((void *)fence.data, WIDEST);
    fence.size = poisoned ? (size_t)(poisoned - fence.data) : WIDEST;
    pd_poison(fence.data, fence.size);
#endif
    (void)bytes;
    return fence;
}

static inline void pd_lift_fence(pd_bytes fence) {
    pd_unpoison(fence.data, fence.size);
}

#endif
