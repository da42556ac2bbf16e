/* The unwinder. The first part is a .eh_frame or .debug_frame section, which gets an ELF file
 * around it, and the second is the stack. The first may also be a script for the generator. A
 * stack that ends in "i386" is of that processor.
 *
 * fuzz: max_len=2000 */
#include <elf.h>

#include "harness/symbol_files.h"
#include "harness/symbol_generator.h"

enum { CODE = 0x1000, CODE_SIZE = 64, HEADERS = 64 + 56 + 2 * 64 };

struct subject {
    pd_architecture architecture;
    bool is_32_bit;
    pd_bytes stack;
};

/* Its section lies at address 0, and its one segment maps offsets to equal addresses. */
static tw_buffer make_elf(pd_bytes section, uint16_t machine, const char *name) {
    tw_buffer elf = {0};
    size_t names_size = strlen(name) + 2;
    bool is_64 = machine != EM_386;
    const char *section_header = is_64 ? "4488884488" : "4444444444";
    tw_append(&elf, is_64 ? "\177ELF\2\1\1" : "\177ELF\1\1\1", 7);
    tw_fill(&elf, 0, 9);
    TW_PUT(&elf, is_64 ? "2248884222222" : "2244444222222", 3, machine, 1, CODE + CODE_SIZE / 2, 64,
           64 + 56, 0, 64, 56, 1, is_64 ? 64 : 40, 2, 0);
    tw_pad(&elf, 0, 64);
    if (is_64)
        TW_PUT(&elf, "44888888", 1, 5, 0, 0, 0, 2 * CODE, 2 * CODE, 4096);
    else
        TW_PUT(&elf, "44444444", 1, 0, 0, 0, 2 * CODE, 2 * CODE, 5, 4096);
    tw_pad(&elf, 64, 56);
    TW_PUT(&elf, section_header, 0, 3, 0, 0, HEADERS, names_size, 0, 0, 1, 0);
    TW_PUT(&elf, section_header, 1, 1, 0, 0, HEADERS + names_size, section.size, 0, 0, 1, 0);
    tw_fill(&elf, 0, HEADERS + 1 - elf.size);
    tw_cstring(&elf, name);
    tw_append(&elf, section.data, section.size);
    return elf;
}

static uint64_t ask(pd_symbols *symbols, tw_choices choices, void *context) {
    const struct subject *subject = context;
    pd_module_symbols *module =
        pd_module_symbols_for(symbols, &(pd_module_key){.path = pd_string("/app")});
    uint64_t digest = 0;
    for (uint64_t pc = CODE - 4; pc < CODE + CODE_SIZE; pc += 4)
        digest += fuzz_unwind(symbols, module, subject->architecture, subject->is_32_bit, pc,
                              subject->stack, choices);
    return digest + fuzz_unwind(symbols, module, subject->architecture, subject->is_32_bit,
                                UINT64_C(1) << 48 | CODE, subject->stack, choices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    bool is_aarch64 = tw_one_in(&input.choices, 2), is_debug_frame = tw_one_in(&input.choices, 2);
    tw_buffer generated = {0};
    tw_choices script;
    if (fuzz_take_script(source.parts[0], &script)) {
        fuzz_generate_call_frames(&script, &generated, is_debug_frame, CODE, CODE_SIZE);
        source.parts[0] = tw_view(&generated);
    }
    bool is_i386 = !is_aarch64 && pd_ends_with(source.parts[1], "i386");
    tw_buffer elf = make_elf(source.parts[0],
                             is_aarch64 ? EM_AARCH64
                             : is_i386  ? EM_386
                                        : EM_X86_64,
                             is_debug_frame ? ".debug_frame" : ".eh_frame");
    pd_bytes file = tw_view(&elf);
    struct subject subject = {is_aarch64 ? PD_ARCHITECTURE_AARCH64 : PD_ARCHITECTURE_X86_64,
                              is_i386, source.parts[1]};
    fuzz_query_symbols(&(fuzz_symbol_files){.files = &file, .file_count = 1}, &input.choices, ask,
                       &subject);
    tw_release(&elf);
    tw_release(&generated);
    return 0;
}
