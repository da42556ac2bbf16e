/* `write_dwarf SEED PATH` writes a program of the fuzzers' DWARF generator, and PATH.dwp if it is
 * split. It prints what the generator expects: an address, and then the name, file and line of each
 * frame there. */
#include <inttypes.h>

#include "harness/symbols/dwarf.h"

static void print_slot(const fuzz_dwarf_model *m, size_t slot) {
    fuzz_frame frames[FUZZ_MOST_FRAMES];
    size_t count = fuzz_frames_of_slot(m, slot, frames);
    if (!count || !frames[0].function) return;
    printf("%" PRIu64, fuzz_slot_address(m, slot));
    for (size_t i = 0; i < count; i++)
        printf("\t%s %s %" PRIu32, frames[i].function->mangled_name, frames[i].file,
               frames[i].line);
    printf("\n");
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    uint64_t seed = strtoull(argv[1], NULL, 10);
    fuzz_case c = {.choices.state = seed, .sweep_offsets.state = ~seed};
    fuzz_dwarf_model *m = fuzz_draw_dwarf_model(&c, true);
    fuzz_offer_dwarf(m, argv[2]);
    for (const fuzz_file *file = c.files; file < c.files + c.file_count; file++) {
        tw_buffer *content = fuzz_buffer(&c, false);
        tw_append(content, file->content.data, file->content.size);
        REQUIRE(tw_save(&(tw_image){.parts = {*content}}, file->path), "the file can be written");
    }
    for (size_t slot = 0; slot < FUZZ_SLOTS; slot++) print_slot(m, slot);
    fuzz_case_free(&c);
    return 0;
}
