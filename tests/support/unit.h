/* cmocka, with tests that register themselves. A test program needs no main: its tests run in the
 * order in which they are written. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Tests run in rising order of `place`. */
void test_register(int place, struct CMUnitTest test);

void test_register_fixture(CMFixtureFunction set_up, CMFixtureFunction tear_down);

/* For a program that has a main of its own. Gives its exit status. */
int test_run_registered(void);

#define TEST_WITH(name, set_up, tear_down)                                                         \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void register_##name(void) {                               \
        test_register(__LINE__, (struct CMUnitTest){#name, name, set_up, tear_down, NULL});        \
    }                                                                                              \
    static void name(__attribute__((unused)) void **state)

#define TEST(name) TEST_WITH(name, NULL, NULL)

/* The two functions run once, before and after all the tests of the program. */
#define AROUND_ALL_TESTS(set_up, tear_down)                                                        \
    __attribute__((constructor)) static void register_fixture(void) {                              \
        test_register_fixture(set_up, tear_down);                                                  \
    }

#endif
