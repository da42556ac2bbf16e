#include "sandbox/worker/writing.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "common/cursor.h"
#include "sandbox/child/channel.h"

writing writing_open(int ring) {
    void *memory = mmap(NULL, OUTPUT_RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
    if (memory == MAP_FAILED) return (writing){0};
    return (writing){.ring = memory, .pending = pd_byte_writer_over(memory, OUTPUT_SLOT_SIZE)};
}

static bool write_to_socket(pd_bytes bytes) {
    while (bytes.size) {
        ssize_t written = write(WORKER_OUTPUT, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes = (pd_bytes){bytes.data + written, bytes.size - (size_t)written};
    }
    return true;
}

static void hand_over_slot(writing *w) {
    channel_post(&(worker_message){.kind = MESSAGE_OUTPUT, .output_size = w->pending.used});
    channel_await_replies(OUTPUT_SLOTS - 1);
    w->slot = (w->slot + 1) % OUTPUT_SLOTS;
    w->pending = pd_byte_writer_over(w->ring + w->slot * OUTPUT_SLOT_SIZE, OUTPUT_SLOT_SIZE);
}

/* The supervisor's core still has the slot in its cache. An ordinary store would first take each
 * line away from there, which is slow between cores that share no cache. The bytes must fit. */
static void write_past_the_cache(pd_byte_writer *w, pd_bytes bytes) {
    pd_cursor c = pd_cursor_over(bytes, false);
#ifdef __SSE2__
    enum { VECTOR = sizeof(__m128i) };
    PD_ASSERT(bytes.size <= pd_space_left(w));
    pd_write_bytes(w, pd_take_bytes(&c, pd_min(c.left, (VECTOR - w->used % VECTOR) % VECTOR)));
    pd_bytes whole = pd_take_bytes(&c, c.left - c.left % VECTOR);
    __m128i *to = (void *)(w->buffer + w->used);
    for (size_t i = 0; i < whole.size / VECTOR; i++)
        _mm_stream_si128(to + i, _mm_loadu_si128((const void *)(whole.data + i * VECTOR)));
    _mm_sfence();
    w->used += whole.size;
#endif
    pd_write_bytes(w, pd_rest(&c));
}

bool writing_write(void *context, pd_bytes bytes) {
    writing *w = context;
    if (!w->ring) return write_to_socket(bytes);
    for (pd_cursor c = pd_cursor_over(bytes, false); c.left;) {
        write_past_the_cache(&w->pending,
                             pd_take_bytes(&c, pd_min(c.left, pd_space_left(&w->pending))));
        if (!pd_space_left(&w->pending)) hand_over_slot(w);
    }
    return true;
}

void writing_finish(writing *w) {
    if (w->pending.used) hand_over_slot(w);
    channel_await_replies(0);
}
