#include "sandbox/supervisor/result.h"

static const struct {
    const char *name;
    pd_status status;
} endings[SANDBOX_ENDING_COUNT] = {
    [SANDBOX_FINISHED] = {"finished", PD_COMPLETE},
    [SANDBOX_CANCELLED] = {"cancelled", PD_INVALID},
    [SANDBOX_CANNOT_READ] = {"cannot-read", PD_INVALID},
    [SANDBOX_CANNOT_WRITE] = {"write-failed", PD_INVALID},
    [SANDBOX_TIME_LIMIT] = {"time-limit", PD_LIMIT},
    [SANDBOX_OUTPUT_LIMIT] = {"output-limit", PD_LIMIT},
    [SANDBOX_SPOOL_LIMIT] = {"spool-limit", PD_LIMIT},
    [SANDBOX_SPOOL_FULL] = {"spool-full", PD_LIMIT},
    [SANDBOX_EXPANSION_LIMIT] = {"expansion-limit", PD_LIMIT},
    [SANDBOX_PART_LIMIT] = {"part-limit", PD_LIMIT},
    [SANDBOX_CANNOT_START] = {"sandbox-unavailable", PD_FAILED},
    [SANDBOX_CRASHED] = {"worker-crashed", PD_FAILED},
    [SANDBOX_VIOLATION] = {"policy-violation", PD_FAILED},
    [SANDBOX_BAD_MESSAGE] = {"protocol-violation", PD_FAILED},
};

const char *sandbox_ending_name(sandbox_ending ending) {
    return endings[ending].name;
}

pd_status sandbox_ending_status(sandbox_ending ending) {
    return endings[ending].status;
}
