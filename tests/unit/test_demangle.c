/* The readable names are those that `c++filt -p -i` prints. Left to itself, libiberty would not
 * finish the hostile ones. */
#include <stdio.h>

#include <perfdecode/host.h>

#include "support/unit.h"
#include "symbols/demangle.h"

static void expect(const char *mangled, const char *readable) {
    char space[PD_MAX_DEMANGLED];
    pd_bytes name = pd_demangle(pd_string(mangled), PD_FULL_STACK, space);
    assert_int_equal(name.size, strlen(readable));
    assert_memory_equal(name.data, readable, name.size);
}

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

TEST(cplus_names_lose_their_parameters) {
    expect("_ZNSt6vectorIiSaIiEE9push_backERKi",
           "std::vector<int, std::allocator<int> >::push_back");
    expect("_ZZ4callIJicEEvDpT_ENKUlvE_clEv",
           "call<int, char>(int, char)::{lambda()#1}::operator()");
    expect("_ZThn8_N3app4workEi", "non-virtual thunk to app::work(int)");
    expect("_ZN3app4workEv.cold", "app::work");
}

TEST(rust_names_lose_their_hashes) {
    expect("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    expect("_RNvNtCs4u7FGBTree9_4core3fmt9write_u64", "core::fmt::write_u64");
}

TEST(other_names_stay) {
    expect("main", "main");
    expect("_Z", "_Z");
    expect("_ZN3app", "_ZN3app");
    expect("_Rust", "_Rust");
}

/* Between `before` and `after` stand 70 types, each a function of the one before it, twice over.
 * NULL expects the name to stay. */
static void expect_doubling(const char *before, const char *after, const char *readable) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char name[1024] = "";
    APPEND(name, "%s", before);
    for (unsigned i = 0; i < 70; i++)
        APPEND(name, "FS%c%c_S%c%c_E", digits[i / 36], digits[i % 36], digits[i / 36],
               digits[i % 36]);
    APPEND(name, "%s", after);
    expect(name, readable ? readable : name);
}

TEST(cplus_name_of_exponential_length_stays) {
    expect_doubling("_Z1fI1a", "Evv", NULL);
}

TEST(cplus_pack_with_an_exponential_search_stays) {
    expect_doubling("_Z1fIDpFv1a", "EEvv", NULL);
    expect_doubling("_ZThn8_1fI1aEvDpFv", "E", NULL);
}

TEST(the_same_among_parameters_does_no_harm) {
    expect_doubling("_Z1fI1aEvDpFv", "E", "f<a>");
}

TEST(rust_name_of_exponential_length_stays) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char name[2048] = "_RIC1aTaaE";
    for (size_t i = 0, before = 4; i < 70; i++) {
        char high = digits[(before - 1) / 62], low = digits[(before - 1) % 62];
        before = strlen(name) - 2;
        APPEND(name, "TB%c%c_B%c%c_E", high, low, high, low);
    }
    APPEND(name, "E");
    expect(name, name);
}

TEST(rust_name_with_endless_unprinted_lifetimes_stays) {
    expect("_RNvMINvC1a1bFG_EuEa1f", "<i8>::f");
    expect("_RNvMINvC1a1bFGz_EuEa1f", "<i8>::f");
    expect("_RNvMINvC1a1bFGzzzzzzzzzz_EuEa1f", "_RNvMINvC1a1bFGzzzzzzzzzz_EuEa1f");
}

TEST(rust_punycode_stays_since_it_needs_malloc) {
    expect("_RNvC3appu8gdel_5qa", "_RNvC3appu8gdel_5qa");
}

TEST(deep_nesting_does_not_overflow_the_stack) {
    static const char *const starts[] = {"_RIC1a", "_Z1fI"};
    for (size_t i = 0; i < PD_COUNT_OF(starts); i++)
        for (size_t depth = 1000; depth <= 4000; depth += 1000) {
            char name[4100] = "";
            APPEND(name, "%s", starts[i]);
            memset(name + strlen(name), 'P', depth);
            expect(name, name);
        }
}

