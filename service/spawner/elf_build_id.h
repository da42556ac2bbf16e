/* Finds the build id of an ELF file, and reads nothing else of it. */
#ifndef SERVICE_SPAWNER_ELF_BUILD_ID_H
#define SERVICE_SPAWNER_ELF_BUILD_ID_H

#include <perfdecode/recording.h>

#include "common/bytes.h"

enum { ELF_ID_MOST_HEADERS = 256 };

/* Returns how many bytes it put in `buffer`. */
typedef size_t elf_id_reader(void *file, uint64_t offset, uint8_t *buffer, size_t size);

/* Its size is 0 if there is none. The file may hold any bytes. */
pd_build_id elf_build_id(elf_id_reader *read_at, void *file);

#endif
