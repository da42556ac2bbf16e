/* A buffer that slides over the records of one part. */
#ifndef PD_FRAMING_WINDOW_H
#define PD_FRAMING_WINDOW_H

#include "common/cursor.h"
#include "container/source.h"

typedef struct pd_window {
    pd_source *source;
    uint32_t part;
    pd_cursor unread;     /* taking from it advances the window */
    uint64_t read_offset; /* of the byte after `unread` */
    uint64_t end;         /* no byte from here on is read */
    bool input_ended;

    uint8_t *buffer;
    size_t capacity;
    size_t read_size; /* what the buffer grows to when nothing forces it further */
} pd_window;

static inline uint64_t pd_window_offset(const pd_window *window) {
    return window->read_offset - window->unread.left;
}

PD_MUST_USE bool pd_window_fill(pd_window *window, size_t size);

/* Reads until `size` bytes are unread; false if there are not that many. It waits for no more than
 * that, so a pipe is decoded as it arrives. The unread bytes may move. */
static inline PD_MUST_USE bool pd_window_need(pd_window *window, size_t size) {
    return size <= window->unread.left || pd_window_fill(window, size);
}

/* Moves on by any distance; false if the part ends first. */
PD_MUST_USE bool pd_window_skip(pd_window *window, uint64_t size);

void pd_window_release(pd_window *window);

#endif