/* `opening` and `closing` each come 70 times. */
static void expect_nesting_to_stay(const char *before, const char *opening, const char *inner,
                                   const char *closing, const char *after) {
    char name[1024] = "";
    APPEND(name, "%s", before);
    for (int i = 0; i < 70; i++) APPEND(name, "%s", opening);
    APPEND(name, "%s", inner);
    for (int i = 0; i < 70; i++) APPEND(name, "%s", closing);
    APPEND(name, "%s", after);
    expect(name, name);
}

TEST(cplus_pack_of_nested_postfix_operators_stays) {
    expect("_ZThn8_1fIJiEEvDpDTppppfp_E",
           "non-virtual thunk to void f<int>((decltype (({parm#1}++)++))...)");
    expect_nesting_to_stay("_ZThn8_1fIJiEEvDpDT", "pp", "fp_", "", "E");
    expect_nesting_to_stay("_ZThn8_1fIJiEEvDTsp", "mm", "fp_", "", "E");
}

TEST(cplus_conversion_with_an_exponential_parse_stays) {
    expect("_ZN1acvT_IiEEv", "a::operator int<int>");
    expect_nesting_to_stay("_ZN1acv", "T_I", "i", "E", "Ev");
    expect_nesting_to_stay("_ZN1acv", "T10_I", "i", "E", "Ev");
}

static bool is_demangled(const char *name, uint64_t stack_size) {
    char space[PD_MAX_DEMANGLED];
    return pd_demangle(pd_string(name), stack_size, space).data == (const uint8_t *)space;
}

TEST(names_are_demangled_up_to_each_limit) {
    for (int more = 0; more < 2; more++) {
        char name[3100] = "";
        APPEND(name, "_RC%d%0*d", 3065 + more, 3065 + more, 0);
        name[7] = 'a';
        assert_int_equal(is_demangled(name, PD_FULL_STACK), !more);
        (void)snprintf(name, sizeof name, "_Z%df%0*d", 251 + more, 250 + more, 0);
        assert_int_equal(is_demangled(name, PD_MIN_STACK), !more);
        /* 256 bytes of name, and as many for each of 63 arguments with its separator. */
        (void)snprintf(name, sizeof name, "_Z%df%0*dI254a%0253d", 256 + more, 255 + more, 0, 0);
        for (int i = 0; i < 62; i++) APPEND(name, "S0_");
        APPEND(name, "Evv");
        assert_int_equal(is_demangled(name, PD_FULL_STACK), !more);
    }
}

TEST(a_thunk_is_not_shown_with_only_some_of_its_parameters) {
    char name[400] = "_ZThn8_1f";
    memset(name + strlen(name), 'i', 300);
    assert_true(is_demangled(name, PD_FULL_STACK));
    assert_false(is_demangled(name, PD_MIN_STACK));
}

TEST(a_cut_name_is_not_shown_as_if_it_were_whole) {
    char name[400] = "_GLOBAL__I_";
    memset(name + strlen(name), 'f', 300);
    assert_true(is_demangled(name, PD_FULL_STACK));
    assert_false(is_demangled(name, PD_MIN_STACK));
    static const char *const ends[] = {"IiEvv", "B3tagv"}; /* each starts at byte 256 */
    for (size_t i = 0; i < PD_COUNT_OF(ends); i++) {
        (void)snprintf(name, sizeof name, "_Z251f%0250d%s", 0, ends[i]);
        assert_true(is_demangled(name, PD_FULL_STACK));
        assert_false(is_demangled(name, PD_MIN_STACK));
    }
}

TEST(words_that_look_like_packs_and_conversions_do_not_cost_a_name) {
    char name[400] = "_Z13recv_dispatchI1aIiE";
    for (int i = 0; i < 40; i++) APPEND(name, "S0_IiE");
    APPEND(name, "Evv");
    assert_true(is_demangled(name, PD_FULL_STACK));
}
