/* libiberty limits its recursion but not its work: back-references let a short name stand for an
 * exponential one. Where that shows as output, we jump out of the callback. The places where it
 * works without printing, or calls malloc, are guarded before the call. */
#include "symbols/demangle.h"

#include <setjmp.h>

#include <libiberty/demangle.h>
#include <perfdecode/host.h>

#if defined(__has_feature)
#if __has_feature(memory_sanitizer)
#include <sanitizer/msan_interface.h>
#define MARK_INITIALIZED(data, size) __msan_unpoison(data, size)
#endif
#endif
#ifndef MARK_INITIALIZED
#define MARK_INITIALIZED(data, size) (void)0
#endif

enum {
    MAX_MANGLED = PD_OR_TINY(3072, 300), /* less than "Z0" in base 62: see mask_unsafe_rust */
    MAX_SILENT = 1 << 18,                /* steps that libiberty may take without printing */
    /* Most are only letters in a word. So few make a search at most four times as long. */
    UNCOUNTED_POSTFIXES = 2,
    /* Each byte of a C++ name can add two levels of recursion, of about 350 bytes each. Rust's
     * frames are smaller, and libiberty's own limit on their depth keeps them in PD_MIN_STACK. */
    MAX_CPLUS_IN_MIN_STACK = 256,
};

typedef int demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

struct output {
    char *text;
    size_t size;
    jmp_buf too_long;
};

static void emit(const char *piece, size_t size, void *context) {
    struct output *output = context;
    if (size > PD_MAX_DEMANGLED - output->size) longjmp(output->too_long, 1);
    MARK_INITIALIZED(piece, size);
    pd_copy_into(output->text + output->size, PD_MAX_DEMANGLED - output->size,
                 pd_bytes_at(piece, size));
    output->size += size;
}

