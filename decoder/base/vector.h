/* Growing arrays. All zeros is an empty one, and its items move when it grows.
 *
 *     PD_VECTOR(pd_thread) threads = {0};
 *     pd_thread *thread = PD_PUSH(cx, &threads);
 *
 * Change `count` only through these macros, which keep the space beyond it poisoned.
 */
#ifndef PD_BASE_VECTOR_H
#define PD_BASE_VECTOR_H

#include "base/allocate.h"
#include "common/byte_writer.h"
#include "common/sanitizer.h"

#define PD_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define PD_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

/* The item at `index`, which can be assigned to. It asserts that there is such an item. */
#define PD_AT(vector, index) ((vector)->items[pd_checked_index(index, (vector)->count)])
#define PD_LAST(vector) PD_AT(vector, (vector)->count - 1)

/* Drops all items but the first `kept`. */
#define PD_TRUNCATE(vector, kept)                                                                  \
    pd_vector_truncate((vector)->items, &(vector)->count, kept, PD_ITEM_SIZE(vector))
#define PD_CLEAR(vector) PD_TRUNCATE(vector, 0)

/* Removes the last item, and gives its value. */
#define PD_POP(vector)                                                                             \
    __extension__({                                                                                \
        __typeof__(*(vector)->items) popped = PD_LAST(vector);                                     \
        PD_TRUNCATE(vector, (vector)->count - 1);                                                  \
        popped;                                                                                    \
    })

/* Makes the compiler insist that a macro's result is used. */
static inline PD_MUST_USE bool pd_must_use(bool succeeded) {
    return succeeded;
}

/* Makes sure that `more` items can be added without a move. False if there is no memory. */
#define PD_RESERVE(cx, vector, more)                                                               \
    pd_must_use((more) <= (vector)->capacity - (vector)->count ||                                  \
                pd_vector_grow(cx, &(vector)->items, (vector)->count, &(vector)->capacity,         \
                               pd_add_capped((vector)->count, more), PD_ITEM_SIZE(vector)))

/* After PD_RESERVE, adds `more` items for the caller to fill in. Gives the index of the first. */
#define PD_ADD_UNSET(vector, more)                                                                 \
    pd_vector_add_unset((vector)->items, &(vector)->count, (vector)->capacity, more,               \
                        PD_ITEM_SIZE(vector))

/* Adds a zeroed item and gives its address, or NULL. */
#define PD_PUSH(cx, vector)                                                                        \
    (PD_RESERVE(cx, vector, 1u)                                                                    \
         ? (__typeof__((vector)->items))memset(&(vector)->items[PD_ADD_UNSET(vector, 1)], 0,       \
                                               PD_ITEM_SIZE(vector))                               \
         : NULL)

/* After PD_RESERVE, adds a copy of `item`. */
#define PD_APPEND_RESERVED(vector, item)                                                           \
    __extension__({                                                                                \
        __typeof__(*(vector)->items) added = (item);                                               \
        (void)((vector)->items[PD_ADD_UNSET(vector, 1)] = added);                                  \
    })

/* Adds a copy of `item`. False if there is no memory. */
#define PD_APPEND(cx, vector, item)                                                                \
    pd_must_use(PD_RESERVE(cx, vector, 1u) && (PD_APPEND_RESERVED(vector, item), true))

/* Adds zeroed items until there are at least `wanted`. False if there is no memory. */
#define PD_EXTEND(cx, vector, wanted)                                                              \
    pd_must_use((wanted) <= (vector)->count ||                                                     \
                pd_vector_extend(cx, &(vector)->items, &(vector)->count, &(vector)->capacity,      \
                                 wanted, PD_ITEM_SIZE(vector)))

#define PD_VECTOR_RELEASE(cx, vector)                                                              \
    (pd_release(cx, (vector)->items), (void)memset(vector, 0, sizeof *(vector)))

/* For the macros. `items` is the address of a pointer of any type. */
PD_MUST_USE bool pd_vector_grow(pd_context *cx, void *items, size_t count, size_t *capacity,
                                uint64_t needed, size_t width);
PD_MUST_USE bool pd_vector_extend(pd_context *cx, void *items, size_t *count, size_t *capacity,
                                  size_t wanted, size_t width);

static inline size_t pd_vector_add_unset(void *block, size_t *count, size_t capacity, size_t more,
                                         size_t width) {
    size_t first = *count;
    PD_ASSERT(more <= capacity - first);
    if (more) pd_unpoison((uint8_t *)block + first * width, more * width);
    *count = first + more;
    return first;
}

static inline void pd_vector_truncate(void *block, size_t *count, size_t kept, size_t width) {
    PD_ASSERT(kept <= *count);
    if (kept < *count) pd_discard((uint8_t *)block + kept * width, (*count - kept) * width);
    *count = kept;
}

typedef PD_VECTOR(uint32_t) pd_index_list;
typedef PD_VECTOR(uint8_t) pd_buffer;

PD_MUST_USE bool pd_buffer_add(pd_context *cx, pd_buffer *buffer, pd_bytes bytes);

/* A writer for up to `size` bytes after the buffer's content. Without memory, all its writes fail.
 * Call pd_buffer_commit when it has written. */
static inline pd_byte_writer pd_buffer_writer(pd_context *cx, pd_buffer *buffer, size_t size) {
    if (!size || !PD_RESERVE(cx, buffer, size)) return pd_byte_writer_over(NULL, 0);
    pd_unpoison(buffer->items + buffer->count, size);
    return pd_byte_writer_over(buffer->items + buffer->count, size);
}

/* Adds to the buffer's content what its writer has written. */
static inline void pd_buffer_commit(pd_buffer *buffer, const pd_byte_writer *w) {
    buffer->count += w->used;
    if (pd_space_left(w)) pd_poison(buffer->items + buffer->count, pd_space_left(w));
}

static inline pd_bytes pd_buffer_bytes(const pd_buffer *buffer) {
    return pd_bytes_at(buffer->items, buffer->count);
}

/* A stable sort in O(n log n), and O(n) on sorted items. libc's qsort will not do: it calls
 * malloc and the kernel. False if there is no memory. */
typedef int pd_compare(const void *a, const void *b, void *context);
PD_MUST_USE bool pd_sort(pd_context *cx, void *items, size_t count, size_t width,
                         pd_compare *compare, void *context);

#define PD_SORT(cx, vector, compare, context)                                                      \
    pd_sort(cx, (vector)->items, (vector)->count, PD_ITEM_SIZE(vector), compare, context)

#endif
