/* The addresses that a unit or a function covers. */
#ifndef PD_SYMBOLS_DWARF_RANGES_H
#define PD_SYMBOLS_DWARF_RANGES_H

#include "symbols/address_map.h"
#include "symbols/dwarf/entries.h"

static inline bool pd_has_ranges(const pd_abbreviation *abbreviation) {
    return pd_has_attribute(abbreviation, PD_ATTRIBUTE_RANGES) ||
           pd_has_attribute(abbreviation, PD_ATTRIBUTE_HIGH_PC);
}

/* Adds a range whose rank is its length, so that the tightest one wins. A linker keeps the entries
 * of code that it discards, with an address such as 0. Those are left out. */
void pd_add_code_range(const pd_dwarf_module *module, pd_address_map *map, uint64_t start,
                       uint64_t end, uint32_t value);

/* Does so for each range of the entry. False if they are malformed. */
PD_MUST_USE bool pd_add_entry_ranges(pd_dwarf_unit *unit, const pd_dwarf_entry *entry,
                                     pd_address_map *map, uint32_t value);

/* Maps addresses to the numbers of the file's units. */
void pd_map_units(pd_dwarf_file *file, pd_address_map *map);

#endif
