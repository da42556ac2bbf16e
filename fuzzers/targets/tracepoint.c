/* A tracepoint's format with a sample's RAW data. Whatever they hold, the sample is kept, and
 * prints as one line of bounded length. A format from the generator prints what the host's own C
 * gives, and generated fields decode to the values at their places.
 *
 * The first byte has flags. The rest is the generator's script, or a `print fmt` for the
 * generator's fields, or a whole format with a NUL and the data.
 *
 * fuzz: dict=tracepoint max_len=4096 tiny=1 */
#include <string.h>

#include "harness/fuzz.h"
#include "support/checks/trace_fields.h"
#include "support/generator/print_formats.h"

enum { BIG_ENDIAN_FILE = 1, UNPADDED = 2, AS_RECORDS = 4, FORM = 8 | 16, WITH_FAULT = 32 | 64 };
enum { GENERATED = 0, GIVEN_PRINT_FMT = 8 };

static test_result print(test_source source, tw_choices *faults) {
    pd_job job = {.command = PD_COMMAND_SCRIPT, .fields.removed = ~(uint32_t)PD_FIELD_TRACE};
    test_files kallsyms = tw_print_format_files();
    pd_files files = test_files_provider(&kallsyms);
    return fuzz_run(job, source, faults, &files);
}

static void require_text(test_source source, const tw_print_format *made, bool has_answer) {
    test_result result = print(source, NULL);
    const char *line = test_output(&result);
    size_t length = strcspn(line, "\n");
    REQUIRE(result.status == PD_COMPLETE && !strcmp(line + length, "\n"), "a sample is one line");
    REQUIRE(length <= 64 * made->data.size + 65536, "its length follows that of the data");
    if (has_answer) {
        REQUIRE(!!test_problem(&result, "unusable-format") == made->has_no_text,
                "a format is given up if it cannot be worked out, and only then");
        REQUIRE(made->has_no_text
                    ? !strncmp(line, "n0=", 3)
                    : tw_same((pd_bytes){(const uint8_t *)line, length}, tw_view(&made->text)),
                "the text is what C gives");
    }
    test_result_free(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 1 || size > 60000) return 0;
    pd_bytes rest = {data + 1, size - 1};
    unsigned form = data[0] & FORM;
    tw_choices choices = fuzz_script(rest.data, rest.size);
    if (form == GENERATED && data[0] & AS_RECORDS) {
        test_check_trace_fields(choices);
        return 0;
    }
    tw_print_format made = {.data.big_endian = data[0] & BIG_ENDIAN_FILE, .long_size = 8};
    if (form == GENERATED || form == GIVEN_PRINT_FMT) {
        made = tw_make_print_format(&choices, data[0] & BIG_ENDIAN_FILE, form ? &rest : NULL);
    } else {
        pd_bytes format = fuzz_take_until(&rest, TW_BYTES("\0"));
        tw_append(&made.format, format.data, format.size);
        tw_append(&made.data, rest.data, rest.size);
    }
    tw_image image = tw_write_print_format(&made, data[0] & UNPADDED);
    if ((data[0] & WITH_FAULT) == WITH_FAULT) {
        test_result result = print(test_source_of(&image), &choices);
        test_result_free(&result);
    } else if (data[0] & AS_RECORDS) {
        test_reading reading = fuzz_read(test_source_of(&image));
        REQUIRE(reading.samples == 1, "a bad format costs no sample");
        test_reading_free(&reading);
        test_result result =
            fuzz_run((pd_job){.command = PD_COMMAND_RECORDS}, test_source_of(&image), NULL, NULL);
        test_result_free(&result);
    } else {
        require_text(test_source_of(&image), &made, form == GENERATED);
    }
    tw_image_free(&image);
    tw_print_format_free(&made);
    return 0;
}
