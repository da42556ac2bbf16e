/* The worker's inflater, with zlib as its oracle. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "harness/fuzz.h"
#include "sandbox/worker/inflater.h"

/* libdeflate forgives a few malformed Huffman codes that zlib refuses, if the size and the checksum
 * come out right. Such a stream is refused here, so that a run can be compared with its twin. */
bool fuzz_inflate(void *scratch, pd_bytes stream, void *content, size_t size) {
    bool is_whole = inflater_run(scratch, stream, content, size);
    uint8_t *expected = malloc(size);
    REQUIRE(expected, "there is memory for zlib's answer");
    uLongf expected_size = size;
    bool zlib_agrees = uncompress(expected, &expected_size, stream.data, stream.size) == Z_OK &&
                       expected_size == size;
    REQUIRE(!is_whole || !zlib_agrees || memcmp(content, expected, size) == 0,
            "libdeflate gives the bytes that zlib does");
    free(expected);
    return is_whole && zlib_agrees;
}
