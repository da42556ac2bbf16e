#include "vocabulary/record_names.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/cursor.h"

/* clang-format off */
#define TYPE(name) {PD_RECORD_##name, #name}

static const struct {
    uint32_t type;
    const char *name;
} types[] = {
    TYPE(MMAP), TYPE(LOST), TYPE(COMM), TYPE(EXIT), TYPE(THROTTLE), TYPE(UNTHROTTLE), TYPE(FORK),
    TYPE(READ), TYPE(SAMPLE), TYPE(MMAP2), TYPE(AUX), TYPE(ITRACE_START), TYPE(LOST_SAMPLES),
    TYPE(SWITCH), TYPE(SWITCH_CPU_WIDE), TYPE(NAMESPACES), TYPE(KSYMBOL), TYPE(BPF_EVENT),
    TYPE(CGROUP), TYPE(TEXT_POKE), TYPE(AUX_OUTPUT_HW_ID), TYPE(CALLCHAIN_DEFERRED),
    TYPE(HEADER_ATTR), TYPE(HEADER_EVENT_TYPE), TYPE(HEADER_TRACING_DATA), TYPE(HEADER_BUILD_ID),
    TYPE(FINISHED_ROUND), TYPE(ID_INDEX), TYPE(AUXTRACE_INFO), TYPE(AUXTRACE), TYPE(AUXTRACE_ERROR),
    TYPE(THREAD_MAP), TYPE(CPU_MAP), TYPE(STAT_CONFIG), TYPE(STAT), TYPE(STAT_ROUND),
    TYPE(EVENT_UPDATE), TYPE(TIME_CONV), TYPE(HEADER_FEATURE), TYPE(COMPRESSED),
    TYPE(FINISHED_INIT), TYPE(COMPRESSED2), TYPE(BPF_METADATA), TYPE(SCHEDSTAT_CPU),
    TYPE(SCHEDSTAT_DOMAIN), TYPE(SIMPLEPERF_KERNEL_SYMBOL), TYPE(SIMPLEPERF_DSO),
    TYPE(SIMPLEPERF_SYMBOL), TYPE(SIMPLEPERF_SPLIT), TYPE(SIMPLEPERF_SPLIT_END),
    TYPE(SIMPLEPERF_EVENT_ID), TYPE(SIMPLEPERF_CALLCHAIN), TYPE(SIMPLEPERF_UNWINDING_RESULT),
    TYPE(SIMPLEPERF_TRACING_DATA), TYPE(SIMPLEPERF_DEBUG)};
/* clang-format on */

const char *pd_record_name(uint32_t type) {
    for (size_t i = 0; i < PD_COUNT_OF(types); i++)
        if (types[i].type == type) return types[i].name;
    return NULL;
}

const char *pd_type_label(uint32_t type, char buffer[PD_TYPE_LABEL_SIZE]) {
    const char *name = pd_record_name(type);
    if (name) return name;
    (void)snprintf(buffer, PD_TYPE_LABEL_SIZE, "TYPE_%" PRIu32, type);
    return buffer;
}

bool pd_record_type_named(const char *name, uint32_t *type) {
    char upper[64];
    size_t size = strlen(name);
    if (size > sizeof upper) return false;
    for (size_t i = 0; i < size; i++)
        upper[i] = (char)(name[i] >= 'a' && name[i] <= 'z' ? name[i] - 'a' + 'A' : name[i]);
    pd_cursor c = pd_cursor_over(pd_bytes_at(upper, size), false);
    pd_accept(&c, "PERF_RECORD_");
    if (pd_accept(&c, "TYPE_")) {
        uint64_t number = pd_take_number(&c, 10);
        *type = (uint32_t)number;
        return !c.failed && !c.left && number <= UINT32_MAX;
    }
    for (size_t i = 0; i < PD_COUNT_OF(types); i++) {
        *type = types[i].type;
        if (pd_bytes_are(pd_rest(&c), types[i].name)) return true;
    }
    return false;
}
