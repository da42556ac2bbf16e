/* The names of statuses and severities. */
#include <perfdecode/problem.h>

const char *pd_status_name(pd_status status) {
    switch (status) {
    case PD_COMPLETE: return "complete";
    case PD_INVALID: return "invalid";
    case PD_DAMAGED: return "damaged";
    case PD_LIMIT: return "limit";
    default: return "failed";
    }
}

const char *pd_severity_name(pd_severity severity) {
    return severity == PD_WARNING ? "warning" : severity == PD_DAMAGE ? "damage" : "fatal";
}
