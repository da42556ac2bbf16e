/* What the files of the generator in print_formats.h share. */
#ifndef TESTS_SUPPORT_PRINTING_PARTS_H
#define TESTS_SUPPORT_PRINTING_PARTS_H

#include "support/generator/print_formats.h"

/* C's integer types after promotion, in the order in which the usual conversions prefer them. */
typedef enum c_type { INT, UNSIGNED, LONG, UNSIGNED_LONG } c_type;

typedef struct value {
    c_type type;
    uint64_t bits; /* as the value converts to uint64_t */
    bool is_missing;
} value;

struct integer {
    const char *name;
    size_t size;
    bool is_signed;
};

enum { INTEGERS = 8, BYTES = 16, ELEMENTS = 3, UNARY = 11 };

struct maker {
    tw_choices *choices;
    tw_print_format made;
    tw_buffer string, arguments;
    const struct integer *integers; /* the types of the fields n0 to n7 */
    value numbers[INTEGERS];
    uint8_t bytes[BYTES];
    uint32_t elements[ELEMENTS];
    char inline_text[9], dynamic_text[9];
    uint16_t family; /* of the socket, whose address is in `bytes` too */
};

/* terms.c */
value tw_cast_to(const struct integer *integer, uint64_t bits);
uint64_t tw_any_bits(tw_choices *choices);
value tw_add_argument(struct maker *m, unsigned outer);

#define TW_KERNEL_TEXT UINT64_C(0xc1000000)

/* pointers.c */
extern const char tw_kernel_strings[];

/* Each adds an argument, and its text to `text`. The first two add what follows %. */
void tw_add_address(struct maker *m, tw_buffer *text);
void tw_add_pointer(struct maker *m, tw_buffer *text);
void tw_add_kernel_string(struct maker *m, tw_buffer *text);

#endif
