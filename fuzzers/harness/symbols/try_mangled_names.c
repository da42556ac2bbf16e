/* A grammar of C++ and Rust names. It writes each name twice: mangled, and as it should be shown.
 */
#include <time.h>

#include "harness/symbols/generators.h"
#include "mutator/limits.h"
#include "symbols/demangle.h"

/* The longest names that are sure to be demangled. */
enum { LONGEST = PD_OR_TINY(1024, 300), LONGEST_ON_SMALL_STACK = 256 };

struct name {
    fuzz_case *c;
    tw_buffer *mangled, *shown;
};

static void put(struct name *n, const char *mangled, const char *shown) {
    tw_print(n->mangled, "%s", mangled);
    tw_print(n->shown, "%s", shown);
}

/* It ends so near a limit on the length of a name, that any part of what follows may lie there. */
static const char *identifier_up_to_limit(struct name *n) {
    size_t end = FUZZ_PICK(n->c, LONGEST_ON_SMALL_STACK, LONGEST) - fuzz_swept(n->c, 12);
    size_t length = end > n->mangled->size + 3 ? end - n->mangled->size - 3 : 1;
    return memset(fuzz_zeros(n->c, length + 1), 'x', length);
}

/* Most have letters that mean something elsewhere in a name, and so may mislead a guard. */
static const char *put_identifier(struct name *n) {
    static const char *const stems[] = {"a", "map", "Dp", "cv", "u8", "BigGraph", "S_", "sp", "T"};
    const char *text = fuzz_name(n->c, FUZZ_ANY(n->c, stems), 1, 40);
    if (FUZZ_ONE_IN(n->c, 24)) text = identifier_up_to_limit(n);
    put(n, fuzz_text(n->c, "%zu%s", strlen(text), text), text);
    return text;
}

static void put_cplus_arguments(struct name *n, size_t depth);

