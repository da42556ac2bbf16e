#include "writers/perf/files.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/elf/headers.h"
#include "writers/perf/build_id_note.h"

static void write_header(pd_out *out, pd_perf_role role, const pd_build_id *id, uint64_t size) {
    pd_perf_file_header header = {.size = size, .role = (uint16_t)role, .build_id_size = id->size};
    memcpy(header.build_id, id->bytes, sizeof header.build_id);
    pd_out_bytes(out, pd_bytes_at(&header, sizeof header));
}

/* The header has promised the size, so a file that shrinks ends the run. */
static void copy_from(pd_out *out, const pd_symbol_file *file, uint64_t offset) {
    uint8_t bytes[PD_OR_TINY(16 << 10, 61)];
    while (offset < file->info.size && !out->cx->stopped) {
        int64_t count = pd_symbol_file_read_some(file, offset, bytes, sizeof bytes);
        if (count <= 0) {
            pd_report(out->cx, PD_CODE_CANNOT_REPAIR, pd_at(0),
                      "a symbol file shrank or failed while it was being copied");
            return;
        }
        pd_out_bytes(out, pd_bytes_at(bytes, (size_t)count));
        offset += (uint64_t)count;
    }
}

static void write_elf(pd_out *out, pd_perf_role role, const pd_elf *elf, const pd_build_id *id) {
    pd_elf_edit edit = pd_add_build_id_note(elf, id);
    write_header(out, role, id, elf->file.info.size + edit.tail.buffer.count);
    pd_out_bytes(out, pd_buffer_bytes(&edit.head.buffer));
    copy_from(out, &elf->file, edit.head.buffer.count);
    pd_out_bytes(out, pd_buffer_bytes(&edit.tail.buffer));
    pd_elf_edit_release(&edit);
}

void pd_write_perf_elf_files(pd_out *out, const pd_module_files *files, const pd_build_id *id) {
    for (size_t i = 0; i < files->count; i++) {
        pd_elf elf;
        if (!pd_found_file_open(files->source, &files->found[i], &elf)) continue;
        write_elf(out, i == 0 ? PD_PERF_PROGRAM : PD_PERF_DEBUG_FILE, &elf, id);
        pd_elf_close(&elf);
    }
}

/* It is read whole first, because that of the running kernel has no size and keeps changing. */
void pd_write_perf_kallsyms(pd_out *out, const pd_symbol_file *file, const pd_build_id *id) {
    pd_bytes text = pd_symbol_file_read_all(file);
    write_header(out, PD_PERF_KALLSYMS, id, text.size);
    pd_out_bytes(out, text);
    pd_release_bytes(out->cx, text);
}

/* perf compares the names and the addresses with those of the recorded maps, and needs no size. */
void pd_write_perf_module_list(pd_out *out, const pd_profile *profile, const pd_build_id *id) {
    pd_buffer list = {0};
    for (size_t i = 0; i < profile->modules.count; i++) {
        const pd_module *module = &PD_AT(&profile->modules, i);
        if (module->image.kind != PD_IMAGE_KERNEL_MODULE) continue;
        pd_cursor name = pd_cursor_over(module->short_name, false);
        (void)pd_accept(&name, "[");
        char rest[48];
        (void)snprintf(rest, sizeof rest, " 0 0 - Live 0x%" PRIx64 "\n", module->image.address);
        PD_IGNORE(pd_buffer_add(out->cx, &list, pd_take_until(&name, ']')) &&
                  pd_buffer_add(out->cx, &list, pd_string(rest)));
    }
    write_header(out, PD_PERF_MODULE_LIST, id, list.count);
    pd_out_bytes(out, pd_buffer_bytes(&list));
}

void pd_begin_perf_recording(pd_out *out) {
    write_header(out, PD_PERF_RECORDING, &(pd_build_id){0}, 0);
}
