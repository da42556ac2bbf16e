/* Finds the fields of a sound ELF file of either class and byte order, for oracles that compare a
 * file with the product's edited copy. */
#ifndef FUZZERS_HARNESS_ELF_FIELDS_H
#define FUZZERS_HARNESS_ELF_FIELDS_H

#include <elf.h>
#include <stddef.h>

#include "support/writer/writer_buffer.h"

typedef struct elf_field {
    size_t at, width;
} elf_field;

/* The caller releases it. */
static inline tw_buffer elf_copy_of(pd_bytes file) {
    tw_buffer copy = {.big_endian = file.data[EI_DATA] == ELFDATA2MSB};
    tw_append(&copy, file.data, file.size);
    return copy;
}

#define ELF_FIELD_IN(type, name, start)                                                            \
    ((elf_field){(start) + offsetof(type, name), sizeof((type *)NULL)->name})
#define ELF_FIELD(file, type, name, start)                                                         \
    ((file)->data[EI_CLASS] == ELFCLASS64 ? ELF_FIELD_IN(Elf64_##type, name, start)                \
                                          : ELF_FIELD_IN(Elf32_##type, name, start))

static inline size_t elf_get(const tw_buffer *file, elf_field field) {
    return (size_t)tw_get(file, field.at, field.width);
}

static inline void elf_set(tw_buffer *file, elf_field field, uint64_t value) {
    tw_set(file, field.at, field.width, value);
}

#define ELF_HEADER(file, name) ELF_FIELD(file, Ehdr, name, 0)

static inline size_t elf_section_header_at(const tw_buffer *file, size_t index) {
    return elf_get(file, ELF_HEADER(file, e_shoff)) +
           index * elf_get(file, ELF_HEADER(file, e_shentsize));
}

#define ELF_SECTION(file, index, name)                                                             \
    ELF_FIELD(file, Shdr, name, elf_section_header_at(file, index))

#endif
