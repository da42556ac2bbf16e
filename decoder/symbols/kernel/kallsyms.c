#include "symbols/kernel/kallsyms.h"

#include "common/paths.h"
#include "symbols/text_lines.h"

enum { LONGEST_MODULE_NAME = 64, USUAL_LINE = 40, LARGEST_FUNCTION = 1 << 20 };

/* A line such as "ffffffffc0a01010 t name\t[module]". */
struct line {
    uint64_t address; /* 0 if it is malformed, or the kernel hid it from the reader */
    uint8_t type;
    pd_bytes name;
    pd_cursor after_name; /* and after the blanks that follow it */
};

/* Copying from a terminal turns tabs into spaces, and pads lines with them. */
static struct line split_line(pd_cursor c) {
    struct line line = {.address = pd_take_number(&c, 16)};
    pd_skip_blanks(&c);
    line.type = pd_u8(&c);
    pd_skip_blanks(&c);
    if (!c.left) line.address = 0;
    pd_cursor end = c;
    while (pd_peek(&end) > ' ') pd_skip(&end, 1);
    line.name = pd_take_bytes(&c, c.left - end.left);
    pd_skip_blanks(&c);
    line.after_name = c;
    return line;
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Takes eight lower-case hex digits at once. Each byte is turned into its digit's value, and back
 * into a character: only a real digit comes back the same. The values are then packed in pairs. */
static inline uint64_t take_eight_digits(pd_cursor *c) {
    uint64_t text = __builtin_bswap64(pd_u64(c));
    uint64_t values = ((text & EACH_BYTE(15)) + (text >> 6 & EACH_BYTE(1)) * 9) & EACH_BYTE(15);
    uint64_t letters = (values + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);
    if (values + EACH_BYTE('0') + letters * ('a' - '0' - 10) != text) pd_fail(c);
    values = (values | values >> 4) & UINT64_C(0x00ff00ff00ff00ff);
    values = (values | values >> 8) & UINT64_C(0x0000ffff0000ffff);
    return (values | values >> 16) & UINT32_MAX;
}

/* Counts the bytes above ' ' that come next, eight at a time. The end of the text reads as zeros,
 * so a word that comes within eight bytes of it may seem shorter than it is. */
static inline size_t word_length(pd_cursor c) {
    for (size_t length = 0;; length += sizeof(uint64_t)) {
        uint64_t text = pd_u64(&c), ends = ~((text | EACH_BYTE(0x80)) - EACH_BYTE(' ' + 1));
        ends &= ~text & EACH_BYTE(0x80);
        if (ends) return length + (size_t)__builtin_ctzll(ends) / 8;
    }
}

/* The fast path: takes a whole line that is just as a 64-bit kernel writes it, or else nothing. */
static inline bool take_usual_line(pd_cursor *text, struct line *line) {
    pd_cursor c = *text;
    line->address = take_eight_digits(&c) << 32;
    line->address |= take_eight_digits(&c);
    if (pd_u8(&c) != ' ') return false;
    line->type = pd_u8(&c);
    if (line->type <= ' ' || pd_u8(&c) != ' ') return false;
    line->name = pd_take_bytes(&c, word_length(c));
    uint8_t separator = pd_u8(&c);
    bool has_module = separator == '\t' && pd_peek(&c) == '[';
    line->after_name = has_module ? pd_take_line(&c) : (pd_cursor){0};
    if (!line->name.size || !c.left || (!has_module && separator != '\n')) return false;
    *text = c;
    return true;
}

static pd_kallsyms_module *module_named(pd_context *cx, pd_kallsyms *kallsyms, pd_bytes name) {
    if (!PD_RESERVE(cx, &kallsyms->modules, 1u)) return NULL;
    uint32_t number = pd_intern(cx, &kallsyms->module_names, name);
    if (number == PD_NONE) return NULL;
    if (number == kallsyms->modules.count)
        PD_APPEND_RESERVED(&kallsyms->modules, ((pd_kallsyms_module){.first = UINT64_MAX}));
    return &PD_AT(&kallsyms->modules, number);
}

/* Sets `module` to that of the line's symbol. False if there is no memory. */
static inline bool add_line(pd_context *cx, struct line line, pd_kallsyms *kallsyms,
                            pd_kallsyms_module **module) {
    uint64_t address = line.address;
    if (!address || pd_starts_with(line.name, "$")) return true;
    int type = line.type | ('a' - 'A');
    bool is_code = type == 't' || type == 'w', is_listed = is_code || type == 'd' || type == 'b';
    pd_symbol_entry function = pd_symbol_entry_at(address, 0, line.name);
    function.unsized = true;
    function.end = UINT64_MAX;
    *module = NULL;
    if (!pd_accept(&line.after_name, "["))
        return !is_listed || PD_APPEND(cx, &kallsyms->kernel, function);
    *module = module_named(cx, kallsyms, pd_take_until(&line.after_name, ']'));
    if (!*module || !pd_table_put(cx, &kallsyms->module_pages, 0, pd_page_of(address), 0))
        return false;
    if (is_code) {
        (*module)->first = pd_min((*module)->first, address);
        (*module)->last = pd_max((*module)->last, address);
    }
    return !is_listed || PD_APPEND(cx, &(*module)->functions, function);
}

/* The last line of a cut file may have half a name. The kernel's symbols are in order, so that line
 * still ends the function before it. A module's are not, and any of its functions may be missing,
 * whose samples would go to a neighbour. */
static void take_cut_line(pd_context *cx, pd_cursor line, pd_kallsyms *kallsyms,
                          pd_kallsyms_module *module) {
    kallsyms->is_cut = true;
    if (module) PD_CLEAR(&module->functions);
    if (module || !kallsyms->kernel.count) return;
    uint64_t end = pd_take_number(&line, 16), last = PD_LAST(&kallsyms->kernel).start;
    /* A line that lies far off is the first of a module, and says nothing of the kernel. */
    if (pd_peek(&line) != ' ' || end - last > LARGEST_FUNCTION) end = last;
    pd_symbol_entry nameless = pd_symbol_entry_at(end, 0, pd_string(""));
    nameless.unsized = true;
    PD_IGNORE(PD_APPEND(cx, &kallsyms->kernel, nameless));
}

/* Nothing says where the last symbol ends. Like perf, give it a whole page more. */
static void finish_table(pd_context *cx, pd_symbol_table *table) {
    PD_SORT_BY_START(cx, table);
    if (!table->count) return;
    pd_symbol_entry *last = &PD_AT(table, table->count - 1);
    last->end = pd_page_of(pd_add_capped(last->start, 2 * PD_PAGE - 1));
}

void pd_parse_kallsyms(pd_context *cx, pd_bytes text, pd_kallsyms *kallsyms) {
    pd_cursor c = pd_text_cursor(text);
    if (!PD_RESERVE(cx, &kallsyms->kernel, text.size / USUAL_LINE)) return;
    bool ends_well = pd_ends_with(text, "\n") || pd_ends_with(text, "]");
    for (pd_kallsyms_module *module = NULL; c.left;) {
        struct line line;
        if (cx->options.no_fast_paths || !take_usual_line(&c, &line)) {
            pd_cursor whole = pd_take_line(&c);
            pd_skip_blanks(&whole);
            if (whole.left && !c.left && !ends_well) {
                take_cut_line(cx, whole, kallsyms, module);
                break;
            }
            line = split_line(whole);
        }
        if (!add_line(cx, line, kallsyms, &module)) break;
    }
    finish_table(cx, &kallsyms->kernel);
    for (size_t i = 0; i < kallsyms->modules.count; i++)
        finish_table(cx, &PD_AT(&kallsyms->modules, i).functions);
}

pd_kallsyms_module *pd_kallsyms_module_at(pd_context *cx, pd_kallsyms *kallsyms, pd_bytes path) {
    pd_cursor c = pd_cursor_over(pd_base_name(path), false);
    pd_bytes stem = pd_take_until(&c, pd_accept(&c, "[") ? ']' : '.');

    char name[LONGEST_MODULE_NAME];
    size_t size = pd_clamp(stem.size, sizeof name);
    pd_copy_into(name, sizeof name, pd_bytes_at(stem.data, size));
    for (size_t i = 0; i < size; i++)
        if (name[i] == '-') name[i] = '_';
    uint32_t number = pd_interned(cx, &kallsyms->module_names, pd_bytes_at(name, size));
    return number == PD_NONE ? NULL : &PD_AT(&kallsyms->modules, number);
}
