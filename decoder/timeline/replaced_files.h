/* Reads a recording ahead, to learn which files another will replace before it ends. perf stores
 * only the last file's build id, so the earlier ones must not get their names from it. */
#ifndef PD_TIMELINE_REPLACED_FILES_H
#define PD_TIMELINE_REPLACED_FILES_H

#include "reader/reader.h"
#include "timeline/images.h"

/* Afterwards pd_image_was_replaced gives its final answer. The reader must be able to restart. */
void pd_foresee_replaced_files(pd_context *cx, pd_images *images, const pd_reader *reader);

#endif
