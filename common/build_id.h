/* Making and comparing build ids. The bytes past an id's size are zeros. */
#ifndef PD_COMMON_BUILD_ID_H
#define PD_COMMON_BUILD_ID_H

#include <perfdecode/recording.h>

#include "common/bytes.h"

/* Whether a file's id is the one in the recording. */
static inline bool pd_build_id_fits(const pd_build_id *recorded, const pd_build_id *found) {
    return (recorded->padded || recorded->size == found->size) &&
           !memcmp(recorded->bytes, found->bytes, PD_MAX_BUILD_ID);
}

/* From the first PD_MAX_BUILD_ID bytes. An id of nothing but zeros is no id. */
static inline pd_build_id pd_build_id_from(pd_bytes bytes) {
    static const uint8_t zeros[PD_MAX_BUILD_ID];
    pd_build_id id = {0};
    bytes.size = pd_clamp(bytes.size, PD_MAX_BUILD_ID);
    pd_copy_into(id.bytes, sizeof id.bytes, bytes);
    if (memcmp(id.bytes, zeros, sizeof zeros) != 0) id.size = (uint8_t)bytes.size;
    return id;
}

/* A padded id may stand for a shorter one: 16 bytes from MD5 or a UUID, or 8 from lld. */
static inline size_t pd_build_id_unpadded_size(const pd_build_id *id) {
    size_t used = id->size;
    while (id->padded && used && !id->bytes[used - 1]) used--;
    return pd_clamp(used <= 8 ? 8 : used <= 16 ? 16 : PD_MAX_BUILD_ID, id->size);
}

#endif
