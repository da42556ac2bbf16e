/* Makes a worker's text safe to show, however it is cut into pieces. Newlines and tabs pass; other
 * controls, bidi marks and invalid UTF-8 are spelled out. No system call is made here. */
#ifndef SANDBOX_SUPERVISOR_OUTPUT_TEXT_FILTER_H
#define SANDBOX_SUPERVISOR_OUTPUT_TEXT_FILTER_H

#include <perfdecode/host.h>

/* Start one as `text_filter filter = {.json = json}`. */
typedef struct text_filter {
    bool json; /* spell them so that a JSON string stays valid */
    uint8_t held_size;
    uint8_t held[4]; /* the start of a character that the next piece may complete */
} text_filter;

/* The most that a piece of `size` bytes can give. */
#define TEXT_FILTER_MAX_OUTPUT(size) (((size) + 3) * 6)

/* Both return safe text: the piece itself if nothing had to change, or else bytes in `buffer`. */
pd_bytes text_filter_piece(text_filter *filter, uint8_t *buffer, pd_bytes piece);
pd_bytes text_filter_end(text_filter *filter, uint8_t *buffer);

#endif
