/* For any series of records, the timeline gives the samples that a plain replay does: in order,
 * each with its thread, stack and maps, and with all that the producers work out and warn of. The
 * input is a script of choices: first for the way of reading, and then for the recording.
 *
 * fuzz: seeds=scripts max_len=768 tiny=1 */
#include "harness/fuzz.h"
#include "support/history/history.h"

enum { READING_SCRIPT = 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pd_bytes rest = {data, size};
    tw_choices for_reading = fuzz_take_script(&rest, READING_SCRIPT);
    tw_choices for_history = fuzz_take_script(&rest, SIZE_MAX);
    history_check(&for_reading, &for_history, fuzz_is_tiny());
    return 0;
}
