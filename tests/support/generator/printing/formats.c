/* The fields, the conversions, and the kernel's helpers. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/generator/printing/parts.h"
#include "support/writer/writer_tracing.h"

/* For a machine with 64 bits, and for one with 32. */
static const struct integer integers[][INTEGERS] = {{{"s8", 1, true},
                                                     {"unsigned char", 1, false},
                                                     {"short", 2, true},
                                                     {"u16", 2, false},
                                                     {"int", 4, true},
                                                     {"unsigned int", 4, false},
                                                     {"long", 8, true},
                                                     {"unsigned long long", 8, false}},
                                                    {{"int8_t", 1, true},
                                                     {"__u8", 1, false},
                                                     {"short int", 2, true},
                                                     {"uint16_t", 2, false},
                                                     {"long", 4, true},
                                                     {"unsigned", 4, false},
                                                     {"long long int", 8, true},
                                                     {"u64", 8, false}}};

static void add_field(struct maker *m, const char *declaration, size_t size, bool is_signed) {
    tw_print(&m->made.format, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", declaration,
             m->made.data.size, size, is_signed);
}

static void add_fields(struct maker *m) {
    tw_buffer *data = &m->made.data;
    tw_print(&m->made.format, "name: one\nID: 300\nformat:\n");
    /* A malformed line declares nothing, so the later n4 is the only one. */
    static const char *const malformed[] = {"", "\tfield:int n4;\t0;\tsize:1;\n",
                                            "\tfield:int n4;\toffset:0;\t1;\n",
                                            "\tint n4;\toffset:0;\tsize:1;\n"};
    tw_print(&m->made.format, "%s", TW_ANY(m->choices, malformed));
    for (size_t i = 0; i < INTEGERS; i++) {
        char declaration[32];
        (void)snprintf(declaration, sizeof declaration, "%s n%zu", m->integers[i].name, i);
        add_field(m, declaration, m->integers[i].size, m->integers[i].is_signed);
        m->numbers[i] = tw_cast_to(&m->integers[i], tw_any_bits(m->choices));
        if (i == 5 && tw_one_in(m->choices, 4)) m->numbers[i].bits = TW_KERNEL_TEXT;
        tw_uint(data, m->integers[i].size, m->numbers[i].bits);
    }
    static const uint16_t families[] = {2, 10, 1};
    add_field(m, "u8 socket[24]", 8 + BYTES, false);
    tw_uint(data, 2, m->family = TW_ANY(m->choices, families));
    tw_append(data, "\x1f\x90\x0a\x00\x02\xfe", 6); /* port 8080; an IPv4 address or a flow label */
    size_t bytes_at = data->size;
    add_field(m, "u8 bytes[16]", BYTES, false);
    for (size_t i = 0; i < BYTES; i += 2)
        if (tw_one_in(m->choices, 2)) m->bytes[i + tw_below(m->choices, 2)] = (uint8_t)(17 * i + 1);
    if (tw_one_in(m->choices, 8)) memcpy(m->bytes, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
    tw_append(data, m->bytes, BYTES);
    add_field(m, "__data_loc unsigned long[] mask", 4, false);
    tw_uint(data, 4, BYTES << 16 | bytes_at);
    add_field(m, "u32 elements[3]", sizeof m->elements, false);
    for (size_t i = 0; i < ELEMENTS; i++)
        tw_uint(data, 4, m->elements[i] = (uint32_t)tw_any_bits(m->choices));
    add_field(m, "char text[8]", 8, true);
    memcpy(m->inline_text, "abcdefgh", tw_below(m->choices, 9));
    tw_append(data, m->inline_text, 8);

    bool is_relative = tw_one_in(m->choices, 2);
    size_t length = tw_below(m->choices, 9);
    add_field(m, is_relative ? "__rel_loc char[] name" : "__data_loc char[] name", 4, true);
    memcpy(m->dynamic_text, "stuvwxyz", length);
    tw_uint(data, 4, (length + 1) << 16 | (is_relative ? 0 : data->size + 4));
    tw_cstring(data, m->dynamic_text);
}

/* Adds a width or a precision to the format, and the number that it stands for to `plain`. */
static void add_amount(struct maker *m, tw_buffer *plain, const char *mark) {
    int amount = 1 + (int)tw_below(m->choices, 24) - !!*mark;
    if (tw_one_in(m->choices, 2)) return;
    bool is_argument = tw_one_in(m->choices, 3);
    if (is_argument && tw_one_in(m->choices, 3)) amount = -amount;
    /* A negative width pads on the right, and a negative precision counts as none. */
    if (amount >= 0 || !*mark) tw_print(plain, "%s%d", mark, amount);
    if (is_argument) {
        tw_print(&m->string, "%s*", mark);
        tw_print(&m->arguments, ", %d", amount);
    } else {
        tw_print(&m->string, "%s%d", mark, amount);
    }
}

/* Gives the start of the same conversion for the host's printf. */
static tw_buffer begin_conversion(struct maker *m, const char *flags, bool takes_precision) {
    tw_buffer plain = {0};
    tw_print(&plain, "%%");
    for (; *flags; flags++)
        if (tw_one_in(m->choices, 4)) tw_print(&plain, "%c", *flags);
    tw_append(&m->string, plain.data, plain.size);
    add_amount(m, &plain, "");
    if (takes_precision) add_amount(m, &plain, ".");
    return plain;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void add_integer(struct maker *m) {
    static const char *const longs[] = {"l", "z", "Z", "t"}, *const others[] = {"hh", "h", "",
                                                                                "ll", "L", "j"};
    size_t type = tw_below(m->choices, INTEGERS);
    const char *letters = m->integers[type].is_signed ? "didi" : "uxXo";
    char letter = letters[tw_below(m->choices, 4)];
    tw_buffer plain = begin_conversion(m,
                                       m->integers[type].is_signed ? "-0+ "
                                       : letter == 'u'             ? "-0"
                                                                   : "-0#",
                                       true);
    size_t size = m->integers[type].size;
    const char *length = size == m->made.long_size && tw_one_in(m->choices, 2)
                             ? TW_ANY(m->choices, longs)
                             : others[size == 8 ? 3 + tw_below(m->choices, 3) : size / 2];
    tw_print(&m->string, "%s%c", length, letter);
    tw_print(&plain, "ll%c", letter);
    tw_uint(&plain, 1, 0);
    unsigned long long bits = tw_cast_to(&m->integers[type], tw_add_argument(m, 0).bits).bits;
    tw_print(&m->made.text, (const char *)plain.data, bits);
    tw_release(&plain);
}

static void add_flags(struct maker *m, tw_buffer *text) {
    size_t field = 2 * tw_below(m->choices, 4) + 1;
    uint64_t left = m->numbers[field].bits;
    tw_print(&m->arguments, ", __print_flags(REC->n%zu, \"|\"", field);
    for (size_t i = 0, count = tw_below(m->choices, 6); i < count; i++) {
        uint64_t mask = (uint64_t)tw_below(m->choices, 4) << tw_below(m->choices, 9);
        tw_print(&m->arguments, ", { (gfp_t)(%" PRIu64 "), \"F%zu\" }", mask, i);
        if (!mask || (left & mask) != mask) continue;
        tw_print(text, "%sF%zu", text->size ? "|" : "", i);
        left &= ~mask;
    }
    tw_print(&m->arguments, ")");
    if (left) tw_print(text, "%s0x%" PRIx64, text->size ? "|" : "", left);
}

static void add_symbolic(struct maker *m, tw_buffer *text) {
    int32_t number = (int32_t)m->numbers[4].bits;
    tw_print(&m->arguments, ", __print_symbolic(REC->n4, { UNDEFINED, \"never\" }");
    for (size_t i = 0, count = tw_below(m->choices, 6); i < count; i++) {
        int32_t row = (int32_t)tw_below(m->choices, 7) - 3;
        tw_print(&m->arguments, ", { %" PRId32 ", \"S%zu\" }", row, i);
        if (row == number && !text->size) tw_print(text, "S%zu", i);
    }
    tw_print(&m->arguments, tw_one_in(m->choices, 2) ? ", { -1, ((void *)0) })" : ")");
    if (!text->size) tw_print(text, "0x%" PRIx32, (uint32_t)number);
}

static void add_dump(struct maker *m, tw_buffer *text) {
    size_t kind = tw_below(m->choices, 3), most = kind ? BYTES : ELEMENTS;
    size_t count = tw_below(m->choices, most + 2);
    m->made.has_no_text |= count > most;
    tw_print(&m->arguments,
             kind == 0   ? ", __print_array(REC->elements, %zu, sizeof(u32))"
             : kind == 1 ? ", __print_hex(REC->bytes, %zu)"
                         : ", __print_hex_str(&REC->bytes, %zu)",
             count);
    for (size_t i = 0; i < count && i < most; i++)
        tw_print(text, kind ? "%s%02x" : "%s%u", i && kind < 2 ? " " : "",
                 kind ? m->bytes[i] : m->elements[i]);
}

/* The mask is an array of longs, which prints in groups of 32 bits, the highest first. */
static void add_mask(struct maker *m, tw_buffer *text) {
    tw_buffer mask = {m->bytes, BYTES, .big_endian = m->made.data.big_endian};
    size_t width = m->made.long_size;
    if (tw_one_in(m->choices, 2)) {
        tw_print(&m->arguments, ", __print_dynamic_array(mask, sizeof(long))");
        for (size_t at = 0; at < BYTES; at += width)
            tw_print(text, "%s%" PRIu64, at ? " " : "", tw_get(&mask, at, width));
        return;
    }
    tw_print(&m->arguments, ", __get_%s(mask)", tw_one_in(m->choices, 2) ? "cpumask" : "bitmask");
    for (size_t at = BYTES; at;) {
        at -= 4;
        tw_print(text, "%08" PRIx32 "%s",
                 (uint32_t)(tw_get(&mask, at - at % width, width) >> at % width * 8),
                 at ? "," : "");
    }
}

static void add_character(struct maker *m, tw_buffer *text) {
    size_t letter = tw_below(m->choices, 26);
    tw_print(&m->string, "c");
    tw_print(&m->arguments, ", 'a' + %zu", letter);
    tw_uint(text, 1, 'a' + letter);
}

static void add_plain_string(struct maker *m, tw_buffer *text) {
    const char *const terms[] = {"REC->text", "__get_str(name)", "\"a\\\"\" \"b\\0c\""};
    const char *const texts[] = {m->inline_text, m->dynamic_text, "a\"b"};
    size_t first = tw_below(m->choices, 3), second = tw_below(m->choices, 3);
    bool is_first = tw_add_argument(m, 1).bits;
    tw_print(&m->arguments, " ? %s : %s", terms[first], terms[second]);
    tw_print(text, "%s", texts[is_first ? first : second]);
}

static void add_text(struct maker *m) {
    void (*const kinds[])(struct maker *, tw_buffer *) = {
        add_plain_string,     add_flags,      add_symbolic,   add_dump,       add_mask,
        tw_add_kernel_string, tw_add_address, tw_add_address, tw_add_pointer, add_character};
    void (*add)(struct maker *, tw_buffer *) = TW_ANY(m->choices, kinds);
    tw_buffer plain = begin_conversion(m, "-", add == add_plain_string), text = {0};
    if (add != tw_add_address && add != tw_add_pointer && add != add_character)
        tw_print(&m->string, "s");
    add(m, &text);
    tw_cstring(&plain, "s");
    tw_uint(&text, 1, 0);
    /* perf pads no number that stands for want of a name. */
    bool is_nameless = (add == add_symbolic && text.data[0] == '0') ||
                       (add == tw_add_kernel_string && text.data[0] == 'c');
    tw_print(&m->made.text, is_nameless ? "%s" : (const char *)plain.data, (const char *)text.data);
    tw_release(&plain);
    tw_release(&text);
}

/* An argument that is nested too deeply, has too many terms, or gives too long a text. */
static void add_excess(struct maker *m) {
    static const struct excess {
        const char *conversion, *opening, *middle, *closing;
        size_t count;
    } excesses[] = {{"%d", "(", "1", ")", 129},
                    {"%d", "- ", "1", "", 129},
                    {"%d", "(u16)", "1", "", 129},
                    {"%d", "1 ? 1 : ", "1", "", 129},
                    {"%d", "1 ? ", "1", " : 1", 129},
                    {"%d", "", "1", " + REC->n1", 129},
                    {"%d", "REC->bytes[1 & ", "1", "]", 129},
                    {"%d", "__builtin_expect(", "1", ", 0)", 129},
                    {"%s", "", "__print_symbolic(1", ",{1,\"\"}", 2048},
                    {"%5000d", "", "1", "", 0},
                    {"%-5000s", "", "\"\"", "", 0},
                    {"%.4294967297x", "", "1", "", 0},
                    {"%*d", "", "-2147483647 - 1, 1", "", 0}};
    const struct excess *excess = &TW_ANY(m->choices, excesses);
    tw_print(&m->string, "%s", excess->conversion);
    tw_print(&m->arguments, ", ");
    for (size_t i = 0; i < excess->count; i++)
        tw_append(&m->arguments, excess->opening, strlen(excess->opening));
    tw_print(&m->arguments, "%s", excess->middle);
    for (size_t i = 0; i < excess->count; i++)
        tw_append(&m->arguments, excess->closing, strlen(excess->closing));
    if (strchr(excess->middle, '(')) tw_print(&m->arguments, ")");
    m->made.has_no_text = true;
}

tw_print_format tw_make_print_format(tw_choices *choices, bool big_endian,
                                     const pd_bytes *print_fmt) {
    struct maker m = {choices, .made.data.big_endian = big_endian};
    bool is_narrow = tw_one_in(choices, 4);
    m.made.long_size = is_narrow ? 4 : 8;
    m.integers = integers[is_narrow];
    add_fields(&m);
    for (size_t left = print_fmt ? 0 : 1 + tw_below(choices, 4); left; left--) {
        (tw_one_in(choices, 2) ? add_text : add_integer)(&m);
        bool has_percent = tw_one_in(choices, 4);
        tw_print(&m.string, "%s", has_percent ? "%% " : ";");
        tw_print(&m.made.text, "%s", has_percent ? "% " : ";");
    }
    if (!print_fmt && tw_one_in(choices, 32)) add_excess(&m);
    tw_print(&m.made.format, "\nprint fmt: ");
    if (print_fmt) {
        tw_append(&m.made.format, print_fmt->data, print_fmt->size);
    } else {
        tw_print(&m.made.format, "\"");
        tw_append(&m.made.format, m.string.data, m.string.size);
        tw_print(&m.made.format,
                 tw_one_in(choices, 4) ? "\\n\"" : "\""); /* the line has its own end */
        tw_append(&m.made.format, m.arguments.data, m.arguments.size);
    }
    tw_release(&m.string);
    tw_release(&m.arguments);
    return m.made;
}

tw_image tw_write_print_format(const tw_print_format *made, bool is_unpadded) {
    tw_recording *r = tw_new(made->data.big_endian);
    /* Neither a format with no name nor a second one with the same ID applies. */
    const pd_bytes formats[] = {TW_BYTES("none\nID: 300\n"), tw_view(&made->format),
                                TW_BYTES("name: late\nID: 300\n")};
    for (size_t i = 0; i < TW_COUNT(formats); i++)
        tw_add_tracepoint(r, "sched:one", 300, "")->format = formats[i];
    tw_set_tracing_data(r, made->long_size, "", tw_kernel_strings, "");
    r->event_count = 1;
    tw_feature(r, PD_FEATURE_EVENT_DESC); /* so the name comes from the format */
    tw_mmap(r, -1, TW_KERNEL_TEXT, 0x1000, TW_KERNEL_TEXT, "[kernel.kallsyms]_text");
    tw_add_sample(r, &(tw_sample){.pid = 1,
                                  .tid = 1,
                                  .time = 1,
                                  .raw = tw_view(&made->data),
                                  .raw_unpadded = is_unpadded});
    tw_image image = tw_write(r, &(tw_layout){0});
    tw_free(r);
    return image;
}

void tw_print_format_free(tw_print_format *made) {
    tw_release(&made->format);
    tw_release(&made->data);
    tw_release(&made->text);
}
