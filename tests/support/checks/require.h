/* A check that works alike in a test and in a fuzzer: it names the broken property and aborts. */
#ifndef TESTS_SUPPORT_REQUIRE_H
#define TESTS_SUPPORT_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition, property)                                                               \
    ((condition) ? (void)0 : property_failed(property, __FILE__, __LINE__))

_Noreturn static inline void property_failed(const char *property, const char *file, int line) {
    (void)fprintf(stderr, "PROPERTY FAILED: %s\n    at %s:%d\n", property, file, line);
    abort();
}

#endif
