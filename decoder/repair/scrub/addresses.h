/* Moves addresses, so that names still resolve but the true layout of memory cannot be worked out.
 *
 * Maps that overlap form a region, which moves as a whole. So every address keeps its offset in
 * every map that ever held it, and no record needs to be put in time order. Processes that were
 * forked from one another share their regions, because they inherit maps. Regions are then laid end
 * to end from a fixed address, in the order in which the recording first has them. A new address
 * thus depends on the sizes of the regions, and not on where they were. An address in no region
 * cannot be moved.
 *
 * Stacks, heaps and other data with no file are kept apart, and each of their regions shrinks to
 * one page. Allocators align such maps, so their sizes and offsets would betray where they lay. */
#ifndef PD_REPAIR_SCRUB_ADDRESSES_H
#define PD_REPAIR_SCRUB_ADDRESSES_H

#include <perfdecode/record.h>

#include "base/table.h"

typedef struct pd_moved_region {
    uint64_t start, end;
    uint64_t new_start;    /* 0 if there was no room for the region */
    uint64_t kept_bits;    /* the low bits that moving leaves as they are */
    uint32_t space;        /* a family of processes, or a part of the kernel */
    uint32_t order;        /* of its first map in the recording */
    bool joins_neighbours; /* those that only touch it, too */
} pd_moved_region;

/* All zeros but `cx` is a mover that knows no maps. */
typedef struct pd_address_mover {
    pd_context *cx;
    PD_VECTOR(pd_moved_region) regions; /* one for each map, until they are laid out */
    pd_table number_of_task;
    pd_index_list relatives; /* by task: a disjoint-set forest, whose trees are the families */
    bool has_hidden_kernel;  /* its map has no address */
    uint64_t lowest_kernel_symbol;
} pd_address_mover;

/* Give it the FORK, COMM, MMAP, MMAP2 and KSYMBOL records, and then lay the regions out. If the
 * kernel's map has no address, the kernel is taken to start at `lowest_kernel_symbol`, which may be
 * 0. */
void pd_mover_take_task(pd_address_mover *mover, const pd_record *record);
void pd_mover_take_map(pd_address_mover *mover, const pd_record *record);
void pd_mover_take_ksymbol(pd_address_mover *mover, const pd_ksymbol *ksymbol);
void pd_mover_lay_out(pd_address_mover *mover, uint64_t lowest_kernel_symbol);

/* The new place of an address that code in `mode` used, or 0 if it cannot be moved. `pid` counts
 * only in user mode. */
uint64_t pd_moved_address(const pd_address_mover *mover, unsigned mode, int32_t pid,
                          uint64_t address);

/* Sets the map's `start`, `length` and `pgoff`. False if it cannot be moved. */
PD_MUST_USE bool pd_move_map(const pd_address_mover *mover, const pd_record *record, pd_mmap *map);

#endif
