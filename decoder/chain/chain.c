#include "chain/chain.h"

#include <inttypes.h>

/* One zstd block, so that it is still in the cache when its records are read. */
enum { OUTPUT_STEP = 128 << 10, LARGEST_RECORD = 64 << 10 };

static void lose(pd_chain *chain, pd_place place, const char *cause) {
    pd_report_each(chain->cx, PD_CODE_ZSTD_ERROR, place, 0,
                   "the compressed stream breaks at byte %" PRIu64 " (%s); the records in it "
                   "before that, and all outside it, were kept",
                   place.offset, cause);
    pd_zstd_reset(chain->cx, &chain->zstd);
    chain->unread.left = chain->payload.left = 0;
    chain->lost = true;
}

void pd_chain_feed(pd_chain *chain, pd_bytes payload, pd_place place) {
    if (pd_starts_with(payload, PD_ZSTD_MAGIC)) chain->lost = false;
    if (chain->lost) return;
    chain->stalled |= !chain->was_full && !pd_zstd_between_blocks(&chain->zstd);
    chain->was_full = payload.size >= PD_FULL_PAYLOAD;
    chain->payload = pd_cursor_over(payload, false);
    chain->place = place;
    chain->fed = true;
}

void pd_chain_interrupt(pd_chain *chain, pd_place place) {
    if (chain->fed && !chain->lost) lose(chain, place, "bytes were skipped there");
}

/* Moves the start of a split record to the front, with room for a block behind it. */
static bool make_room(pd_chain *chain) {
    pd_cursor *unread = &chain->unread;
    if (unread->left && unread->at != chain->buffer)
        memmove(chain->buffer, unread->at, unread->left);
    unread->at = chain->buffer;
    if (chain->capacity - unread->left >= OUTPUT_STEP) return true;
    uint64_t capacity = pd_max((uint64_t)unread->left * 2, LARGEST_RECORD) + OUTPUT_STEP;
    uint8_t *buffer = pd_resize(chain->cx, chain->buffer, capacity, 1);
    if (!buffer) return false;
    unread->at = chain->buffer = buffer;
    chain->capacity = (size_t)capacity;
    return true;
}

static bool decompress(pd_chain *chain) {
    if (!chain->payload.left && !chain->zstd.holds_output && !chain->zstd.error) return false;
    if (!make_room(chain)) return false;
    size_t before = chain->payload.left, held = chain->unread.left;
    size_t given = pd_zstd_decode(chain->cx, &chain->zstd, &chain->payload, chain->buffer + held,
                                  chain->capacity - held);
    chain->unread.left += given;
    if (given) chain->stalled = false;
    if (!given && chain->zstd.error) lose(chain, chain->place, chain->zstd.error);
    return pd_charge_expansion(chain->cx, before - chain->payload.left, given) && given;
}

bool pd_chain_next(pd_chain *chain, pd_frame *frame) {
    static const pd_framer plain;
    do {
        pd_framing framing = pd_parse_frame(&plain, chain->unread, frame);
        if (framing == PD_FRAME_SHORT) continue;
        if (framing == PD_FRAME_BAD || !pd_may_be_nested(frame)) {
            lose(chain, chain->place, "it holds an impossible record header");
            return false;
        }
        if (frame->size <= chain->unread.left) return true;
    } while (decompress(chain));
    return false;
}

/* perf holds bytes back only when they do not fit the record that it is writing. */
void pd_chain_check_end(pd_chain *chain) {
    if (!chain->unread.left && pd_zstd_between_blocks(&chain->zstd)) return;
    if (!chain->was_full || chain->stalled)
        lose(chain, chain->place,
             chain->unread.left ? "a record in it never ends" : "a zstd block in it never ends");
    else
        pd_report(chain->cx, PD_CODE_UNFLUSHED_TAIL, chain->place,
                  "the recorder never flushed the end of its compressed stream, at byte %" PRIu64
                  ", so its last few records are not in the file",
                  chain->place.offset);
}

void pd_chain_release(pd_chain *chain) {
    pd_zstd_reset(chain->cx, &chain->zstd);
    pd_release(chain->cx, chain->buffer);
    *chain = (pd_chain){.cx = chain->cx};
}
