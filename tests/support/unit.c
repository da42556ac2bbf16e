#include "support/unit.h"

#include <stdlib.h>

enum { MOST_TESTS = 256 };

static struct CMUnitTest tests[MOST_TESTS];
static int places[MOST_TESTS];
static size_t test_count;
static CMFixtureFunction set_up_all, tear_down_all;

/* A compiler may run the constructors of a file in any order, so each test is sorted in. */
void test_register(int place, struct CMUnitTest test) {
    if (test_count == MOST_TESTS) abort();
    size_t at = test_count++;
    for (; at > 0 && places[at - 1] > place; at--) {
        tests[at] = tests[at - 1];
        places[at] = places[at - 1];
    }
    tests[at] = test;
    places[at] = place;
}

void test_register_fixture(CMFixtureFunction set_up, CMFixtureFunction tear_down) {
    set_up_all = set_up;
    tear_down_all = tear_down;
}

int test_run_registered(void) {
    if (!test_count) return EXIT_FAILURE;
    int failures = _cmocka_run_group_tests("tests", tests, test_count, set_up_all, tear_down_all);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
