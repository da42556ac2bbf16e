/* The kernel's extensions of %p, and pointers into the kernel. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

#include "support/generator/printing/parts.h"

const char tw_kernel_strings[] = "0xc1000000 : \"Begin\"\n"
                                 "0xc1000010 : unquoted\n"
                                 "0xc1000020\"no colon\"\n"
                                 "0xc1000030 : \"The end\\n\"\n";

test_files tw_print_format_files(void) {
    return (test_files){
        .files = {{PD_FILE_KALLSYMS, NULL,
                   TW_BYTES("c1000000 T _text\nc1000100 t schedule\nc1000200 t idle\n")}}};
}

void tw_add_kernel_string(struct maker *m, tw_buffer *text) {
    static const char *const texts[] = {"Begin", "c1000010", "c1000020", "The end", "c1000040"};
    size_t chosen = tw_below(m->choices, TW_COUNT(texts));
    /* The field n5 has four bytes, which is enough for a pointer. */
    if (!chosen && m->numbers[5].bits == TW_KERNEL_TEXT)
        tw_print(&m->arguments, ", REC->n5");
    else
        tw_print(&m->arguments, ", 0x%" PRIx64, TW_KERNEL_TEXT + 0x10 * chosen);
    tw_print(text, "%s", texts[chosen]);
}

void tw_add_pointer(struct maker *m, tw_buffer *text) {
    static const struct {
        const char *conversion, *argument, *text;
    } forms[] = {{"ps", "0xc1000110", "schedule"},
                 {"pf", "0xc1000100", "schedule"},
                 {"pS", "0xc1000110", "schedule+0x10"},
                 {"pF", "0xc10001ff", "schedule+0xff"},
                 {"pS", "0", "0x0"},
                 {"ps", "0x1234", "0x1234"},
                 {"pK", "0xc1000110", "0xc1000110"}};
    if (tw_one_in(m->choices, 4)) {
        size_t chosen = tw_below(m->choices, TW_COUNT(forms));
        tw_print(&m->string, "%s", forms[chosen].conversion);
        tw_print(&m->arguments, ", (void *)%s", forms[chosen].argument);
        tw_print(text, "%s", forms[chosen].text);
        return;
    }
    tw_print(&m->string, "p");
    uint64_t address = tw_add_argument(m, 0).bits & UINT64_MAX >> (64 - 8 * m->made.long_size);
    if (address)
        tw_print(text, "0x%" PRIx64, address);
    else
        tw_print(text, "(nil)");
}

/* In a pattern, a hexadecimal digit stands for the byte of that index. */
static void say_bytes(tw_buffer *text, const uint8_t *bytes, const char *pattern,
                      const char *style) {
    static const char digits[] = "0123456789abcdef";
    for (; *pattern; pattern++) {
        const char *digit = strchr(digits, *pattern);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        tw_print(text, digit ? style : "%c", digit ? bytes[digit - digits] : *pattern);
    }
}

/* inet_ntop also takes six groups of zeros for the start of an address of IPv4. */
static bool is_short_form_known(const struct maker *m) {
    static const uint8_t zeros[12];
    return memcmp(m->bytes, zeros, sizeof zeros) != 0;
}

static void say_short_ipv6(const struct maker *m, tw_buffer *text) {
    char address[INET6_ADDRSTRLEN];
    tw_print(text, "%s", inet_ntop(AF_INET6, m->bytes, address, sizeof address));
}

static void add_socket(struct maker *m, tw_buffer *text) {
    enum { INET = 2, INET6 = 10 };
    bool has_port = tw_one_in(m->choices, 2);
    tw_print(&m->string, has_port ? "pISpc" : "pISc");
    tw_print(&m->arguments, ", REC->socket");
    if (m->family == INET) tw_print(text, has_port ? "10.0.2.254:8080" : "10.0.2.254");
    if (m->family != INET6) return;
    if (has_port) tw_print(text, "[");
    say_short_ipv6(m, text);
    if (has_port) tw_print(text, "]:8080");
}

void tw_add_address(struct maker *m, tw_buffer *text) {
    const struct {
        const char *conversion, *pattern, *style;
    } forms[] = {{"pI4", "0.1.2.3", "%d"},
                 {"pi4", "0.1.2.3", "%03d"},
                 {"pI4l", "3.2.1.0", "%d"},
                 {"pI4h", m->made.data.big_endian ? "0.1.2.3" : "3.2.1.0", "%d"},
                 {"pI6", "01:23:45:67:89:ab:cd:ef", "%02x"},
                 {"pi6", "0123456789abcdef", "%02x"},
                 {"pM", "0:1:2:3:4:5", "%02x"},
                 {"pMF", "0-1-2-3-4-5", "%02x"},
                 {"pMR", "5:4:3:2:1:0", "%02x"},
                 {"pm", "012345", "%02x"},
                 {"pU", "0123-45-67-89-abcdef", "%02x"},
                 {"pUB", "0123-45-67-89-abcdef", "%02X"},
                 {"pUl", "3210-54-76-89-abcdef", "%02x"},
                 {"pUL", "3210-54-76-89-abcdef", "%02X"}};
    size_t kind = is_short_form_known(m) ? tw_below(m->choices, 4) : 0,
           chosen = tw_below(m->choices, TW_COUNT(forms));
    if (kind == 3) {
        add_socket(m, text);
        return;
    }
    tw_print(&m->string, "%s", kind == 2 ? "pI6c" : forms[chosen].conversion);
    tw_print(&m->arguments, ", REC->bytes");
    if (kind == 2)
        say_short_ipv6(m, text);
    else
        say_bytes(text, m->bytes, forms[chosen].pattern, forms[chosen].style);
}
