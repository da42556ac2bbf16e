#include "support/checks/wording.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "support/unit.h"

enum { MOST_SEARCHES = 1024 };

static struct {
    char *words;
    bool was_found;
} searches[MOST_SEARCHES];
static size_t search_count;

bool test_note_search(const char *words, bool is_found) {
    size_t at = 0;
    while (at < search_count && strcmp(searches[at].words, words) != 0) at++;
    if (at == MOST_SEARCHES) abort();
    if (at == search_count) searches[search_count++].words = strdup(words);
    searches[at].was_found |= is_found;
    return is_found;
}

bool test_contains(const char *text, const char *words) {
    return test_note_search(words, strstr(text, words) != NULL);
}

static void check_searches(__attribute__((unused)) void **state) {
    size_t never_found = 0;
    for (size_t i = 0; i < search_count; i++) {
        if (searches[i].was_found) continue;
        print_error("no test here finds \"%s\", so its absence shows nothing\n", searches[i].words);
        never_found++;
    }
    assert_int_equal(never_found, 0);
}

__attribute__((constructor)) static void register_check(void) {
    test_register(INT_MAX, (struct CMUnitTest){.name = "words_found_absent_are_also_found_present",
                                               .test_func = check_searches});
}
