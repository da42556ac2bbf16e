#include "writers/pack/moved_symbols.h"

#include "symbols/jit/jitdump_lines.h"
#include "symbols/jit/perf_map.h"
#include "symbols/kernel/placed_table.h"

struct kallsyms {
    const pd_scrubber *scrubber;
    PD_VECTOR(pd_placed_table) tables;
};

static void write_kallsyms(void *context, pd_out *out) {
    const struct kallsyms *kallsyms = context;
    for (size_t i = 0; i < kallsyms->tables.count; i++) {
        pd_placed_table table = PD_AT(&kallsyms->tables, i);
        for (size_t k = 0; k < table.symbols->count; k++) {
            const pd_symbol_entry *symbol = &PD_AT(table.symbols, k);
            uint64_t address = pd_moved_address(&kallsyms->scrubber->mover, PD_CPUMODE_KERNEL, -1,
                                                symbol->start - table.shift);
            if (!address || !pd_mangled_name_of(symbol).size) continue;
            pd_out_hex(out, address);
            pd_out_string(out, " t ");
            pd_out_bytes(out, pd_mangled_name_of(symbol));
            if (table.module.size) pd_out_string(out, "\t[");
            pd_out_bytes(out, table.module);
            pd_out_string(out, table.module.size ? "]\n" : "\n");
        }
    }
}

/* A module with no samples may still be where a tracepoint's field points. */
void pd_add_moved_kallsyms(pd_tar *tar, pd_bytes name, pd_scrubber *scrubber,
                           pd_module_finder *modules) {
    struct kallsyms kallsyms = {.scrubber = scrubber};
    const pd_images *images = &modules->processes->images;
    for (uint32_t i = 0; i < images->all.count; i++) {
        const pd_image *image = &PD_AT(&images->all, i);
        bool is_listed = image->kind == PD_IMAGE_KERNEL_MODULE &&
                         pd_kallsyms_lists_module(modules->symbols, image->path);
        if (i != images->kernel && !is_listed) continue;
        pd_module_symbols *module =
            pd_symbols_of_module(modules, pd_module_of_map(modules, &(pd_map){.image = i}));
        pd_placed_table table;
        if (module && pd_placed_table_of(modules->symbols, module, &table))
            PD_IGNORE(PD_APPEND(scrubber->cx, &kallsyms.tables, table));
    }
    pd_tar_add(tar, name, write_kallsyms, &kallsyms);
    PD_VECTOR_RELEASE(scrubber->cx, &kallsyms.tables);
}

struct jit {
    pd_scrubber *scrubber;
    int32_t pid;
    pd_perf_map map;
    pd_jitdump dump;
    const pd_jit_lines *lines;
    uint64_t file_size;
    pd_encoder record;
};

/* 0 unless the whole of the code moves as one. */
static uint64_t moved_code(const struct jit *jit, uint64_t start, uint64_t size) {
    const pd_address_mover *mover = &jit->scrubber->mover;
    uint64_t first = pd_moved_address(mover, PD_CPUMODE_USER, jit->pid, start);
    uint64_t last = pd_moved_address(mover, PD_CPUMODE_USER, jit->pid, start + size - 1);
    return last - first == size - 1 ? first : 0;
}

/* A later line hides an earlier one, so only what still shows of each is written. */
static void write_jit_map(void *context, pd_out *out) {
    struct jit *jit = context;
    for (size_t i = 0; i + 1 < jit->map.line_at.runs.count; i++) {
        struct pd_address_run run = PD_AT(&jit->map.line_at.runs, i);
        uint64_t size = PD_AT(&jit->map.line_at.runs, i + 1).start - run.start;
        uint64_t start = run.value == PD_NONE ? 0 : moved_code(jit, run.start, size);
        if (!start) continue;
        pd_out_hex(out, start);
        pd_out_char(out, ' ');
        pd_out_hex(out, size);
        pd_out_char(out, ' ');
        pd_out_bytes(out,
                     pd_scrub_name(&jit->scrubber->paths, PD_AT(&jit->map.lines, run.value).name));
        pd_out_char(out, '\n');
    }
}

void pd_add_moved_jit_map(pd_tar *tar, pd_bytes name, pd_scrubber *scrubber,
                          const pd_symbol_file *file, int32_t pid) {
    pd_context *cx = scrubber->cx;
    struct jit jit = {scrubber, .pid = pid};
    pd_region region = {0}, *outer = pd_enter_region(cx, &region);
    pd_parse_perf_map(cx, pd_symbol_file_read_all(file), &jit.map);
    pd_enter_region(cx, outer);
    pd_tar_add(tar, name, write_jit_map, &jit);
    pd_release_region(cx, &region);
}

static pd_encoder *begin_record(struct jit *jit, uint32_t kind, uint64_t time) {
    pd_encoder *e = &jit->record;
    PD_CLEAR(&e->buffer);
    pd_put_u32(e, kind);
    pd_put_u32(e, 0);
    pd_put_u64(e, time);
    return e;
}

/* The record ends in `zeros` more bytes. */
static void end_record(struct jit *jit, uint64_t zeros, pd_out *out) {
    pd_patch_uint(&jit->record, 4, jit->record.buffer.count + zeros, 4);
    pd_out_bytes(out, pd_buffer_bytes(&jit->record.buffer));
    pd_out_repeat(out, 0, (size_t)zeros);
}

