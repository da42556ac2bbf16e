/* What pd_run does, in place of a command, under the setting "list-build-ids": it identifies files
 * of symbol bundle 0, for the service's index. The input is their names, each padded with zeros to
 * PD_MAX_NAME bytes. For each name, the output is one byte with the size of the file's build id, or
 * 0, and PD_MAX_BUILD_ID bytes that start with the id. */
#ifndef PD_COMMANDS_BUILD_IDS_H
#define PD_COMMANDS_BUILD_IDS_H

#include "writers/format/out.h"

void pd_list_build_ids(const pd_host *host, pd_out *out);

#endif
