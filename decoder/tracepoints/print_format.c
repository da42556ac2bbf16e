/* A format is compiled once, into a list of printf's conversions with an expression for each. */
#include "tracepoints/print_format.h"

#include "common/paths.h"
#include "common/words.h"
#include "container/tracing_data.h"
#include "tracepoints/addresses.h"
#include "tracepoints/expression.h"

/* A sample's text may have TEXT_PER_BYTE bytes for each of its own, and SPARE_TEXT more. */
enum { TEXT_PER_BYTE = 4, SPARE_TEXT = 4096 };

/* A width or a precision. */
struct amount {
    bool is_given, is_argument;
    uint64_t number; /* or the index of that argument */
};

struct conversion {
    pd_bytes before; /* the plain text since the last one */
    uint8_t letter;  /* 0 if there is only that text */
    bool pads_right, pads_with_zeros, has_prefix;
    uint8_t plus_sign; /* '+', ' ' or 0 */
    struct amount width, precision;
    uint8_t size;       /* of an integer */
    pd_bytes extension; /* of %p */
    uint32_t argument;
};

typedef struct pd_print_format {
    pd_expressions expressions;
    PD_VECTOR(struct conversion) conversions;
    bool is_usable, was_reported;
} pd_print_format;

static uint32_t parse_argument(pd_expression_parser *parser) {
    if (!pd_accept_token(parser, ",")) pd_refuse_format(parser, "syntax that is not supported");
    return pd_parse_expression(parser);
}

static struct amount parse_amount(pd_expression_parser *parser, pd_cursor *string) {
    if (pd_accept(string, "*")) return (struct amount){true, true, parse_argument(parser)};
    pd_cursor digits = *string;
    uint64_t number = pd_take_number(&digits, 10);
    if (digits.failed) return (struct amount){0};
    *string = digits;
    return (struct amount){true, false, number};
}

static void parse_flags(pd_cursor *string, struct conversion *c) {
    for (;; pd_skip(string, 1)) {
        switch (pd_peek(string)) {
        case '-': c->pads_right = true; break;
        case '0': c->pads_with_zeros = true; break;
        case '#': c->has_prefix = true; break;
        case '+': c->plus_sign = '+'; break;
        case ' ': c->plus_sign = c->plus_sign ? c->plus_sign : ' '; break;
        default: return;
        }
    }
}

static uint8_t parse_length(pd_cursor *string, uint8_t long_size) {
    if (pd_accept(string, "hh")) return 1;
    if (pd_accept(string, "h")) return 2;
    if (pd_accept(string, "ll") || pd_accept(string, "L") || pd_accept(string, "j")) return 8;
    bool is_long = pd_accept(string, "l") || pd_accept(string, "z") || pd_accept(string, "Z") ||
                   pd_accept(string, "t");
    return is_long ? long_size : 4;
}

/* What follows a percent sign. */
static void parse_conversion(pd_expression_parser *parser, pd_cursor *string,
                             struct conversion *c) {
    parse_flags(string, c);
    c->width = parse_amount(parser, string);
    if (pd_accept(string, ".")) {
        c->precision = parse_amount(parser, string);
        c->precision.is_given = true;
    }
    c->size = parse_length(string, parser->expressions->tracepoint.long_size);
    c->letter = pd_u8(string);
    if (!c->letter || !strchr("diuoxXcsp", c->letter))
        pd_refuse_format(parser, "a conversion that is not supported");
    if (c->letter == 'p') {
        pd_cursor rest = *string;
        pd_cursor letters = pd_cursor_over(pd_take_identifier(&rest), false);
        c->extension = pd_take_bytes(string, pd_take_until(&letters, '_').size);
    }
    c->argument = parse_argument(parser);
}

static void compile(pd_expression_parser *parser, pd_print_format *format) {
    pd_bytes text = pd_parse_string(parser);
    while (pd_ends_with(text, "\n")) text.size--; /* the sample's own line ends there */
    for (pd_cursor string = pd_cursor_over(text, false); string.left && !parser->fault;) {
        size_t left = string.left;
        struct conversion c = {.before = pd_take_until(&string, '%')};
        if (pd_accept(&string, "%"))
            c.before.size++;
        else if (c.before.size < left)
            parse_conversion(parser, &string, &c);
        if (!PD_APPEND(parser->cx, &format->conversions, c)) return;
    }
    /* printf ignores any further arguments. */
    if (!pd_accept_token(parser, ",") && parser->text.left)
        pd_refuse_format(parser, "syntax that is not supported");
}

