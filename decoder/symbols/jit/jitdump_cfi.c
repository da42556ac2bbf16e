#include "symbols/jit/jitdump_cfi.h"

#include "symbols/elf/elf.h"

/* Relative pointers take the data to follow the code, at a multiple of 8. The specification puts
 * .eh_frame_hdr first in it, but perf, V8 and Python put it last. */
static void index_section(pd_context *cx, pd_cursor record, uint64_t data_address, pd_cfi *cfi) {
    uint64_t size = pd_u64(&record), header_size = pd_u64(&record);
    pd_skip(&record, 8); /* how much of the data is mapped */
    pd_cursor data = pd_take(&record, size);
    cfi->section = pd_slice(data, 0, size - header_size);
    cfi->address = data_address;
    pd_cfi_index(cx, cfi);
    if (cfi->index.count) return;
    cfi->section = pd_after(data, header_size);
    cfi->address += header_size;
    pd_cfi_index(cx, cfi);
}

void pd_jit_cfi_read(const pd_symbol_file *file, const pd_jitdump *dump, pd_jit_cfi *cfi) {
    pd_context *cx = file->provider->cx;
    for (size_t i = 0; i < dump->loads.count && !cx->stopped; i++) {
        const pd_jit_load *load = &PD_AT(&dump->loads, i);
        const pd_symbol_entry *function = &PD_AT(&dump->functions, i);
        if (!load->unwinding.size) continue;
        pd_bytes record = pd_symbol_file_read(file, load->unwinding.start, load->unwinding.size);
        struct pd_jit_section section = {function->start, load->address,
                                         .cfi.word = dump->machine == PD_EM_386 ? 4 : 8};
        index_section(cx, pd_cursor_over(record, dump->big_endian),
                      load->address + pd_align8(function->end - function->start), &section.cfi);
        if (!section.cfi.index.count || !PD_APPEND(cx, &cfi->sections, section))
            pd_release_bytes(cx, record);
    }
}

const pd_cfi *pd_jit_fde_at(const pd_jit_cfi *cfi, const pd_jitdump *dump, uint64_t position,
                            uint64_t *address, pd_fde *fde) {
    size_t count = PD_COUNT_UP_TO(&cfi->sections, position);
    if (!count) return NULL;
    const struct pd_jit_section *section = &PD_AT(&cfi->sections, count - 1);
    size_t functions = PD_COUNT_UP_TO(&dump->functions, position);
    if (PD_AT(&dump->functions, functions - 1).start != section->start) return NULL;
    *address = section->address + (position - section->start);
    return pd_cfi_find(&section->cfi, *address, fde) ? &section->cfi : NULL;
}
