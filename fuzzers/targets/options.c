/* Options, which reach the service as query parameters: whatever is accepted makes a job that the
 * library runs. The input is a byte for the command, then lines of NAME=VALUE.
 *
 * fuzz: dict=options max_len=1024 */
#include <string.h>

#include "harness/fuzz.h"
#include "job/table.h"

static void set_option(job_settings *settings, pd_bytes line) {
    char *name = tw_resize(NULL, line.size + 1);
    memcpy(name, line.data, line.size);
    name[line.size] = 0;
    char *value = strchr(name, '=');
    if (value) *value++ = 0;
    const job_option *option = job_option_named(job_options, name);
    if (option && (value || !option->value_name)) job_set_option(settings, option, value);
    free(name);
}

static void run_on_one_sample(const pd_job *job) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles:u", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_comm(r, 10, 11, "app", false);
    tw_add_sample(r, &(tw_sample){.pid = 10, .tid = 11, .cpu = 1, .time = 2000000000, .period = 1});
    tw_image image = tw_write(r, &(tw_layout){0});
    test_result result = fuzz_run(*job, test_source_of(&image), NULL, NULL);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(r);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 1) return 0;
    job_settings settings;
    job_default_settings(&settings, (pd_command)(data[0] % PD_COMMAND_COUNT), "-");
    for (pd_bytes rest = {data + 1, size - 1}; rest.size;)
        set_option(&settings, fuzz_take_until(&rest, TW_BYTES("\n")));

    const pd_filter *filter = &settings.job.filter;
    REQUIRE(memchr(filter->event, 0, PD_MAX_NAME) && memchr(filter->comm, 0, PD_MAX_NAME) &&
                memchr(settings.job.entry, 0, PD_MAX_NAME) &&
                memchr(settings.job.function, 0, sizeof settings.job.function) &&
                memchr(settings.job.sort, 0, sizeof settings.job.sort),
            "a job's strings end");
    REQUIRE(filter->pids.count <= PD_MAX_CHOICES && filter->tids.count <= PD_MAX_CHOICES &&
                filter->cpus.count <= PD_MAX_CHOICES &&
                settings.job.record_types.count <= PD_MAX_CHOICES,
            "a choice fits its array");
    settings.job.settings = settings.named;
    run_on_one_sample(&settings.job);
    return 0;
}
