#include <string.h>

#include "common/checked.h"
#include "job/quantities.h"
#include "job/table.h"
#include "support/unit.h"

static job_settings settings;

static const char *set(const char *name, const char *value) {
    return job_set_option(&settings, job_option_named(job_options, name), value);
}

static uint64_t parsed(bool (*parse)(const char *, uint64_t *), const char *text) {
    uint64_t value = 0;
    assert_true(parse(text, &value));
    return value;
}

TEST(sizes_and_durations) {
    assert_int_equal(parsed(quantity_parse_size, "4096"), 4096);
    assert_int_equal(parsed(quantity_parse_size, "64k"), 65536);
    assert_int_equal(parsed(quantity_parse_size, "1.5G"), 1610612736);
    assert_int_equal(parsed(quantity_parse_size, "2MiB"), 2097152);
    assert_int_equal(parsed(quantity_parse_size, "0.25TB"), UINT64_C(1) << 38);
    assert_int_equal(parsed(quantity_parse_size, "none"), JOB_NO_LIMIT);
    assert_int_equal(parsed(quantity_parse_duration, "0.5"), 500);
    assert_int_equal(parsed(quantity_parse_duration, "250ms"), 250);
    assert_int_equal(parsed(quantity_parse_duration, "1.5m"), 90000);
    assert_string_equal(quantity_show_size(1536).text, "1.5 KiB");
    assert_string_equal(quantity_show_size(UINT64_MAX).text, "16 EiB");

    static const char *const wrong[] = {"",    "-1", " 1",        "1 ",
                                        "1.",  ".5", "1X",        "0x10",
                                        "1e3", "K",  "16777216T", "18446744073709551616"};
    for (size_t i = 0; i < PD_COUNT_OF(wrong); i++) {
        uint64_t value;
        assert_false(quantity_parse_size(wrong[i], &value));
        assert_false(quantity_parse_duration(wrong[i], &value));
    }
}

TEST(filters_reach_the_job) {
    job_default_settings(&settings, PD_COMMAND_FOLDED, "name");
    const pd_filter *filter = &settings.job.filter;
    assert_null(set("pid", "7,10-12"));
    assert_null(set("pid", "4294967295"));
    assert_int_equal(filter->pids.count, 3);
    const uint32_t ranges[] = {7, 7, 10, 12, UINT32_MAX, UINT32_MAX};
    assert_memory_equal(filter->pids.ranges, ranges, sizeof ranges);
    assert_null(set("comm", "a b"));
    assert_null(set("comm", "c"));
    assert_string_equal(filter->comm, "a b,c");
    assert_null(set("time", "120.000000001,121.5"));
    assert_int_equal(filter->from, 120000000001);
    assert_int_equal(filter->to, 121500000000);
    assert_null(set("time", ",3"));
    assert_int_equal(filter->from, 0);
    assert_null(set("time", "3,"));
    assert_int_equal(filter->to, 0);
}

TEST(a_given_expansion_is_absolute) {
    job_default_settings(&settings, PD_COMMAND_CHECK, "name");
    assert_int_equal(settings.job.options.limits.expansion_ratio, 1000);
    assert_null(set("max-expansion", "1M"));
    assert_int_equal(settings.job.options.limits.max_expansion, 1 << 20);
    assert_int_equal(settings.job.options.limits.expansion_ratio, 0);
}

TEST(record_types_in_any_spelling) {
    job_default_settings(&settings, PD_COMMAND_RECORDS, "name");
    assert_null(set("type", "sample,PERF_RECORD_MMAP2,TYPE_200"));
    assert_int_equal(settings.job.record_types.count, 3);
    const uint32_t ranges[] = {9, 9, 10, 10, 200, 200};
    assert_memory_equal(settings.job.record_types.ranges, ranges, sizeof ranges);
    assert_non_null(set("type", "NONSENSE"));
    assert_non_null(set("type", ""));
}

TEST(wrong_values_are_refused) {
    char long_name[PD_MAX_NAME + 1] = "";
    memset(long_name, 'x', PD_MAX_NAME);
    const char *const wrong[][2] = {{"pid", ""},           {"pid", "1,"},       {"pid", "5-4"},
                                    {"tid", "4294967296"}, {"cpu", "one"},      {"cpu", NULL},
                                    {"time", "5"},         {"time", "5,4"},     {"time", "0,0"},
                                    {"weight", "x"},       {"rows", "0"},       {"json", "maybe"},
                                    {"event", ""},         {"comm", long_name}, {"max-memory", "0"},
                                    {"max-time", "0"},     {"scrub", NULL}};
    for (size_t i = 0; i < PD_COUNT_OF(wrong); i++) {
        job_default_settings(&settings, PD_COMMAND_REPORT, "name");
        assert_non_null(set(wrong[i][0], wrong[i][1]));
    }
    for (int i = 0; i < PD_MAX_CHOICES; i++) assert_null(set("cpu", "1"));
    assert_non_null(set("cpu", "1"));
}