/* NULL if there is no memory. */
static __attribute__((noinline)) pd_print_format *new_format(pd_context *cx,
                                                             const pd_tracepoint *tracepoint) {
    pd_print_format *format = pd_arena_allocate(cx, sizeof *format);
    if (!format) return NULL;
    format->expressions.tracepoint = *tracepoint;
    pd_expression_parser parser = {cx, &format->expressions,
                                   .text = pd_cursor_over(tracepoint->print_format, false)};
    compile(&parser, format);
    format->is_usable = !parser.fault && !cx->stopped;
    if (parser.fault)
        pd_report_each(cx, PD_CODE_UNUSABLE_FORMAT, pd_at(0), 0,
                       "the print fmt of %.*s has %s at its byte %zu, so its samples print as "
                       "field=value",
                       PD_TEXT(tracepoint->name), parser.fault,
                       tracepoint->print_format.size - parser.left_at_fault);
    return format;
}

/* NULL if the event has no `print fmt`. */
static pd_print_format *format_of(pd_trace_printer *printer, const pd_event *event) {
    pd_context *cx = printer->meta->cx;
    const pd_tracepoint *tracepoint = pd_find_tracepoint(printer->meta, &event->attr);
    if (!tracepoint || !tracepoint->print_format.size) return NULL;
    size_t number = (size_t)(tracepoint - printer->meta->tracepoints.items);
    if (!PD_EXTEND(cx, &printer->formats, number + 1)) return NULL;
    pd_print_format **format = &PD_AT(&printer->formats, number);
    if (!*format) *format = new_format(cx, tracepoint);
    return *format;
}

static __attribute__((noinline)) void read_strings(pd_trace_printer *printer) {
    pd_context *cx = printer->meta->cx;
    printer->has_read_strings = true;
    pd_cursor lines = pd_cursor_over(printer->meta->printk_formats, false);
    for (pd_kernel_string string; pd_take_kernel_string(&lines, &string);)
        if (PD_APPEND(cx, &printer->strings, string.text))
            PD_IGNORE(pd_table_put(cx, &printer->string_at, 0, string.address,
                                   (uint32_t)printer->strings.count - 1));
}

struct printing {
    pd_trace_printer *printer;
    pd_evaluation evaluation;
    pd_byte_writer w;
};

static uint64_t number_of(struct printing *p, uint64_t index) {
    return pd_evaluate_number(&p->evaluation, &PD_AT(&p->evaluation.expressions->all, index));
}

/* `precision` is negative if there is none, and `zero_width` is the width to fill with zeros. */
static void write_integer(struct printing *p, const struct conversion *c, int64_t precision,
                          uint64_t zero_width) {
    bool is_signed = c->letter == 'd' || c->letter == 'i';
    uint64_t number = pd_convert(number_of(p, c->argument), (pd_integer_type){c->size, is_signed});
    size_t start = p->w.used;
    if (is_signed && (int64_t)number < 0) {
        pd_write_u8(&p->w, '-');
        number = 0 - number;
    } else if (is_signed && c->plus_sign) {
        pd_write_u8(&p->w, c->plus_sign);
    }
    bool is_hex = c->letter == 'x' || c->letter == 'X';
    if (c->has_prefix && is_hex && number) pd_write_string(&p->w, "0x");
    uint64_t digits =
        precision >= 0 ? (uint64_t)precision : zero_width - pd_min(zero_width, p->w.used - start);
    if (c->has_prefix && c->letter == 'o')
        digits = pd_max(digits, number ? (uint64_t)(66 - __builtin_clzll(number)) / 3 + 1 : 1);
    size_t width = pd_clamp(digits, p->w.capacity + 1);
    if (is_hex && (number || precision))
        pd_write_digits(&p->w, number, 16, width, '0');
    else if (c->letter == 'o' && (number || precision || c->has_prefix))
        pd_write_digits(&p->w, number, 8, width, '0');
    else if (number || precision)
        pd_write_digits(&p->w, number, 10, width, '0');
    for (size_t i = start; c->letter == 'X' && i < p->w.used; i++)
        if (p->w.buffer[i] >= 'a') p->w.buffer[i] -= 'a' - 'A';
}

/* False if it has written a number for want of a name, as for a pointer to a string that the
 * recording lacks. perf pads no such number. */
static bool write_string(struct printing *p, const struct conversion *c, int64_t precision) {
    pd_trace_printer *printer = p->printer;
    const pd_expression *argument = pd_chosen_expression(&p->evaluation, c->argument);
    if (pd_is_helper(argument->operation))
        return pd_evaluate_helper(&p->evaluation, argument, &p->w);
    pd_cursor text = {0};
    if (argument->operation == PD_OP_STRING ||
        (argument->operation == PD_OP_FIELD &&
         (argument->field->is_array || argument->field->size < 4))) {
        text = pd_evaluate_bytes(&p->evaluation, argument);
    } else if (precision) {
        uint64_t address = number_of(p, c->argument);
        if (!printer->has_read_strings) read_strings(printer);
        uint32_t number = pd_table_get(&printer->string_at, 0, address);
        if (number == PD_NONE) {
            pd_write_digits(&p->w, address, 16, 1, '0');
            return false;
        }
        text = pd_cursor_over(PD_AT(&printer->strings, number), false);
    }
    text = pd_take(&text, pd_min(text.left, (uint64_t)precision));
    pd_write_bytes(&p->w, pd_take_until(&text, 0));
    return true;
}

