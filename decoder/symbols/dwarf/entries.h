/* The entries of a unit, and the strings, addresses and other entries that they point at. */
#ifndef PD_SYMBOLS_DWARF_ENTRIES_H
#define PD_SYMBOLS_DWARF_ENTRIES_H

#include "symbols/dwarf/abbreviations.h"

enum {
    PD_TAG_CLASS = 0x02,
    PD_TAG_COMPILE_UNIT = 0x11,
    PD_TAG_STRUCTURE = 0x13,
    PD_TAG_UNION = 0x17,
    PD_TAG_INLINED_SUBROUTINE = 0x1d,
    PD_TAG_SUBPROGRAM = 0x2e,
    PD_TAG_NAMESPACE = 0x39
};

enum { PD_MAX_DWARF_STRING = PD_OR_TINY(16 << 10, 320) }; /* a longer one is cut */

typedef struct pd_dwarf_entry {
    const pd_abbreviation *abbreviation;
    pd_dwarf_value values[PD_ATTRIBUTE_COUNT]; /* only those that the abbreviation has are set */
} pd_dwarf_entry;

/* Where an entry lies. */
typedef struct pd_dwarf_reference {
    pd_dwarf_unit *unit; /* NULL if nowhere */
    uint64_t offset;     /* in the .debug_info of the unit's file */
} pd_dwarf_reference;

static inline bool pd_has_attribute(const pd_abbreviation *abbreviation, pd_attribute attribute) {
    return abbreviation->attributes >> attribute & 1;
}

static inline pd_dwarf_value pd_value_of(const pd_dwarf_entry *entry, pd_attribute attribute) {
    return pd_has_attribute(entry->abbreviation, attribute) ? entry->values[attribute]
                                                            : (pd_dwarf_value){0};
}

/* Reads the unit's abbreviations and its root entry, unless that has been tried. False if they are
 * malformed, which is reported. The functions below need an open unit. */
PD_MUST_USE bool pd_dwarf_unit_open(pd_dwarf_unit *unit);

/* Takes the values that follow an entry's code. */
void pd_take_values(const pd_dwarf_unit *unit, pd_cursor *c, const pd_abbreviation *abbreviation,
                    pd_dwarf_entry *entry);

/* Opens the reference's unit. False if no whole entry lies there. */
PD_MUST_USE bool pd_read_entry(pd_dwarf_reference reference, pd_dwarf_entry *entry);

static inline pd_dwarf_reference pd_root_of(pd_dwarf_unit *unit) {
    return (pd_dwarf_reference){unit, unit->end - unit->entries.left};
}

/* Each of these gives nothing for a value of another class, or one that points nowhere. */
pd_bytes pd_dwarf_string(const pd_dwarf_unit *unit, pd_dwarf_value value);
pd_dwarf_reference pd_dwarf_follow(pd_dwarf_unit *unit, pd_dwarf_value value);
PD_MUST_USE bool pd_dwarf_address(const pd_dwarf_unit *unit, pd_dwarf_value value,
                                  uint64_t *address);

#endif
