/* An executor with no thread, so that a run can be repeated. It runs each task as late as it may,
 * which lets a sanitizer see memory that was freed while a task still needed it. */
#ifndef TESTS_SUPPORT_LATE_EXECUTOR_H
#define TESTS_SUPPORT_LATE_EXECUTOR_H

#include <perfdecode/host.h>

extern const pd_executor test_late_executor;

#endif
