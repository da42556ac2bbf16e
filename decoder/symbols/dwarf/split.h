/* Split DWARF. The program keeps only a skeleton of each unit, and the entries lie in a .dwo file
 * of their own, or in a .dwp file that packages them all. */
#ifndef PD_SYMBOLS_DWARF_SPLIT_H
#define PD_SYMBOLS_DWARF_SPLIT_H

#include "base/interner.h"
#include "symbols/dwarf/entries.h"

/* All zeros until the first is needed. */
typedef struct pd_split_units {
    pd_interner searched; /* paths */
    pd_table by_id;
    PD_VECTOR(pd_dwarf_unit *) all;
    bool was_reported;
} pd_split_units;

/* The open unit that has the entries of `unit`. That is `unit` itself if it is no skeleton, or if
 * its file is missing, which is reported. */
pd_dwarf_unit *pd_full_unit(pd_split_units *units, pd_dwarf_unit *unit);

#endif
