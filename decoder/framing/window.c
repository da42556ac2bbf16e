#include "framing/window.h"

#include "common/sanitizer.h"

/* The buffer starts at this size and doubles each time it has been filled, so that small files stay
 * cheap. */
enum { FIRST_READ = PD_OR_TINY(32 << 10, 16) };

/* Moves the unread bytes to the front of a buffer that has space for more. */
static bool make_space(pd_window *window, size_t wanted) {
    pd_cursor *unread = &window->unread;
    if (unread->left && unread->at != window->buffer)
        memmove(window->buffer, unread->at, unread->left);
    unread->at = window->buffer;
    if (window->buffer) pd_discard(window->buffer + unread->left, window->capacity - unread->left);
    /* Half of it is kept free, or looking ahead would copy the same bytes again and again. */
    bool crowded = unread->left >= window->capacity / 2 && wanted > window->capacity / 2;
    if (!crowded && window->capacity >= window->read_size) return true;
    uint64_t capacity = pd_max(FIRST_READ, (uint64_t)window->capacity * 2);
    uint8_t *buffer = pd_resize(window->source->raw.cx, window->buffer, capacity, 1);
    if (!buffer) return false;
    unread->at = window->buffer = buffer;
    window->capacity = (size_t)capacity;
    return true;
}

static size_t used_size(const pd_window *window) {
    return window->buffer ? (size_t)(window->unread.at - window->buffer) + window->unread.left : 0;
}

bool pd_window_fill(pd_window *window, size_t size) {
    /*@ loop invariant SOUND_WINDOW(window);
        loop assigns SLID(window); */
    while (window->unread.left < size) {
        if (window->input_ended || window->read_offset >= window->end) return false;
        if (used_size(window) == window->capacity && !make_space(window, size)) return false;
        size_t used = used_size(window), space = window->capacity - used;
        uint8_t *unfilled = window->buffer + used;
        pd_unpoison(unfilled, space);
        size_t count = pd_source_read(window->source, window->part, window->read_offset, unfilled,
                                      pd_clamp(window->end - window->read_offset, space));
        pd_poison(unfilled + count, space - count);
        window->input_ended = count == 0;
        window->unread.left += count;
        window->read_offset += count;
    }
    return true;
}

bool pd_window_skip(pd_window *window, uint64_t size) {
    /*@ loop invariant SOUND_WINDOW(window);
        loop assigns SLID(window), size; */
    while (size && pd_window_need(window, 1))
        size -= pd_take_bytes(&window->unread, pd_min(size, window->unread.left)).size;
    return size == 0;
}

void pd_window_release(pd_window *window) {
    pd_release(window->source->raw.cx, window->buffer);
    window->read_offset = pd_window_offset(window);
    window->unread = (pd_cursor){0};
    window->buffer = NULL;
    window->capacity = 0;
}
