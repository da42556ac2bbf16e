/* Gives a build id to the copy of an ELF file that has none, such as a program from an older Go.
 * perf takes a file from its cache only if the file bears the id that it is listed under. */
#ifndef PD_WRITERS_PERF_BUILD_ID_NOTE_H
#define PD_WRITERS_PERF_BUILD_ID_NOTE_H

#include "repair/encoder.h"
#include "symbols/elf/elf.h"

typedef struct pd_elf_edit {
    pd_encoder head; /* replaces as many bytes at the file's start */
    pd_encoder tail; /* follows its end */
} pd_elf_edit;

/* The edit changes nothing if the file has an id already, or no table of sections to add one to. */
pd_elf_edit pd_add_build_id_note(const pd_elf *elf, const pd_build_id *id);

void pd_elf_edit_release(pd_elf_edit *edit);

#endif
