/* perf is given every file that was mapped as code, and not only those that hold a frame, because
 * a hardware trace or a data address can lead anywhere.
 *
 * perf can reach those files only by build id. So a module that has none in the recording is added
 * to its list: under the id of the file that was found for it, or else under a made-up one. The
 * made-up id also keeps perf from taking whatever file this machine has at the module's path. */
#include "commands/perf_files.h"

#include <inttypes.h>
#include <stdio.h>

#include "commands/repair.h"
#include "profile/modules.h"
#include "writers/perf/files.h"

typedef struct handover {
    const pd_running_job *run;
    pd_process_table processes; /* only its images are used */
    pd_profile profile;         /* only its modules are */
    pd_module_finder modules;
    pd_used_files used;
    PD_VECTOR(pd_file_id) added_ids;
    pd_interner written_ids;
    size_t code_modules;
    bool has_kallsyms;
} handover;

static void take_record(void *context, const pd_record *record) {
    handover *h = context;
    if ((record->type == PD_RECORD_MMAP || record->type == PD_RECORD_MMAP2) &&
        !(record->misc & PD_MISC_MMAP_DATA))
        (void)pd_map_of_mmap(h->run->cx, &h->processes.images, record);
}

static pd_build_id made_up_id(uint32_t number) {
    char text[PD_MAX_BUILD_ID + 1];
    (void)snprintf(text, sizeof text, "perfdecode%010" PRIu32, number);
    return pd_build_id_from(pd_string(text));
}

/* perf knows one file for each path. Its size is 0 if the path has been listed before. */
static pd_build_id add_id(handover *h, uint32_t number, const pd_module_files *files) {
    const pd_module *module = &PD_AT(&h->profile.modules, number);
    if (!pd_intern_new(h->run->cx, &h->modules.id_names, module->image.path))
        return (pd_build_id){0};
    bool has_own = files->count && files->found[0].build_id.size;
    pd_file_id entry = {module->image.path, has_own ? files->found[0].build_id : made_up_id(number),
                        .machine = -1,
                        .cpumode = module->kernel ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER};
    PD_IGNORE(PD_APPEND(h->run->cx, &h->added_ids, entry));
    return entry.build_id;
}

/* A recording has one kallsyms, which the search for its kernel has found by now. */
static void write_kallsyms(handover *h, const pd_build_id *id) {
    for (size_t i = 0; i < h->used.all.count && !h->has_kallsyms; i++) {
        const pd_used_file *used = &PD_AT(&h->used.all, i);
        pd_symbol_file file;
        if (used->query.kind != PD_FILE_KALLSYMS || !pd_used_file_open(&h->used, used, &file))
            continue;
        pd_write_perf_kallsyms(h->run->out, &file, id);
        pd_symbol_file_close(&file);
        pd_write_perf_module_list(h->run->out, &h->profile, id);
        h->has_kallsyms = true;
    }
}

static void write_module(handover *h, uint32_t number, pd_module_symbols *module) {
    pd_context *cx = h->run->cx;
    pd_module_files files = pd_files_of_module(h->modules.symbols, module);
    if (module->key.kind == PD_MODULE_JIT) {
        if (module->state == PD_MODULE_UNVERIFIED)
            pd_report(cx, PD_CODE_MISSING_SYMBOLS, pd_at(0),
                      "perf cannot be given a JIT's map, such as %.*s, so it will not name that "
                      "code; perfdecode's own commands do",
                      PD_TEXT(module->key.path));
        return;
    }
    h->code_modules++;
    pd_build_id id = module->key.build_id.size ? module->key.build_id : add_id(h, number, &files);
    if (id.size < PD_PERF_SHORTEST_ID) return;
    if (module->key.kind == PD_MODULE_KERNEL) write_kallsyms(h, &id);
    if (files.count && pd_intern_new(cx, &h->written_ids, pd_bytes_at(id.bytes, id.size)))
        pd_write_perf_elf_files(h->run->out, &files, &id);
}

static void advise(const handover *h) {
    pd_context *cx = h->run->cx;
    pd_report_unverified(h->modules.symbols);
    if (!h->code_modules || h->written_ids.strings.count || h->has_kallsyms) return;
    pd_report(cx, PD_CODE_MISSING_SYMBOLS, pd_at(0),
              "no symbol file was found, so perf will show addresses%s%s%s%s",
              PD_OPTION(". Pass such files with ", cx->option_names.symbols),
              PD_OPTION(". For a recording of this machine, use ", cx->option_names.local));
}

static size_t write_symbol_files(void *context, const pd_reader *reader, const pd_file_id **ids) {
    handover *h = context;
    const pd_running_job *run = h->run;
    pd_symbols *symbols = pd_symbols_open(run->cx, &run->host->files, run->input);
    h->modules = (pd_module_finder){&h->profile, reader, &h->processes, .symbols = symbols};
    if (!symbols || !pd_add_unknown_module(&h->modules)) return 0;
    pd_list_used_files(symbols, &h->used);
    for (uint32_t i = 0; i < h->processes.images.all.count && !run->cx->stopped; i++)
        (void)pd_module_add(&h->modules, i);
    for (uint32_t i = 0; i < h->profile.modules.count && !run->cx->stopped; i++) {
        pd_module_symbols *module = pd_symbols_of_module(&h->modules, i);
        if (module) write_module(h, i, module);
    }
    advise(h);
    pd_symbols_finish(symbols);
    *ids = h->added_ids.items;
    return h->added_ids.count;
}

void pd_write_perf_files(const pd_running_job *run) {
    handover *h = pd_allocate(run->cx, 1, sizeof *h);
    if (!h || !pd_out_enlarge(run->out, PD_OUT_BLOCK)) return;
    h->run = run;
    h->profile.cx = run->cx;
    pd_repair *repair =
        pd_measure_repair(run, (pd_repair_options){h, take_record, write_symbol_files});
    if (!repair) return;
    pd_begin_perf_recording(run->out);
    pd_write_repair(repair, run->out);
}