static bool run(demangler *demangle, const char *mangled, struct output *output) {
    output->size = 0;
    if (setjmp(output->too_long)) return false;
    return demangle(mangled, DMGL_NO_OPTS, emit, output) && output->size;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

/* Whether a base-62 number of at most `digits` digits, ended by '_', may start here. */
static bool is_short_number(const char *text, size_t digits) {
    for (size_t i = 0; i <= digits; i++)
        if (text[i] == '_' || !text[i]) return true;
    return false;
}

/* Three things in a Rust v0 name are unsafe: Punycode ("u" and a length), which calls malloc; a
 * large count of lifetimes ("G"), which loops silently; and a back-reference ("B") long enough to
 * overflow. The same letters are harmless in identifiers and hashes. So each becomes a "Z", which
 * is valid only in those: if the copy demangles, the original takes the same path. */
static void mask_unsafe_rust(const char *name, char *copy) {
    for (; *name; name++) {
        bool unsafe = (*name == 'u' && is_digit(name[1])) ||
                      (*name == 'G' && !is_short_number(name + 1, 1)) ||
                      (*name == 'B' && !is_short_number(name + 1, 2));
        *copy++ = (char)(unsafe ? 'Z' : *name);
    }
    *copy = 0;
}

static bool demangle_rust(const char *name, struct output *output) {
    char copy[MAX_MANGLED + 1];
    mask_unsafe_rust(name, copy);
    return run(rust_demangle_callback, copy, output) && run(rust_demangle_callback, name, output);
}

/* 1 for "S_", 2 for "S0_" and so on; 0 if no substitution that could exist starts here. */
static size_t substitution_at(const char *text) {
    if (*text++ != 'S') return 0;
    if (*text == '_') return 1;
    size_t number = 0;
    for (; number < MAX_MANGLED && (is_digit(*text) || is_capital(*text)); text++)
        number = number * 36 + (size_t)(is_digit(*text) ? *text - '0' : *text - 'A' + 10);
    return *text == '_' ? number + 2 : 0;
}

static bool may_expand_pack(const char *text) {
    return (text[0] == 'D' && text[1] == 'p') ||
           (text[0] == 's' && (text[1] == 'p' || text[1] == 'Z' || text[1] == 'P'));
}

/* The node of a postfix ++ or -- holds its operand twice. */
static bool may_be_postfix(const char *text) {
    return (text[0] == 'p' || text[0] == 'm') && text[1] == text[0];
}

/* To expand a C++ parameter pack, libiberty searches a whole tree without printing. This gives how
 * much of a name is sure to keep that tree small. Substitutions are numbered as they end, so none
 * is larger than all that came before the first use of it, or of a later one. */
static size_t length_safe_to_search(const char *name) {
    uint64_t nodes = 0, largest = 0, copies = 1;
    size_t highest = 0, length = 0, postfixes = 0;
    bool has_pack = false;
    for (; name[length]; length++) {
        size_t substitution = substitution_at(name + length);
        if (substitution > highest) {
            highest = substitution;
            largest = nodes;
        }
        if (may_be_postfix(name + length) && ++postfixes > UNCOUNTED_POSTFIXES)
            copies = pd_multiply_capped(copies, 2);
        nodes = pd_add_capped(nodes, pd_multiply_capped(copies, substitution ? largest : 1));
        has_pack |= may_expand_pack(name + length);
        if (has_pack && nodes > MAX_SILENT) break;
    }
    return length;
}

/* "T_I", "T0_I" and so on. */
static bool may_be_parameter_with_arguments(const char *text) {
    if (*text++ != 'T') return false;
    while (is_digit(*text)) text++;
    return text[0] == '_' && text[1] == 'I';
}

/* In the type of a conversion operator ("cv"), libiberty parses the arguments after a template
 * parameter on trial, and then again. This gives how much of a name is sure to be parsed soon. */
static size_t length_safe_to_parse(const char *name) {
    uint64_t steps = 0, passes = 1;
    size_t length = 0;
    for (bool has_conversion = false; name[length] && steps < MAX_SILENT; length++) {
        has_conversion |= name[length] == 'c' && name[length + 1] == 'v';
        if (has_conversion && may_be_parameter_with_arguments(name + length)) passes *= 2;
        steps += passes;
    }
    return length;
}

static bool demangle_cplus(char *name, uint64_t stack_size, struct output *output) {
    size_t length = pd_clamp(length_safe_to_search(name), length_safe_to_parse(name));
    if (stack_size < PD_FULL_STACK) length = pd_clamp(length, MAX_CPLUS_IN_MIN_STACK);
    /* Parameters come last and are not read, so a cut among them changes nothing, and a cut before
     * them fails. But thunks and other special names do print theirs, and a name would seem whole
     * without its template arguments ("I") or ABI tag ("B"). */
    bool is_special = name[1] != 'Z' || name[2] == 'T' || name[2] == 'G';
    if (name[length] && is_special) return false;
    if (name[length] == 'I' || name[length] == 'B') return false;
    name[length] = 0;
    return run(cplus_demangle_v3_callback, name, output);
}

pd_bytes pd_demangle(pd_bytes name, uint64_t stack_size, char buffer[PD_MAX_DEMANGLED]) {
    bool is_rust = pd_starts_with(name, "_R");
    if (name.size > MAX_MANGLED) return name;
    if (!is_rust && !pd_starts_with(name, "_Z") && !pd_starts_with(name, "_GLOBAL_")) return name;

    char mangled[MAX_MANGLED + 1];
    pd_copy_into(mangled, MAX_MANGLED, name);
    mangled[name.size] = 0;
    struct output output = {.text = buffer};
    /* Rust's older names are valid C++ names too, so Rust goes first. */
    bool done = is_rust ? demangle_rust(mangled, &output)
                        : run(rust_demangle_callback, mangled, &output) ||
                              demangle_cplus(mangled, stack_size, &output);
    return done ? pd_bytes_at(buffer, output.size) : name;
}
