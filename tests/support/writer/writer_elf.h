/* Writes small ELF files for tests: 64-bit, little-endian, and one page long in memory. An address
 * equals its offset, and .text runs from TW_TEXT to the end of the page.
 *
 *     tw_elf elf = tw_elf_new(EM_X86_64);
 *     tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
 *     pd_bytes file = tw_elf_finish(&elf, r);
 */
#ifndef TESTS_SUPPORT_WRITER_ELF_H
#define TESTS_SUPPORT_WRITER_ELF_H

#include <elf.h>

#include "support/writer/writer.h"

enum { TW_PLT = 0x100, TW_TEXT = 0x400, TW_ELF_PAGE = 0x1000, TW_GOT = 0x3000 };

/* Values of DW_EH_PE. */
enum { TW_ULEB128 = 1, TW_UDATA4 = 3, TW_SIGNED = 8, TW_SLEB128 = 9, TW_PC_RELATIVE = 0x10 };

typedef struct tw_elf {
    uint16_t machine;
    uint64_t entry, text_size;
    bool is_stripped; /* .symtab then has no type, and so is not found */
    tw_buffer bytes, headers, section_names, symbols, symbol_names, call_frames;
} tw_elf;

tw_elf tw_elf_new(uint16_t machine);

/* A section after the page. It releases `content`. A table of symbols must follow its names. */
void tw_elf_section(tw_elf *elf, const char *name, uint32_t type, tw_buffer *content);

/* An executable section within the page. */
void tw_elf_loaded_section(tw_elf *elf, const char *name, uint64_t address, pd_bytes content);

/* A function in .symtab. */
void tw_elf_symbol(tw_elf *elf, const char *name, unsigned binding, uint64_t start, uint64_t size);

void tw_elf_build_id(tw_elf *elf, pd_bytes id);

/* A section of stubs at TW_PLT. Import i is called "importI", and has the slot TW_GOT + 8 * i in
 * the section `relocations`. */
void tw_elf_stubs(tw_elf *elf, const char *name, pd_bytes code, const char *relocations,
                  size_t imports);

/* Adds an FDE to .eh_frame, which lies at address 0, after a CIE of its own. That CIE says what
 * holds at a function's first instruction, and has a data unit of -8. */
void tw_elf_frame(tw_elf *elf, uint8_t encoding, uint64_t start, uint64_t size, pd_bytes program);

/* The file, which lasts as long as the recording. `elf` is used up. */
pd_bytes tw_elf_finish(tw_elf *elf, tw_recording *r);

void tw_uleb128(tw_buffer *out, uint64_t value);

#endif