/* The first line is put at the start of the code, from which a reader can tell the bias. */
static void write_lines(struct jit *jit, const pd_jit_change *load, uint64_t address, pd_out *out) {
    const pd_jit_lines *lines = jit->lines;
    uint64_t start = load->code.position, end = start + (load->code.end - load->code.start);
    size_t after_start = PD_COUNT_UP_TO(&lines->lines, start);
    size_t after_end = PD_COUNT_UP_TO(&lines->lines, end - 1);
    pd_jit_line line = after_start ? PD_AT(&lines->lines, after_start - 1) : (pd_jit_line){0};
    if (!line.line && after_start == after_end) return;
    pd_encoder *e = begin_record(jit, PD_JIT_DEBUG_INFO, load->time);
    pd_put_u64(e, address);
    pd_put_u64(e, 1 + after_end - after_start);
    for (size_t next = after_start;; line = PD_AT(&lines->lines, next++)) {
        pd_put_u64(e, address + jit->dump.line_bias + (pd_max(line.start, start) - start));
        pd_put_u32(e, line.line);
        pd_put_u32(e, 0);
        pd_bytes file = line.line ? PD_AT(&lines->files.strings, line.file) : pd_string("");
        pd_put_string(e, pd_scrub_source_path(&jit->scrubber->paths, file));
        if (next == after_end) break;
    }
    end_record(jit, 0, out);
}

/* Machine code holds addresses and constants, so zeros take its place. A sound dump has a byte for
 * each of those, which bounds their number. Unwinding is over, and its records are dropped. */
static void write_change(struct jit *jit, const pd_jit_change *change, uint64_t *zeros_left,
                         pd_out *out) {
    uint64_t size = change->code.end - change->code.start;
    uint64_t address = moved_code(jit, change->code.start, size);
    size_t index = PD_COUNT_UP_TO(&jit->dump.functions, change->code.position) - 1;
    if (!address) return;
    if (!change->moved_from && jit->lines) write_lines(jit, change, address, out);
    pd_encoder *e =
        begin_record(jit, change->moved_from ? PD_JIT_CODE_MOVE : PD_JIT_CODE_LOAD, change->time);
    pd_put_u32(e, (uint32_t)jit->pid);
    pd_put_u32(e, (uint32_t)jit->pid);
    pd_put_u64(e, address);
    if (change->moved_from) pd_put_u64(e, moved_code(jit, change->moved_from, size));
    pd_put_u64(e, address);
    pd_put_u64(e, size);
    pd_put_u64(e, index);
    uint64_t zeros = change->moved_from ? 0 : pd_min(size, *zeros_left);
    if (!change->moved_from)
        pd_put_string(e, pd_scrub_name(&jit->scrubber->paths, PD_AT(&jit->dump.loads, index).name));
    *zeros_left -= zeros;
    end_record(jit, zeros, out);
}

static void write_jitdump(void *context, pd_out *out) {
    enum { MAGIC = 0x4a695444, VERSION = 1 };
    struct jit *jit = context;
    const pd_jitdump *dump = &jit->dump;
    pd_encoder *e = &jit->record;
    PD_CLEAR(&e->buffer);
    uint32_t fields[] = {MAGIC,
                         VERSION,
                         PD_JIT_FILE_HEADER,
                         dump->machine,
                         dump->is_from_v8 ? PD_JIT_V8_MARK : 0,
                         (uint32_t)jit->pid};
    for (size_t i = 0; i < PD_COUNT_OF(fields); i++) pd_put_u32(e, fields[i]);
    pd_put_u64(e, 0);
    pd_put_u64(e, !dump->has_monotonic_times);
    pd_out_bytes(out, pd_buffer_bytes(&e->buffer));
    uint64_t zeros_left = jit->file_size;
    for (size_t i = 0; i < dump->changes.count && !jit->scrubber->cx->stopped; i++)
        write_change(jit, &PD_AT(&dump->changes, i), &zeros_left, out);
    /* A dump that was cut stays so, or it would seem to name the samples after its end. */
    if (dump->is_cut) pd_out_repeat(out, 0, PD_JIT_RECORD_HEADER / 2);
}

bool pd_add_moved_jitdump(pd_tar *tar, pd_bytes name, pd_scrubber *scrubber,
                          const pd_symbol_file *file, int32_t pid) {
    pd_context *cx = scrubber->cx;
    struct jit jit = {scrubber, pid, .file_size = file->info.size};
    pd_region region = {0}, *outer = pd_enter_region(cx, &region);
    bool is_dump = pd_jitdump_read(file, &jit.dump);
    if (is_dump && jit.dump.has_lines) jit.lines = pd_jit_lines_read(cx, file, &jit.dump);
    pd_enter_region(cx, outer);
    jit.record = (pd_encoder){cx, .big_endian = jit.dump.big_endian};
    if (is_dump) pd_tar_add(tar, name, write_jitdump, &jit);
    PD_VECTOR_RELEASE(cx, &jit.record.buffer);
    pd_release_region(cx, &region);
    return is_dump;
}
