#include "sandbox/os/limits.h"

#include "common/checked.h"

static bool limit(int resource, uint64_t soft, uint64_t hard) {
    struct rlimit now;
    if (getrlimit((__rlimit_resource_t)resource, &now) != 0) return false;
    struct rlimit wanted = {(rlim_t)pd_min(soft, now.rlim_max), (rlim_t)pd_min(hard, now.rlim_max)};
    return setrlimit((__rlimit_resource_t)resource, &wanted) == 0;
}

bool limit_resource(int resource, uint64_t value) {
    return limit(resource, value, value);
}

bool limit_processor_time(uint64_t max_time_ms) {
    uint64_t seconds = pd_min(2 * (max_time_ms / 1000) + 5, INT32_MAX);
    return limit(RLIMIT_CPU, seconds, seconds + 1);
}
