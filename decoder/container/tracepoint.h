/* A tracepoint's format text, and the fields that it finds in a sample's RAW data. */
#ifndef PD_CONTAINER_TRACEPOINT_H
#define PD_CONTAINER_TRACEPOINT_H

#include "base/vector.h"
#include "container/fields.h"

typedef struct pd_trace_field {
    pd_bytes name;
    uint64_t offset, size;
    enum {
        PD_TRACE_INLINE,
        PD_TRACE_DATA_LOC, /* a u32 gives its length, and its offset in the data */
        PD_TRACE_REL_LOC   /* the same, but the offset counts from after the u32 */
    } location;
    bool is_array;
    pd_value_kind shown;  /* of the field, or of each element */
    uint8_t element_size; /* of an array of numbers; 0 if unknown */
} pd_trace_field;

typedef struct pd_tracepoint {
    uint64_t id;
    pd_bytes name; /* system:name */
    bool big_endian;
    uint8_t long_size;
    PD_VECTOR(pd_trace_field) fields;
    pd_bytes print_format; /* what follows "print fmt:" */
} pd_tracepoint;

/* The fields point into `text`, which has the byte order of the samples' data. False if it has no
 * name or ID. */
PD_MUST_USE bool pd_parse_tracepoint(pd_context *cx, pd_bytes system, pd_cursor text,
                                     size_t long_size, pd_tracepoint *tracepoint);

/* The size of a C type after one more word of its name. It is 0 while it is unknown. */
size_t pd_width_of_type(pd_bytes word, size_t width, size_t long_size);

/* NULL if it has no such field. */
const pd_trace_field *pd_trace_field_named(const pd_tracepoint *tracepoint, pd_bytes name);

/* The field's bytes in a sample's data. The cursor fails if they lie outside it. */
static PD_ALWAYS_INLINE pd_cursor pd_locate_trace_field(const pd_trace_field *field,
                                                        pd_cursor raw) {
    if (!field->size) return pd_after(raw, field->offset);
    pd_cursor slot = pd_slice(raw, field->offset, field->size);
    if (field->location == PD_TRACE_INLINE) return slot;
    uint32_t location = pd_u32(&slot);
    if (slot.failed) return slot;
    uint64_t base = field->location == PD_TRACE_REL_LOC ? field->offset + field->size : 0;
    return pd_slice(raw, base + (location & 0xffff), location >> 16);
}

/* Leaves out a field that lies outside `raw`. */
void pd_emit_tracepoint(const pd_visitor *visitor, const pd_tracepoint *tracepoint, pd_bytes raw);

/* `raw` is a sample's data, in the tracepoint's byte order. An array of numbers comes as its bytes.
 * False if the field lies outside the data. */
PD_MUST_USE bool pd_read_trace_field(const pd_trace_field *field, pd_cursor raw, pd_value *value);

#endif
