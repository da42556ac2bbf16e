#include "compressed/lookahead.h"

#include "base/vector.h"

/* While the reader's samples are sorted and named, it takes no input. The queue must be as long as
 * a round of samples for the decompression to go on meanwhile. */
enum { CHUNK_SIZE = 3 * PD_ZSTD_BLOCK, MOST_CHUNKS = PD_OR_TINY(24, 3), FEWEST_CHUNKS = 2 };
enum {
    MOST_STEPS = PD_OR_TINY(64, 3),
    MOST_PAYLOADS = PD_OR_TINY(256, 4),
    MEMORY_OF_ALL_STREAMS = 32 << 20
};

/* One call of the decoder, and its state afterwards. */
struct step {
    size_t taken, given, wanted;
    const char *error;
};

/* The task that fills it owns it, from when it is submitted until it has been waited for. */
struct chunk {
    pd_executor_task task; /* first, so that the chunk can be found from it */
    pd_lookahead *owner;
    uint64_t payloads_added; /* when it was submitted; it may read only those */
    struct step steps[MOST_STEPS];
    size_t step_count;
    pd_cursor output;
    uint8_t bytes[CHUNK_SIZE];
};

struct pd_lookahead {
    /* Only the tasks use these, and they run one at a time. */
    struct {
        pd_zstd zstd;
        pd_cursor input;
        uint64_t payloads_begun;
    } decoder;

    /* Two rings. Their counters never wrap, so an item's place is its number modulo the size. */
    pd_buffer payloads[MOST_PAYLOADS];
    uint64_t payloads_added, payloads_finished;
    struct chunk *chunks[MOST_CHUNKS];
    size_t chunk_count;
    uint64_t chunks_submitted, chunks_finished;

    pd_context *cx;
    size_t next_step, payload_taken; /* in the oldest chunk and payload */
};

static void fill_chunk(pd_executor_task *task) {
    struct chunk *chunk = (struct chunk *)task;
    __typeof__(chunk->owner->decoder) *decoder = &chunk->owner->decoder;
    size_t used = 0;
    /* With space for more than a block, the decoder never holds output back. */
    while (pd_zstd_is_in_frame(&decoder->zstd) && chunk->step_count < MOST_STEPS &&
           CHUNK_SIZE - used > PD_ZSTD_BLOCK) {
        if (!decoder->input.left) {
            if (decoder->payloads_begun == chunk->payloads_added) break;
            const pd_buffer *next =
                &chunk->owner->payloads[decoder->payloads_begun++ % MOST_PAYLOADS];
            decoder->input = pd_cursor_over(pd_buffer_bytes(next), false);
        }
        size_t before = decoder->input.left;
        size_t given = pd_zstd_decode_in_frame(&decoder->zstd, &decoder->input, chunk->bytes + used,
                                               CHUNK_SIZE - used);
        chunk->steps[chunk->step_count++] = (struct step){
            before - decoder->input.left, given, decoder->zstd.wanted, decoder->zstd.error};
        used += given;
    }
    chunk->output = pd_cursor_over(pd_bytes_at(chunk->bytes, used), false);
}

/* Two chunks for each payload are enough, and more would mostly come back empty. */
static bool submit_chunks(pd_lookahead *ahead) {
    const pd_executor *executor = ahead->cx->options.executor;
    uint64_t wanted =
        pd_min(ahead->chunk_count, 2 * (ahead->payloads_added - ahead->payloads_finished));
    while (ahead->chunks_submitted - ahead->chunks_finished < wanted) {
        struct chunk **place = &ahead->chunks[ahead->chunks_submitted % ahead->chunk_count];
        if (!*place) *place = pd_resize(ahead->cx, NULL, 1, sizeof **place);
        struct chunk *chunk = *place;
        if (!chunk) return false;
        chunk->task = (pd_executor_task){.run = fill_chunk, .series = ahead};
        chunk->owner = ahead;
        chunk->payloads_added = ahead->payloads_added;
        chunk->step_count = 0;
        ahead->chunks_submitted++;
        executor->submit(executor->context, &chunk->task);
    }
    return true;
}

