/* pack: one bundle with the recording, and with every file that its frames need.
 *
 * Nothing here knows where symbol files lie. The profile is built with all that any command can ask
 * for, and the files that the searches accepted on the way are the ones to pack. */
#include "writers/pack/pack.h"
#include "commands/inputs.h"
#include "commands/repair.h"
#include "writers/format/gzip.h"

/* NULL if the run was stopped. */
static pd_profile_builder *find_files(const pd_running_job *run, pd_reader *reader,
                                      pd_used_files *used) {
    pd_symbols *symbols = pd_symbols_open(run->cx, &run->host->files, run->input);
    if (!symbols) return NULL;
    pd_list_used_files(symbols, used);
    pd_profile_sources sources = {reader, run->input, &run->host->files, run->input->name, symbols};
    pd_profile_options options = {
        PD_DEPTH_ADDRESS_AND_CHAIN, PD_DETAIL_FUNCTION,   .inlines = true, .lines = true,
        .locates_branches = true,   .checks_stacks = true};
    pd_profile_builder *builder =
        pd_builder_open(run->cx, sources, run->job, run->settings, options);
    pd_grouping grouping = {.threads = PD_THREADS_TOGETHER};
    return pd_profile_collect(builder, grouping) ? builder : NULL;
}

/* `repair` is NULL for the recording as it is. */
static void write_bundle(const pd_running_job *run, pd_reader *reader, pd_repair *repair) {
    pd_used_files used;
    pd_profile_builder *builder = find_files(run, reader, &used);
    if (!builder || !pd_out_enlarge(run->out, PD_OUT_BLOCK)) return;
    pd_tar tar = {.out = pd_gzip_open(run->out)};
    if (!tar.out) return;
    pd_pack_scrubbing scrubbing = {.modules = &builder->modules, .home = run->settings->home};
    if (repair) {
        scrubbing.scrubber = pd_scrubber_of_repair(repair);
        pd_tar_begin(&tar, pd_string("perf.data"), pd_repaired_size(repair));
        pd_write_repair(repair, tar.out);
        pd_tar_end(&tar);
    } else {
        pd_pack_recording(&tar, &run->input->recording, pd_reader_recording(reader)->wrapper);
    }
    pd_pack_symbol_files(&tar, &used, repair ? &scrubbing : NULL);
    pd_advise_sender(builder);
    pd_tar_close(&tar);
    pd_gzip_close(tar.out);
}

void pd_run_pack(const pd_running_job *run) {
    if (!run->job->scrub) {
        write_bundle(run, pd_reader_open_seekable(run->cx, &run->input->recording), NULL);
        return;
    }
    /* Repair's reading reports the recording's problems, so this one must not repeat them. */
    pd_repair *repair = pd_measure_repair(run, (pd_repair_options){0});
    pd_reader *again = repair ? pd_reader_open_again(pd_reader_of_repair(repair)) : NULL;
    if (again) write_bundle(run, again, repair);
    pd_reader_close_again(run->cx, again, "to find its files");
}
