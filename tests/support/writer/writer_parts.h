/* What the writer's own files share. */
#ifndef TESTS_SUPPORT_WRITER_PARTS_H
#define TESTS_SUPPORT_WRITER_PARTS_H

#include "support/writer/writer.h"

static inline size_t tw_attr_size(const tw_layout *layout) {
    return layout->attr_size ? layout->attr_size : 136;
}

/* Appends the body of a feature, set or derived. False if the recording does not have it. */
bool tw_put_feature(tw_buffer *out, const tw_recording *r, const tw_layout *layout,
                    uint32_t feature);

/* Appends the records of one part to it, compressed as the layout says. */
void tw_put_records(tw_image *image, uint32_t part, const tw_recording *r, const tw_layout *layout);

#endif