/* NOLINTNEXTLINE(misc-no-recursion): `depth` falls with each call. */
static void put_cplus_type(struct name *n, size_t depth) {
    static const char *const plain[][2] = {{"i", "int"},           {"c", "char"}, {"b", "bool"},
                                           {"m", "unsigned long"}, {"Li7E", "7"}, {"d", "double"}};
    size_t kind = FUZZ_BELOW(n->c, TW_COUNT(plain) + 4);
    if (kind < TW_COUNT(plain)) {
        put(n, plain[kind][0], plain[kind][1]);
        return;
    }
    bool is_pointer = FUZZ_ONE_IN(n->c, 3);
    if (is_pointer) put(n, "PK", "");
    put_identifier(n);
    if (depth && FUZZ_ONE_IN(n->c, 2)) put_cplus_arguments(n, depth - 1);
    if (is_pointer) put(n, "", " const*");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void put_cplus_arguments(struct name *n, size_t depth) {
    put(n, "I", "<");
    for (size_t count = 1 + FUZZ_BELOW(n->c, 3); count--; put(n, "", count ? ", " : ""))
        put_cplus_type(n, depth);
    put(n, "E", n->shown->data[n->shown->size - 1] == '>' ? " >" : ">");
}

static void put_cplus_member(struct name *n, const char *class_name) {
    static const char *const operators[][2] = {{"cl", "operator()"},   {"ix", "operator[]"},
                                               {"pp", "operator++"},   {"cvi", "operator int"},
                                               {"nw", "operator new"}, {"UlvE_", "{lambda()#1}"}};
    size_t kind = FUZZ_BELOW(n->c, 2 * TW_COUNT(operators));
    if (kind < TW_COUNT(operators)) {
        put(n, operators[kind][0], operators[kind][1]);
    } else if (FUZZ_ONE_IN(n->c, 4)) {
        bool is_destructor = FUZZ_ONE_IN(n->c, 2);
        put(n, is_destructor ? "D2" : "C1", is_destructor ? "~" : "");
        put(n, "", class_name);
    } else {
        put_identifier(n);
        if (FUZZ_ONE_IN(n->c, 4)) put(n, "B5cxx11", "[abi:cxx11]");
        if (FUZZ_ONE_IN(n->c, 3)) put_cplus_arguments(n, 2);
    }
}

/* Special names, of which a thunk shows its parameters. */
static void put_special_name(struct name *n) {
    static const char *const kinds[][4] = {
        {"_ZThn8_N", "non-virtual thunk to ", "Eic", "(int, char)"},
        {"_ZGVN", "guard variable for ", "E", ""},
        {"_ZGTtN", "transaction clone for ", "Eid", "(int, double)"},
        {"_GLOBAL__I__ZN", "global constructors keyed to ", "Eii", "(int, int)"}};
    const char *const *kind = FUZZ_ANY(n->c, kinds);
    put(n, kind[0], kind[1]);
    put_identifier(n);
    put(n, "", "::");
    put_identifier(n);
    put(n, kind[2], kind[3]);
}

/* Neither the parameters nor the suffix of a clone are shown. */
static void put_cplus_name(struct name *n) {
    static const char *const tails[] = {"vv", "vi", "vPKcS_", "vv.cold", "vDpT_", "vi.isra.0"};
    put(n, FUZZ_ONE_IN(n->c, 3) ? "_ZNK" : "_ZN", "");
    if (FUZZ_ONE_IN(n->c, 4)) put(n, "St", "std::");
    if (FUZZ_ONE_IN(n->c, 6)) put(n, "12_GLOBAL__N_1", "(anonymous namespace)::");
    const char *class_name = "";
    for (size_t count = 1 + FUZZ_BELOW(n->c, 3); count--; put(n, "", "::")) {
        class_name = put_identifier(n);
        if (FUZZ_ONE_IN(n->c, 3)) put_cplus_arguments(n, 2);
    }
    put_cplus_member(n, class_name);
    put(n, "E", "");
    put(n, FUZZ_ANY(n->c, tails), "");
}

/* Rust's older names are valid C++, with escapes, and a hash that is not shown. */
static void put_legacy_rust_name(struct name *n) {
    put(n, "_ZN", "");
    for (size_t count = 1 + FUZZ_BELOW(n->c, 4); count--; put(n, "", count ? "::" : ""))
        if (FUZZ_ONE_IN(n->c, 4))
            put(n, "26_$LT$a..B$u20$as$u20$C$GT$", "<a::B as C>");
        else
            put_identifier(n);
    put(n, "17h0123456789abcdefE", "");
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` falls with each call. */
static void put_rust_path(struct name *n, size_t depth, bool is_value) {
    if (!depth) {
        put(n, FUZZ_ONE_IN(n->c, 2) ? "CsGu1B234_" : "C", "");
        put_identifier(n);
    } else if (FUZZ_ONE_IN(n->c, 4)) {
        put(n, "I", "");
        put_rust_path(n, depth - 1, is_value);
        put(n, "l", is_value ? "::<i32, " : "<i32, ");
        put_rust_path(n, FUZZ_BELOW(n->c, depth), false);
        put(n, "E", ">");
    } else {
        put(n, is_value ? "Nv" : "Nt", "");
        put_rust_path(n, depth - 1, is_value);
        put(n, "", "::");
        put_identifier(n);
    }
}

/* The name is in a block of exactly its size. Returns whether it was demangled. */
static bool demangle(pd_bytes mangled, uint64_t stack_size, const tw_buffer *expected) {
    enum { MOST_SECONDS = 2 };
    char space[PD_MAX_DEMANGLED];
    uint8_t *copy = tw_resize(NULL, mangled.size);
    if (mangled.size) memcpy(copy, mangled.data, mangled.size);
    clock_t start = clock();
    pd_bytes name = pd_demangle((pd_bytes){copy, mangled.size}, stack_size, space);
    REQUIRE(clock() - start < MOST_SECONDS * CLOCKS_PER_SEC, "the work on a name is bounded");
    bool is_demangled = name.data != copy;
    REQUIRE(is_demangled ? name.size && name.size <= sizeof space : name.size == mangled.size,
            "a name fits its space, or stays whole");
    REQUIRE(!is_demangled || !expected || tw_same(name, tw_view(expected)),
            "a name is shown as its source has it, or stays mangled");
    free(copy);
    return is_demangled;
}

void fuzz_try_raw_name(pd_bytes name) {
    (void)demangle(name, name.size % 2 ? PD_FULL_STACK : PD_MIN_STACK, NULL);
}

/* Each of these is harmless in an identifier or a list of types, but enough of them make a guard
 * refuse the name. */
static bool may_seem_costly(const tw_buffer *mangled) {
    size_t substitutions = 0, postfixes = 0;
    for (size_t i = 0; i < mangled->size; i++) {
        uint8_t letter = mangled->data[i];
        substitutions += letter == 'S';
        postfixes += (letter == 'p' || letter == 'm') && i && mangled->data[i - 1] == letter;
    }
    return substitutions > 6 || postfixes > 4;
}

void fuzz_try_mangled_name(fuzz_case *c) {
    struct name n = {c, fuzz_buffer(c, false), fuzz_buffer(c, false)};
    switch (FUZZ_BELOW(c, 6)) {
    case 5: put_special_name(&n); break;
    case 0: put_legacy_rust_name(&n); break;
    case 1:
        put(&n, "_R", "");
        put_rust_path(&n, 1 + FUZZ_BELOW(c, 5), true);
        break;
    default: put_cplus_name(&n);
    }
    uint64_t stack_size = FUZZ_PICK(c, PD_FULL_STACK, PD_MIN_STACK);
    bool fits =
        n.mangled->size <= (stack_size == PD_MIN_STACK ? LONGEST_ON_SMALL_STACK : LONGEST) &&
        n.shown->size <= PD_MAX_DEMANGLED && !may_seem_costly(n.mangled);
    REQUIRE(demangle(tw_view(n.mangled), stack_size, n.shown) || !fits,
            "a name of ordinary size is demangled");
    fuzz_maybe_damage(c, n.mangled, 1);
    fuzz_maybe_cut(c, n.mangled);
    (void)demangle(tw_view(n.mangled), stack_size, NULL);
}

static const char *substitution(fuzz_case *c, size_t number) {
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (!number--) return "S_";
    return number < 36 ? fuzz_text(c, "S%c_", digits[number])
                       : fuzz_text(c, "S%c%c_", digits[number / 36], digits[number % 36]);
}

static void repeat(tw_buffer *out, const char *text, size_t count) {
    while (count--) tw_append(out, text, strlen(text));
}

/* Each level is a pair of the one before, so the tree doubles with a few bytes. */
static void put_doubling_type(fuzz_case *c, tw_buffer *out, size_t levels) {
    repeat(out, "1aI", 1);
    repeat(out, "S0_I", levels);
    tw_print(out, "iiE");
    for (size_t i = 0; i < levels; i++) tw_print(out, "%sE", substitution(c, 2 + i));
}

/* A class is repeated by its number, so that a short name is shown about as long as its space. */
static void try_widest_name(fuzz_case *c) {
    enum { CLASS_LENGTH = 60 };
    struct name n = {c, fuzz_buffer(c, false), fuzz_buffer(c, false)};
    const char *class_name = memset(fuzz_zeros(c, CLASS_LENGTH + 1), 'x', CLASS_LENGTH);
    size_t width = PD_MAX_DEMANGLED - 1 + FUZZ_BELOW(c, 3);
    put(&n, fuzz_text(c, "_Z1fI%d%s", CLASS_LENGTH, class_name), fuzz_text(c, "f<%s", class_name));
    while (n.shown->size + 2 * (size_t)CLASS_LENGTH < width)
        put(&n, "S0_", fuzz_text(c, ", %s", class_name));
    size_t length = width - n.shown->size - strlen(", >");
    const char *last = memset(fuzz_zeros(c, length + 1), 'y', length);
    put(&n, fuzz_text(c, "%zu%sEvv", length, last), fuzz_text(c, ", %s>", last));
    REQUIRE(demangle(tw_view(n.mangled), PD_FULL_STACK, n.shown) == (width <= PD_MAX_DEMANGLED),
            "a name is demangled if it fits its space");
}

void fuzz_try_costly_name(fuzz_case *c) {
    if (FUZZ_ONE_IN(c, 16)) try_widest_name(c);
    static const char *const packs[][2] = {
        {"", ""}, {"Dp", ""}, {"XspstP", "E"}, {"XsZstP", "E"}, {"XsPDp", "EE"}};
    const char *const *pack = FUZZ_ANY(c, packs);
    uint64_t stack_size = FUZZ_PICK(c, PD_FULL_STACK, PD_MIN_STACK);
    bool is_unsafe = false; /* in a way that no sanitizer shows */
    tw_buffer *out = fuzz_buffer(c, false);
    size_t levels = fuzz_swept(c, 64), length = fuzz_near_limit(&c->choices, 3100);
    switch (FUZZ_BELOW(c, 8)) {
    case 0: /* output that doubles, or a search for a pack that prints nothing */
        tw_print(out, "_Z1fI%s", pack[0]);
        put_doubling_type(c, out, levels);
        tw_print(out, "%sEvv", pack[1]);
        break;
    case 1: /* postfix operators, whose nodes hold their operand twice */
        tw_print(out, "_Z1fIXsp");
        repeat(out, FUZZ_ONE_IN(c, 2) ? "pp" : "mm", levels);
        tw_print(out, "Li1EEEvv");
        break;
    case 2: /* arguments that are parsed on trial */
        tw_print(out, "_ZN1acv");
        repeat(out, FUZZ_ONE_IN(c, 2) ? "T_I" : fuzz_text(c, "T%zu_I", fuzz_swept(c, 12)), levels);
        repeat(out, "iE", levels);
        break;
    case 3: /* deep recursion */
        tw_print(out, "_Z1fI");
        repeat(out, "P", length);
        tw_print(out, "iEvv");
        is_unsafe = stack_size == PD_MIN_STACK && length > LONGEST_ON_SMALL_STACK;
        break;
    case 4: /* a name of just about a limit's length */
        tw_print(out, "_Z%zu", length - tw_least(length, 6));
        repeat(out, "a", length - tw_least(length, 6));
        break;
    case 5: /* very many lifetimes, in a part that is not printed */
        tw_print(out, "_RNvC1a1fINtC1a1b%sG", levels % 2 ? "F" : "D");
        repeat(out, "z", fuzz_swept(c, 12));
        tw_print(out, levels % 2 ? "_EuE" : "_EL_E");
        break;
    case 6: /* a reference that leads far beyond the name */
        tw_print(out, "_RNvB");
        repeat(out, "z", levels % 12);
        tw_print(out, "_1f");
        break;
    default: /* Punycode, for which libiberty calls malloc, as the sandbox forbids */
        tw_print(out, "_RNvC1au%zu%.*sgdel_5qa", 8 + levels % 12, (int)(levels % 12),
                 "abcdefghijk");
        is_unsafe = true;
    }
    REQUIRE(!demangle(tw_view(out), stack_size, NULL) || !is_unsafe,
            "an unsafe name stays mangled");
    if (c->condition != FUZZ_DAMAGED) return;
    fuzz_maybe_damage(c, out, 1);
    (void)demangle(tw_view(out), stack_size, NULL);
}
