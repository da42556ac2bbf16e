/* How a corrupt wrapper arrives, in large reads or in small ones, changes nothing. */
#include "support/host/reading.h"
#include "support/unit.h"

/* zstd gives out a stored block as it arrives, and fails at the piece that passes the size which
 * the frame declared. */
TEST(a_stored_block_that_is_longer_than_its_frame) {
    enum { DECLARED = 300, STORED = 2000 };
    tw_buffer file = {0};
    tw_append(&file, "\x28\xb5\x2f\xfd\x40\x10", 6);
    TW_PUT(&file, "221", DECLARED - 256, STORED << 3, 0);
    for (size_t i = 0; i < STORED; i++) tw_append(&file, "x", 1);
    test_source source = test_source_over(tw_view(&file));
    test_reading whole = test_read(&source, NULL, NULL);
    const pd_problem *expected = test_problem(&whole.verdict, "bad-wrapper");
    assert_non_null(expected);
    for (size_t chunk = 1; chunk < STORED; chunk *= 7) {
        source = test_source_over(tw_view(&file));
        source.chunk = chunk;
        test_reading piecewise = test_read(&source, NULL, NULL);
        assert_true(test_same_reading(&whole, &piecewise));
        assert_string_equal(test_problem(&piecewise.verdict, "bad-wrapper")->message,
                            expected->message);
        test_reading_free(&piecewise);
    }
    test_reading_free(&whole);
    tw_release(&file);
}
