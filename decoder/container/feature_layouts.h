/* The layout of each feature. */
#ifndef PD_CONTAINER_FEATURE_LAYOUTS_H
#define PD_CONTAINER_FEATURE_LAYOUTS_H

#include "container/fields.h"

/* NULL for an unknown feature. Its PD_KEEP fields go to a pd_recording. */
const pd_field *pd_feature_layout(uint64_t feature);

/* How many sized strings the CMDLINE feature at `c` has. */
uint32_t pd_take_argument_count(pd_cursor *c);

/* One entry of EVENT_DESC. */
typedef struct pd_event_description {
    pd_cursor attr;
    pd_bytes name;
    pd_words ids;
} pd_event_description;

pd_event_description pd_take_event_description(pd_cursor *c, uint32_t attr_size);

/* Takes what follows the 8-byte header of a build-id entry or record. */
pd_file_id pd_take_file_id(pd_cursor *c, uint16_t misc, bool has_machine);
void pd_emit_file_id(const pd_visitor *visitor, const pd_file_id *id);

/* How the kernel's name reads in an entry that lacks the `machine` field. */
#define PD_SHIFTED_KERNEL_NAME "nel.kallsyms]"

/* Whether the entries of a BUILD_ID feature have the `machine` field that came in 2010. */
bool pd_build_ids_have_machine(pd_cursor feature);
pd_file_id pd_take_build_id_entry(pd_cursor *feature, bool has_machine);

#endif