static void write_pointer(struct printing *p, const struct conversion *c) {
    const pd_expression *argument = pd_chosen_expression(&p->evaluation, c->argument);
    if (pd_is_address_extension(c->extension)) {
        pd_cursor bytes = pd_evaluate_bytes(&p->evaluation, argument);
        pd_write_address(&p->w, c->extension, &bytes);
        if (bytes.failed && !p->evaluation.fault) p->evaluation.fault = "a read beyond the data";
        return;
    }
    if (argument->operation == PD_OP_FIELD && argument->field->is_array)
        p->evaluation.fault = "an extension of %p that is not supported";
    uint8_t size = p->evaluation.expressions->tracepoint.long_size;
    uint64_t address = pd_convert(number_of(p, c->argument), (pd_integer_type){size, false});
    bool has_offset = pd_starts_with(c->extension, "S") || pd_starts_with(c->extension, "F");
    bool has_name =
        has_offset || pd_starts_with(c->extension, "s") || pd_starts_with(c->extension, "f");
    pd_kernel_names kernel = p->printer->kernel;
    pd_bytes name;
    if (has_name && kernel.find(kernel.context, address, &name, &address)) {
        pd_write_bytes(&p->w, name);
        if (!has_offset) return;
        pd_write_u8(&p->w, '+');
    } else if (!has_name && !address) {
        pd_write_string(&p->w, "(nil)");
        return;
    }
    pd_write_string(&p->w, "0x");
    pd_write_digits(&p->w, address, 16, 1, '0');
}

/* Negative if it is not given, or if its argument is. */
static int64_t amount_of(struct printing *p, struct amount amount) {
    if (amount.is_argument) return (int32_t)number_of(p, amount.number);
    return amount.is_given ? (int64_t)pd_min(amount.number, INT32_MAX) : -1;
}

static void write_conversion(struct printing *p, const struct conversion *c) {
    int64_t given_width = c->width.is_given ? amount_of(p, c->width) : 0;
    int64_t precision = amount_of(p, c->precision);
    bool pads_right = c->pads_right || given_width < 0;
    uint64_t width = (uint64_t)(given_width < 0 ? -given_width : given_width);
    size_t start = p->w.used;
    switch (c->letter) {
    case 's': width = write_string(p, c, precision) ? width : 0; break;
    case 'p': write_pointer(p, c); break;
    case 'c': pd_write_u8(&p->w, (uint8_t)number_of(p, c->argument)); break;
    default: write_integer(p, c, precision, c->pads_with_zeros && !pads_right ? width : 0);
    }
    size_t size = p->w.used - start;
    if (size >= width) return;
    size_t blanks = (size_t)(width - size); /* a width has at most 32 bits */
    pd_write_zeros(&p->w, blanks);
    if (p->w.failed) return;
    if (!pads_right) memmove(p->w.buffer + start + blanks, p->w.buffer + start, size);
    memset(p->w.buffer + start + (pads_right ? size : 0), ' ', blanks);
}

__attribute__((flatten)) bool pd_print_tracepoint(pd_trace_printer *printer, const pd_event *event,
                                                  pd_bytes raw, pd_bytes *text) {
    pd_context *cx = printer->meta->cx;
    pd_print_format *format = format_of(printer, event);
    if (!format || !format->is_usable) return false;
    const pd_tracepoint *tracepoint = &format->expressions.tracepoint;

    PD_CLEAR(&printer->text);
    struct printing p = {
        printer,
        {&format->expressions, .data = pd_cursor_over(raw, tracepoint->big_endian)},
        pd_buffer_writer(cx, &printer->text, TEXT_PER_BYTE * raw.size + SPARE_TEXT)};
    for (size_t i = 0; i < format->conversions.count && !p.w.failed; i++) {
        const struct conversion *c = &PD_AT(&format->conversions, i);
        pd_write_bytes(&p.w, c->before);
        if (c->letter) write_conversion(&p, c);
    }
    pd_buffer_commit(&printer->text, &p.w);
    *text = pd_buffer_bytes(&printer->text);
    const char *fault = p.w.failed ? "too long a text" : p.evaluation.fault;
    if (fault && !format->was_reported)
        pd_report_each(cx, PD_CODE_UNUSABLE_FORMAT, pd_at(0), 0,
                       "the print fmt of %.*s leads to %s in some samples, which print as "
                       "field=value",
                       PD_TEXT(tracepoint->name), fault);
    format->was_reported |= fault != NULL;
    return !fault && !cx->stopped;
}
