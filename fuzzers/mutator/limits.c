#include "mutator/limits.h"

#include <ctype.h>

enum { MOST_ADDED = 1 << 16 };

static const uint32_t limits[] = {FUZZ_LIMITS}; /* from limits.cmake, in rising order */

size_t fuzz_near_limit(tw_choices *choices, size_t most) {
    size_t count = 1;
    while (count < TW_COUNT(limits) && limits[count] <= most) count++;
    return tw_least(limits[tw_below(choices, count)] + tw_below(choices, 3) - 1, most);
}

static void insert_copies(tw_buffer *bytes, size_t start, size_t size, size_t copies) {
    tw_buffer added = {0};
    while (copies--) tw_append(&added, bytes->data + start, size);
    tw_splice(bytes, start, 0, tw_view(&added));
    tw_release(&added);
}

static int is_in_word(int byte) {
    return isalnum(byte) || byte == '_';
}

static int is_in_line(int byte) {
    return byte != '\n';
}

/* Widens [*start, *end) over the neighbouring bytes that pass the test. */
static void widen(const tw_buffer *bytes, size_t *start, size_t *end, int (*passes)(int)) {
    while (*start > 0 && passes(bytes->data[*start - 1])) --*start;
    while (*end < bytes->size && passes(bytes->data[*end])) ++*end;
}

static void stretch_text(tw_choices *choices, tw_buffer *bytes, size_t at) {
    size_t start = at, end = at + 1;
    widen(bytes, &start, &end, tw_one_in(choices, 2) ? is_in_word : isprint);
    size_t wanted = fuzz_near_limit(choices, 4097);
    if (wanted > end - start) insert_copies(bytes, at, 1, wanted - (end - start));
}

void fuzz_stretch(tw_choices *choices, tw_buffer *bytes) {
    if (!bytes->size) return;
    size_t start = tw_below(choices, bytes->size), way = tw_below(choices, 4);
    if (way < 2) {
        for (int tries = 0; tries < 16 && !isalpha(bytes->data[start]); tries++)
            start = tw_below(choices, bytes->size);
        stretch_text(choices, bytes, start);
        return;
    }
    size_t end = start + 1;
    if (way == 2) {
        widen(bytes, &start, &end, is_in_line);
        end += end < bytes->size;
    } else {
        end = tw_least(start + ((size_t)1 << tw_below(choices, 5)), bytes->size);
    }
    /* There may be a few like it already. */
    size_t count = fuzz_near_limit(choices, tw_least(MOST_ADDED / (end - start), 1025));
    insert_copies(bytes, start, end - start, count - tw_least(tw_below(choices, 4), count));
}
