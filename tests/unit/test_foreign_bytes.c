/* What is said of input that does not start with a recording. */
#include "support/fixtures/opened.h"
#include "support/unit.h"

#define PIPE_HEADER "PERFILE2\20\0\0\0\0\0\0\0"

static bool is_said(pd_bytes input, const char *words) {
    test_opened *opened = test_prepare(tw_new(false), (tw_layout){0});
    tw_buffer *file = &opened->image.parts[0];
    tw_splice(file, 0, file->size, input);
    bool said = test_says(test_start(opened), words);
    test_close(opened);
    return said;
}

static void expect_words(pd_bytes input, const char *words) {
    if (!is_said(input, words)) fail_msg("no message says \"%s\"", words);
}

#define EXPECT(input, words) expect_words(TW_BYTES(input), words)

TEST(the_content_is_named) {
    EXPECT("\0\0\0", "zeros");
    EXPECT("\0\0\1", "unknown kind of data");
    EXPECT("words\177", "unknown kind of data");
    EXPECT("words\200", "holds text, with no");
    EXPECT("# Overhead", "perf report");
    EXPECT("# Samples: 4", "perf report");
    EXPECT("# ========", "perf script");
    EXPECT("app 468.771661: 1", "perf script");
    EXPECT("app 468.771661000: 1", "perf script");
    EXPECT("app 468.7716610: 1", "holds text, with no");
    EXPECT("<html>", "HTML");
    EXPECT("<!DOCTYPE html>", "HTML");
    EXPECT("\377\376P\0E\0R\0F\0", "Unicode text");
    EXPECT("\376\377\0P\0E\0R\0F", "Unicode text");
}

TEST(only_text_is_skipped_on_the_way_to_a_pipe_stream) {
    EXPECT("warning\n" PIPE_HEADER, "skipped 8 bytes");
    EXPECT("\33[1m\200\n" PIPE_HEADER, "skipped 6 bytes");
    EXPECT("warning\1" PIPE_HEADER, "unknown kind of data");
    EXPECT("warning\177" PIPE_HEADER, "unknown kind of data");
    EXPECT("warning\nPERFILE2\150\0\0\0\0\0\0\0", "unknown kind of data");
}

TEST(a_text_mode_transfer_needs_enough_signs) {
#define CORRUPT_HEADER "PERFILE2\1\0\0\0\0\0\0\0"
    EXPECT(CORRUPT_HEADER "\r\n\r\n", "CR LF");
    EXPECT(CORRUPT_HEADER "\302\200\302\200\302\200\302\200", "UTF-8");
}

TEST(a_header_that_is_cut_or_follows_a_byte_order_mark_is_named) {
    EXPECT("PERFILE2\20", "inside the header");
    EXPECT("\xef\xbb\xbf" PIPE_HEADER, "Unicode text");
}

TEST(the_content_is_judged_by_its_first_1040_bytes) {
    for (size_t length = 1039; length <= 1040; length++) {
        tw_buffer input = {0};
        tw_fill(&input, 'a', length);
        tw_fill(&input, 1, 100);
        expect_words(tw_view(&input), length < 1040 ? "unknown kind of data" : "holds text");
        tw_release(&input);
    }
}

TEST(only_the_last_character_of_recoded_bytes_may_be_cut) {
#define RECODED CORRUPT_HEADER "\302\200\302\200\302\200\302\200"
    EXPECT(RECODED "\377..", "UTF-8");
    assert_false(is_said(TW_BYTES(RECODED "\377..."), "UTF-8"));
}

TEST(zeros_are_missed_from_64_bytes_on) {
    tw_buffer input = {0};
    tw_append(&input, "PERFILE2", 8);
    tw_fill(&input, 1, 63 - 8);
    assert_false(is_said(tw_view(&input), "zero bytes are gone"));
    tw_fill(&input, 1, 1);
    expect_words(tw_view(&input), "zero bytes are gone");
    tw_release(&input);
}

TEST(only_text_may_come_before_a_pipe_stream) {
    EXPECT("warning\n" PIPE_HEADER, "to the header of a pipe stream");
    EXPECT("warning\1" PIPE_HEADER, "not a perf.data file");
}
