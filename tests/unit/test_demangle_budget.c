/* A C++ name with a parameter pack is demangled only if its tree has at most 2^18 nodes. These
 * names are one identifier, in which each byte counts as a node and each "S0_" doubles those before
 * it. */
#include <stdio.h>
#include <string.h>

#include <perfdecode/host.h>

#include "support/unit.h"
#include "symbols/demangle.h"

#define DOUBLED_14_TIMES "S0_S1_S2_S3_S4_S5_S6_S7_S8_S9_SA_SB_SC_SD_"

static bool is_demangled(const char *identifier) {
    char mangled[400], space[PD_MAX_DEMANGLED];
    (void)snprintf(mangled, sizeof mangled, "_Z%zu%s", strlen(identifier), identifier);
    pd_bytes name = pd_demangle(pd_string(mangled), PD_FULL_STACK, space);
    assert_true(pd_bytes_are(name, identifier) || pd_bytes_are(name, mangled));
    return pd_bytes_are(name, identifier);
}

/* 14 nodes become 2^18 - 2. */
TEST(the_bound_is_exact) {
    assert_true(is_demangled("abcdefghij" DOUBLED_14_TIMES "Dp"));
    assert_false(is_demangled("abcdefghij" DOUBLED_14_TIMES "Dpx"));
}

TEST(the_first_substitution_counts_apart_from_the_second) {
    assert_true(is_demangled("S_abcde" DOUBLED_14_TIMES "Dp"));
    assert_false(is_demangled("S_abcde" DOUBLED_14_TIMES "Dpx"));
}

TEST(only_a_pack_has_the_bound) {
    assert_true(is_demangled("abcdefghij" DOUBLED_14_TIMES "xxx"));
    assert_false(is_demangled("abcdefghij" DOUBLED_14_TIMES "spx"));
    assert_false(is_demangled("abcdefghij" DOUBLED_14_TIMES "sZx"));
    assert_false(is_demangled("abcdefghij" DOUBLED_14_TIMES "sPx"));
}

TEST(the_last_digit_of_a_substitution_is_z) {
    assert_false(is_demangled("abcd" DOUBLED_14_TIMES "SZ_Dp"));
    assert_true(is_demangled("abcd" DOUBLED_14_TIMES "Sz_Dp"));
}

/* Each p but the first may end a postfix operator, which doubles all the nodes after it. */
static bool is_demangled_with_postfixes(size_t before, size_t postfixes) {
    char identifier[390] = "";
    memset(identifier, 'a', before);
    memset(identifier + before, 'p', postfixes + 1);
    memcpy(identifier + before + postfixes + 1, "Dp", sizeof "Dp");
    return is_demangled(identifier);
}

TEST(the_first_postfix_operators_are_free_and_the_count_of_nodes_does_not_wrap_around) {
    enum { FREE = 2 };
    assert_true(is_demangled_with_postfixes(1, FREE + 15));
    assert_false(is_demangled_with_postfixes(1, FREE + 16));
    assert_false(is_demangled_with_postfixes(200, FREE + 70));
}

/* Each "T_I" doubles the steps for each byte from there on. With two more bytes they come to 2^18.
 */
TEST(the_bound_on_parsing_a_conversion_is_exact) {
#define FIVE_LEVELS "T_IT_IT_IT_IT_I"
    assert_true(is_demangled("cv" FIVE_LEVELS FIVE_LEVELS FIVE_LEVELS "ab"));
    assert_false(is_demangled("cv" FIVE_LEVELS FIVE_LEVELS FIVE_LEVELS "abc"));
}
