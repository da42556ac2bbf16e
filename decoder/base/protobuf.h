/* Reads the fields of a protobuf message, as simpleperf stores its symbols. */
#ifndef PD_BASE_PROTOBUF_H
#define PD_BASE_PROTOBUF_H

#include "common/cursor.h"

typedef enum pd_wire_type {
    PD_WIRE_VARINT = 0,
    PD_WIRE_FIXED64 = 1,
    PD_WIRE_LENGTH_DELIMITED = 2,
    PD_WIRE_FIXED32 = 5
} pd_wire_type;

typedef struct pd_protobuf_field {
    uint64_t number;
    uint64_t value;  /* of a varint; else 0 */
    pd_cursor bytes; /* of any other field; else empty */
} pd_protobuf_field;

/* Takes the next field. One that is cut short, or of an unknown wire type, fails `message`. */
static inline pd_protobuf_field pd_take_protobuf_field(pd_cursor *message) {
    uint64_t key = pd_uleb128(message), size = 0;
    pd_protobuf_field field = {.number = key >> 3};
    switch (key & 7) {
    case PD_WIRE_VARINT: field.value = pd_uleb128(message); break;
    case PD_WIRE_FIXED64: size = 8; break;
    case PD_WIRE_LENGTH_DELIMITED: size = pd_uleb128(message); break;
    case PD_WIRE_FIXED32: size = 4; break;
    default: pd_fail(message);
    }
    field.bytes = pd_take(message, size);
    return field;
}

#endif
