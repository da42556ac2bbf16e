/* perf_event_attr, of any size. */
#ifndef PD_CONTAINER_ATTR_H
#define PD_CONTAINER_ATTR_H

#include "container/fields.h"

enum { PD_LARGEST_KNOWN_ATTR = 144, PD_ATTR_NAME_SIZE = 64 };

/* The size that the attr at `c` gives itself. */
uint32_t pd_attr_own_size(pd_cursor c);

/* Parses all of `stored`, whatever the attr's own size field says. */
pd_attr pd_parse_attr(pd_cursor stored);

/* Rounds an attr's size down to the end of its last whole field. A field that is cut reads as 0. */
size_t pd_attr_whole_size(size_t size);

void pd_emit_attr(const pd_visitor *visitor, const pd_attr *attr);

/* Extracts a member from a word of C bit-fields. `first` is its lowest bit as a little-endian
 * machine lays it out. */
static inline uint64_t pd_bit_field(uint64_t word, unsigned word_bits, bool big_endian,
                                    unsigned first, unsigned width) {
    return word >> (big_endian ? word_bits - first - width : first) & ((UINT64_C(1) << width) - 1);
}

/* perf's name for the event, as far as the attr tells. */
void pd_name_attr(const pd_attr *attr, char name[PD_ATTR_NAME_SIZE]);

static inline bool pd_is_dummy(const pd_attr *attr) {
    return attr->type == PD_TYPE_SOFTWARE && attr->config == 9;
}

#endif
