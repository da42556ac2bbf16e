/* Symbol files in memory, for tests that ask the symbol stages directly.
 *
 *     test_rig *rig = test_rig_new();
 *     pd_module_symbols *app = test_rig_module(rig, "/bin/app", test_rig_finish(rig, &elf));
 *     assert_true(pd_symbol_at(rig->symbols, app, TW_TEXT, &symbol));
 *     test_rig_free(rig);
 */
#ifndef TESTS_SUPPORT_SYMBOL_RIG_H
#define TESTS_SUPPORT_SYMBOL_RIG_H

#include "support/memory_files.h"
#include "support/writer_elf.h"
#include "symbols/elf/elf.h"
#include "symbols/symbols.h"

typedef struct test_rig {
    test_heap heap;
    pd_context cx;
    test_files files;
    size_t file_count;
    pd_lender lender;
    pd_symbols *symbols;
    tw_recording *keeper; /* owns the bytes that last as long as the rig */
    tw_buffer text;
} test_rig;

test_rig *test_rig_new(void);
void test_rig_free(test_rig *rig);

/* These use up their argument, and give bytes that last. The second's can be changed. */
pd_bytes test_rig_keep(test_rig *rig, tw_buffer *buffer);
tw_buffer test_rig_finish(test_rig *rig, tw_elf *elf);

/* Lends the bytes to whoever asks for this kind and path, and also opens them. */
pd_lent_file test_rig_lend(test_rig *rig, pd_file_kind kind, const char *path, pd_bytes bytes);

/* The file must be an ELF file. */
pd_elf test_rig_open(test_rig *rig, tw_buffer file);
pd_module_symbols *test_rig_module(test_rig *rig, const char *path, tw_buffer file);

/* The frames at a position, innermost first, as "inner@a.c:3 outer@a.c:9 ". A function that is not
 * known is "?". The text lasts until the next call. */
const char *test_rig_frames(test_rig *rig, pd_module_symbols *module, uint64_t position);

#endif