static struct chunk *wait_for_oldest_chunk(const pd_lookahead *ahead) {
    const pd_executor *executor = ahead->cx->options.executor;
    PD_ASSERT(ahead->chunks_finished < ahead->chunks_submitted);
    struct chunk *chunk = ahead->chunks[ahead->chunks_finished % ahead->chunk_count];
    executor->wait(executor->context, &chunk->task);
    return chunk;
}

/* The oldest chunk that has a step left. NULL if there is no memory. */
static struct chunk *current_chunk(pd_lookahead *ahead) {
    while (submit_chunks(ahead)) {
        struct chunk *chunk = wait_for_oldest_chunk(ahead);
        if (ahead->next_step < chunk->step_count) return chunk;
        ahead->chunks_finished++;
        ahead->next_step = 0;
    }
    return NULL;
}

pd_lookahead *pd_lookahead_open(pd_context *cx, const pd_zstd *zstd, uint32_t sharers) {
    uint64_t memory = pd_min(MEMORY_OF_ALL_STREAMS, cx->options.limits.max_memory / 24) / sharers;
    size_t chunk_count = pd_clamp(memory / CHUNK_SIZE, MOST_CHUNKS);
    if (!cx->options.executor || cx->options.no_fast_paths || chunk_count < FEWEST_CHUNKS)
        return NULL;
    pd_lookahead *ahead = pd_allocate(cx, 1, sizeof *ahead);
    if (!ahead) return NULL;
    ahead->cx = cx;
    ahead->decoder.zstd = *zstd;
    ahead->chunk_count = chunk_count;
    return ahead;
}

/* Samples expand about five times, and a chunk is two thirds full. */
size_t pd_lookahead_reach(const pd_lookahead *ahead) {
    return ahead->chunk_count * CHUNK_SIZE / 10;
}

bool pd_lookahead_is_full(const pd_lookahead *ahead) {
    return ahead->payloads_added - ahead->payloads_finished == MOST_PAYLOADS;
}

bool pd_lookahead_add(pd_lookahead *ahead, pd_bytes payload) {
    PD_ASSERT(!pd_lookahead_is_full(ahead));
    if (!payload.size) return true;
    if (!pd_buffer_add(ahead->cx, &ahead->payloads[ahead->payloads_added % MOST_PAYLOADS], payload))
        return false;
    ahead->payloads_added++;
    return true;
}

/* Its buffer moves to the place of the next payload, which spares the host an allocation. */
static void finish_payload(pd_lookahead *ahead, pd_buffer *payload) {
    pd_buffer spare = *payload, *next = &ahead->payloads[ahead->payloads_added % MOST_PAYLOADS];
    *payload = (pd_buffer){0};
    PD_CLEAR(&spare);
    PD_VECTOR_RELEASE(ahead->cx, next);
    *next = spare;
    ahead->payloads_finished++;
    ahead->payload_taken = 0;
}

size_t pd_lookahead_decode(pd_lookahead *ahead, pd_zstd *zstd, pd_cursor *input, void *output,
                           size_t capacity) {
    pd_buffer *payload = &ahead->payloads[ahead->payloads_finished % MOST_PAYLOADS];
    PD_ASSERT(input->left && input->left == payload->count - ahead->payload_taken);
    struct chunk *chunk = current_chunk(ahead);
    if (!chunk) return 0;
    struct step step = chunk->steps[ahead->next_step++];
    PD_ASSERT(step.given <= capacity);
    pd_copy_into(output, capacity, pd_take_bytes(&chunk->output, step.given));
    zstd->wanted = step.wanted;
    zstd->error = step.error;
    pd_skip(input, step.taken);
    ahead->payload_taken += step.taken;
    if (!input->left) finish_payload(ahead, payload);
    return step.given;
}

void pd_lookahead_close(pd_lookahead *ahead) {
    if (!ahead) return;
    for (; ahead->chunks_finished < ahead->chunks_submitted; ahead->chunks_finished++)
        wait_for_oldest_chunk(ahead);
    for (size_t i = 0; i < MOST_CHUNKS; i++) pd_release(ahead->cx, ahead->chunks[i]);
    for (size_t i = 0; i < MOST_PAYLOADS; i++) PD_VECTOR_RELEASE(ahead->cx, &ahead->payloads[i]);
    pd_release(ahead->cx, ahead);
}
