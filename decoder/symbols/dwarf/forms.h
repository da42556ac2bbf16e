/* The forms in which DWARF 2 to 5 stores a value. */
#ifndef PD_SYMBOLS_DWARF_FORMS_H
#define PD_SYMBOLS_DWARF_FORMS_H

#include "common/cursor.h"

enum { PD_FORM_IMPLICIT_CONST = 0x21 };

/* What the header of a unit or of a line table settles. */
typedef struct pd_dwarf_format {
    uint16_t version;
    uint8_t address_size, offset_size;
} pd_dwarf_format;

typedef enum pd_dwarf_class {
    PD_DWARF_ABSENT,
    PD_DWARF_OPAQUE, /* of no use here */
    PD_DWARF_NUMBER, /* a constant, a flag or an offset in a section */
    PD_DWARF_ADDRESS,
    PD_DWARF_ADDRESS_INDEX,
    PD_DWARF_RANGES_INDEX,
    PD_DWARF_TEXT,
    PD_DWARF_STRING_OFFSET,
    PD_DWARF_LINE_STRING_OFFSET,
    PD_DWARF_SUPPLEMENT_STRING_OFFSET,
    PD_DWARF_STRING_INDEX,
    PD_DWARF_UNIT_REFERENCE,
    PD_DWARF_FILE_REFERENCE,
    PD_DWARF_SUPPLEMENT_REFERENCE
} pd_dwarf_class;

typedef struct pd_dwarf_value {
    pd_dwarf_class kind;
    uint32_t addend; /* to the address that an index gives */
    uint64_t number;
    pd_bytes text; /* for PD_DWARF_TEXT */
} pd_dwarf_value;

/* An unknown form fails the cursor. An implicit constant is 0, since its abbreviation has it. */
pd_dwarf_value pd_take_form(pd_cursor *c, uint64_t form, pd_dwarf_format format);

/* False unless all values of the form have one size. */
PD_MUST_USE bool pd_form_size(uint64_t form, pd_dwarf_format format, size_t *size);

/* Takes a length, and that many bytes. The way in which it is written gives the size of offsets. */
pd_cursor pd_take_contribution(pd_cursor *c, pd_dwarf_format *format);

/* As pd_uleb128, with no call for the numbers of one byte, which are most. */
static inline uint64_t pd_short_uleb128(pd_cursor *c) {
    return pd_peek(c) < 0x80 ? pd_u8(c) : pd_uleb128(c);
}

#endif
