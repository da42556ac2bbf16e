/* All that the supervisor takes from a worker: requests for files, messages and text. The first
 * byte selects one of the parts in fuzzers/supervisor/, which gets the rest.
 *
 * fuzz: dict=paths max_len=8200
 * fuzz: sources=fuzzers/supervisor/broker.c,sandbox/supervisor/symbols/broker.c
 * fuzz: sources=sandbox/supervisor/symbols/machine.c,sandbox/supervisor/symbols/listing.c
 * fuzz: sources=sandbox/os/beneath.c,sandbox/os/files.c
 * fuzz: sources=fuzzers/supervisor/messages.c,sandbox/protocol/messages.c
 * fuzz: sources=fuzzers/supervisor/text_filter.c,sandbox/supervisor/output/text_filter.c
 * fuzz: sources=sandbox/supervisor/output/verdict.c,sandbox/supervisor/output/ascii_prefix.c
 * fuzz: sources=sandbox/supervisor/output/ascii_prefix_plain.c */
#include "supervisor/parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const parts[])(const uint8_t *, size_t) = {fuzz_broker, fuzz_messages,
                                                             fuzz_text_filter};
    if (size) parts[data[0] % TW_COUNT(parts)](data + 1, size - 1);
    return 0;
}
