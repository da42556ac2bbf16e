#include "commands/build_ids.h"

#include "symbols/elf/headers.h"

/* Compressed modules are left out, because a system has thousands and each must be unpacked. */
static pd_build_id build_id_of(const pd_file_provider *provider, const char *name) {
    pd_symbol_file file;
    if (!pd_symbol_file_open(provider, &(pd_file_request){.kind = PD_FILE_MEMBER}, pd_string(name),
                             &file))
        return (pd_build_id){0};
    uint8_t magic[4] = {0};
    (void)pd_symbol_file_read_some(&file, 0, magic, sizeof magic);
    if (!pd_bytes_are(pd_bytes_at(magic, sizeof magic), "\177ELF")) {
        pd_symbol_file_close(&file);
        return (pd_build_id){0};
    }
    pd_elf elf;
    if (!pd_elf_open(&file, &elf)) return (pd_build_id){0};
    pd_build_id id = elf.build_id;
    pd_elf_close(&elf);
    return id;
}

static bool read_name(const pd_input *input, uint64_t number, char name[PD_MAX_NAME]) {
    for (size_t done = 0; done < PD_MAX_NAME;) {
        int64_t got = input->read(input->context, 0, number * PD_MAX_NAME + done, name + done,
                                  PD_MAX_NAME - done);
        if (got <= 0) return false;
        done += (size_t)got;
    }
    name[PD_MAX_NAME - 1] = 0;
    return true;
}

void pd_list_build_ids(const pd_host *host, pd_out *out) {
    const pd_file_provider provider = {.cx = out->cx, .files = host->files};
    char name[PD_MAX_NAME];
    for (uint64_t i = 0; !out->cx->stopped && read_name(&host->input, i, name); i++) {
        pd_build_id id = build_id_of(&provider, name);
        pd_out_bytes(out, pd_bytes_at(&id.size, 1));
        pd_out_bytes(out, pd_bytes_at(id.bytes, sizeof id.bytes));
    }
}
