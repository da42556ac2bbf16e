#include "support/symbol_rig.h"

#include <stdio.h>

#include "support/context.h"
#include "support/require.h"
#include "symbols/elf/headers.h"

test_rig *test_rig_new(void) {
    test_rig *rig = tw_resize(NULL, sizeof *rig);
    *rig = (test_rig){.keeper = tw_new(false)};
    rig->cx = test_context_over(&rig->heap);
    rig->lender = (pd_lender){&rig->cx, test_files_lender(&rig->files)};
    rig->symbols = pd_symbols_open(&rig->cx, &rig->lender.files, NULL);
    return rig;
}

void test_rig_free(test_rig *rig) {
    pd_context_close(&rig->cx);
    tw_free(rig->keeper);
    tw_release(&rig->text);
    free(rig);
}

pd_bytes test_rig_keep(test_rig *rig, tw_buffer *buffer) {
    pd_bytes kept = {tw_keep(rig->keeper, buffer->data, buffer->size), buffer->size};
    tw_release(buffer);
    return kept;
}

tw_buffer test_rig_finish(test_rig *rig, tw_elf *elf) {
    pd_bytes file = tw_elf_finish(elf, rig->keeper);
    return (tw_buffer){(uint8_t *)file.data, file.size, file.size, false};
}

pd_lent_file test_rig_lend(test_rig *rig, pd_file_kind kind, const char *path, pd_bytes bytes) {
    REQUIRE(rig->file_count < TEST_MAX_FILES, "the rig has space for another file");
    rig->files.files[rig->file_count] = (test_file){kind, path, bytes};
    rig->files.open_count++;
    return (pd_lent_file){&rig->lender, .info = {(int32_t)rig->file_count++, bytes.size}};
}

pd_elf test_rig_open(test_rig *rig, tw_buffer file) {
    pd_lent_file lent = test_rig_lend(rig, PD_FILE_ELF, "", tw_view(&file));
    pd_elf elf;
    REQUIRE(pd_elf_open(&lent, &elf), "the ELF file opens");
    return elf;
}

pd_module_symbols *test_rig_module(test_rig *rig, const char *path, tw_buffer file) {
    test_rig_lend(rig, PD_FILE_ELF, path, tw_view(&file));
    return pd_module_symbols_for(rig->symbols, &(pd_module_key){.path = pd_string(path)});
}

const char *test_rig_frames(test_rig *rig, pd_module_symbols *module, uint64_t position) {
    const pd_source_frames *frames = pd_source_frames_at(rig->symbols, module, position);
    rig->text.size = 0;
    for (size_t i = 0; i < frames->count; i++) {
        pd_source_frame frame = PD_AT(frames, i);
        pd_bytes name = frame.function == PD_NONE
                            ? pd_string("?")
                            : pd_source_function_of(rig->symbols, frame.function)->name;
        char line[16];
        tw_append(&rig->text, name.data, name.size);
        tw_uint(&rig->text, 1, '@');
        tw_append(&rig->text, frame.file.data, frame.file.size);
        tw_append(&rig->text, line, (size_t)snprintf(line, sizeof line, ":%u ", frame.line));
    }
    tw_uint(&rig->text, 1, 0);
    return (const char *)rig->text.data;
}
