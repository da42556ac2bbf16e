/* Writes protobuf messages into a gzip stream. Once the run has stopped, all is dropped. */
#ifndef PD_WRITERS_FORMAT_PROTOBUF_STREAM_H
#define PD_WRITERS_FORMAT_PROTOBUF_STREAM_H

#include "base/vector.h"
#include "writers/format/out.h"

typedef struct pd_proto pd_proto;

/* NULL if there is no memory. */
PD_MUST_USE pd_proto *pd_proto_open(pd_out *out);
void pd_proto_close(pd_proto *proto);

/* Starts a message within the open one, or a packed list. They nest two deep. */
void pd_proto_begin(pd_proto *proto, unsigned field);
void pd_proto_end(pd_proto *proto);

/* Zero is left out, as protobuf does. */
void pd_proto_number(pd_proto *proto, unsigned field, uint64_t number);
void pd_proto_bytes(pd_proto *proto, unsigned field, pd_bytes bytes);

/* Items of a packed list. The second adds 1 to each, since pprof's ids start there. */
void pd_proto_item(pd_proto *proto, uint64_t number);
void pd_proto_ids(pd_proto *proto, const uint32_t *indexes, size_t count);

#endif
