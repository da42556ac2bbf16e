#include "harness/sums.h"

#include "profile/add.h"
#include "profile/rows.h"
#include "queries/group_by.h"
#include "support/host/context.h"

static uint64_t digest_groups(pd_profile *profile, uint8_t key, uint64_t times) {
    pd_groups groups = pd_group_by(&(pd_query){profile, .keys = {{key}, 1}});
    uint64_t digest = 0;
    for (size_t i = 0; i < groups.count; i++) {
        const pd_group *group = &PD_AT(&groups, i);
        pd_value value = pd_key_value(profile, key, group->value);
        digest += (value.number + value.bytes.size + 1) * group->self.samples * times;
    }
    return digest;
}

/* Returns the digest that the sum should have after two additions. */
static uint64_t add_recording(pd_profile_sum *sum, test_source source, const pd_files *files,
                              uint8_t key) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_input host = test_source_input(&source);
    pd_job_input input;
    pd_job_input_open(&input, &cx, &host, pd_string(""), PD_ONE_RECORDING);
    pd_job job = {0};
    pd_settings settings = {0};
    pd_profile_options options = {PD_DEPTH_CHAIN, PD_DETAIL_ADDRESS, .adds_produced = true,
                                  .keys = {{PD_KEY_cpu, PD_KEY_cgroup, PD_KEY_address}, 3}};
    pd_profile_sources sources = {pd_reader_open(&cx, &host), &input, files};
    pd_profile *profile =
        pd_profile_collect(pd_builder_open(&cx, sources, &job, &settings, options),
                           (pd_grouping){.threads = PD_THREADS_APART});
    uint64_t digest = profile && pd_profile_add(sum, profile) ? digest_groups(profile, key, 2) : 0;
    pd_context_close(&cx);
    return digest;
}

void fuzz_require_sum_doubles(test_source source, const pd_files *files, tw_choices *choices) {
    test_heap heap = {.refuse_at = tw_one_in(choices, 2) ? tw_below(choices, 48) : 0};
    pd_context cx = test_context_over(&heap);
    pd_profile_sum sum = {.profile.cx = &cx};
    uint8_t key = (uint8_t)tw_below(choices, PD_KEY_COUNT);
    uint64_t expected = add_recording(&sum, source, files, key);
    if (!cx.stopped) (void)add_recording(&sum, source, files, key);
    uint64_t found = cx.stopped ? 0 : digest_groups(&sum.profile, key, 1);
    REQUIRE(cx.stopped || found == expected, "a profile added to itself has twice the samples");
    pd_context_close(&cx);
    REQUIRE(heap.held == 0, "a sum frees all that it allocated");
}
