/* Abbreviations, which give the tag of each entry in a unit and the forms of its attributes. */
#ifndef PD_SYMBOLS_DWARF_ABBREVIATIONS_H
#define PD_SYMBOLS_DWARF_ABBREVIATIONS_H

#include "symbols/dwarf/debug_file.h"

/* The attributes that are read. */
typedef enum pd_attribute {
    PD_ATTRIBUTE_IGNORED,
    PD_ATTRIBUTE_NAME,
    PD_ATTRIBUTE_LINKAGE_NAME,
    PD_ATTRIBUTE_EXTERNAL,
    PD_ATTRIBUTE_LOW_PC,
    PD_ATTRIBUTE_HIGH_PC,
    PD_ATTRIBUTE_RANGES,
    PD_ATTRIBUTE_ABSTRACT_ORIGIN,
    PD_ATTRIBUTE_SPECIFICATION,
    PD_ATTRIBUTE_CALL_FILE,
    PD_ATTRIBUTE_CALL_LINE,
    PD_ATTRIBUTE_DECL_FILE,
    PD_ATTRIBUTE_DECL_LINE,
    PD_ATTRIBUTE_STMT_LIST,
    PD_ATTRIBUTE_COMP_DIR,
    PD_ATTRIBUTE_LANGUAGE,
    PD_ATTRIBUTE_STR_OFFSETS_BASE,
    PD_ATTRIBUTE_ADDR_BASE,
    PD_ATTRIBUTE_RNGLISTS_BASE,
    PD_ATTRIBUTE_GNU_RANGES_BASE,
    PD_ATTRIBUTE_DWO_NAME,
    PD_ATTRIBUTE_DWO_ID,
    PD_ATTRIBUTE_COUNT
} pd_attribute;

typedef struct pd_attribute_form {
    uint16_t form;
    uint8_t attribute;
    uint32_t constant; /* if the form is PD_FORM_IMPLICIT_CONST */
} pd_attribute_form;

typedef struct pd_abbreviation {
    uint64_t code;       /* first, for PD_SORT_BY_START */
    uint32_t first_form; /* in the table's `forms` */
    uint32_t attributes; /* a bit for each pd_attribute that it has */
    uint16_t form_count, tag;
    uint16_t size; /* of all its values, if that is fixed */
    bool has_fixed_size, has_children;
} pd_abbreviation;

typedef struct pd_abbreviations {
    PD_VECTOR(pd_abbreviation) all;
    PD_VECTOR(pd_attribute_form) forms;
    bool is_whole;
} pd_abbreviations;

/* NULL if the unit's table is malformed. */
const pd_abbreviations *pd_abbreviations_of(pd_dwarf_unit *unit);

/* NULL if there is none with this code. */
static inline const pd_abbreviation *pd_abbreviation_for(const pd_abbreviations *table,
                                                         uint64_t code) {
    /* Compilers number them from 1. */
    if (code - 1 < table->all.count && PD_AT(&table->all, (size_t)code - 1).code == code)
        return &PD_AT(&table->all, (size_t)code - 1);
    size_t count = PD_COUNT_UP_TO(&table->all, code);
    return count && PD_AT(&table->all, count - 1).code == code ? &PD_AT(&table->all, count - 1)
                                                               : NULL;
}

#endif
