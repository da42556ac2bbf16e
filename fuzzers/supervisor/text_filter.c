/* The supervisor's filter of a worker's text: what comes out is clean, however the text was cut,
 * and the vector scan agrees with its plain twin. No text gives a JSON verdict a second object.
 * The input is two bytes of settings, then text. */
#include <string.h>

#include "sandbox/supervisor/output/ascii_prefix.h"
#include "sandbox/supervisor/output/text_filter.h"
#include "sandbox/supervisor/output/verdict.h"
#include "supervisor/parts.h"

/* Each piece and its buffer get blocks of their own, so that a sanitizer knows their ends. */
static void filter_piece(text_filter *filter, tw_buffer *out, const uint8_t *data, size_t size) {
    uint8_t *piece = tw_resize(NULL, size), *buffer = tw_resize(NULL, TEXT_FILTER_MAX_OUTPUT(size));
    if (size) memcpy(piece, data, size);
    pd_bytes safe = size ? text_filter_piece(filter, buffer, (pd_bytes){piece, size})
                         : text_filter_end(filter, buffer);
    tw_append(out, safe.data, safe.size);
    free(piece);
    free(buffer);
}

static tw_buffer filter_in_pieces(pd_bytes text, size_t piece_size, bool json) {
    text_filter filter = {.json = json};
    tw_buffer out = {0};
    for (size_t at = 0; at < text.size; at += piece_size)
        filter_piece(&filter, &out, text.data + at, tw_least(piece_size, text.size - at));
    filter_piece(&filter, &out, NULL, 0);
    return out;
}

static void require_one_object(pd_bytes text) {
    static const pd_job job = {PD_COMMAND_CHECK, .json = true, .input_name = "true"};
    static const char end[] = ", \"input\": \"\"}\n";
    static char name[VERDICT_MAX_SIZE];
    tw_buffer verdict = {0}, start = {0};
    tw_append(&verdict, text.data, text.size);
    tw_append(&verdict, end, strlen(end));
    pd_bytes pieces[2];
    bool is_accepted = verdict_add_name(name, &job, tw_view(&verdict), pieces);
    for (size_t i = 0; is_accepted && i < text.size; i++) {
        if (text.data[i] != '}') continue;
        tw_append(&start, text.data, i + 1);
        tw_append(&start, "\n", 1);
        REQUIRE(!test_is_json_lines(tw_view(&start)), "no object ends before the input's name");
        tw_release(&start);
    }
    tw_release(&verdict);
}

void fuzz_text_filter(const uint8_t *data, size_t size) {
    if (size < 2) return;
    pd_bytes text = {data + 2, size - 2};
    bool json = data[0] & 1;
    REQUIRE(text_ascii_prefix(text) == text_ascii_prefix_plain(text), "the twins agree");
    tw_buffer whole = filter_in_pieces(text, size, json);
    tw_buffer pieces = filter_in_pieces(text, 1 + (size_t)data[1], json);
    tw_buffer twice = filter_in_pieces(tw_view(&whole), size, json);
    REQUIRE(test_is_clean_text(tw_view(&whole)), "text has no control characters");
    REQUIRE(tw_same(tw_view(&whole), tw_view(&pieces)), "the size of pieces changes nothing");
    REQUIRE(tw_same(tw_view(&whole), tw_view(&twice)), "clean text passes unchanged");
    require_one_object(tw_view(&whole));
    tw_release(&whole);
    tw_release(&pieces);
    tw_release(&twice);
}
