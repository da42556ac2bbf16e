/* Writes the series of files that common/perf_files.h describes. */
#ifndef PD_WRITERS_PERF_FILES_H
#define PD_WRITERS_PERF_FILES_H

#include "common/perf_files.h"
#include "profile/model.h"
#include "symbols/module_files.h"
#include "writers/format/out.h"

/* Each file is listed under `id`. One that has no build id of its own is given that one. */
void pd_write_perf_elf_files(pd_out *out, const pd_module_files *files, const pd_build_id *id);

/* These two are listed under the kernel's build id. */
void pd_write_perf_kallsyms(pd_out *out, const pd_symbol_file *file, const pd_build_id *id);
void pd_write_perf_module_list(pd_out *out, const pd_profile *profile, const pd_build_id *id);

/* The caller then writes the recording. */
void pd_begin_perf_recording(pd_out *out);

#endif
