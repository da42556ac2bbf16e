/* pack: one bundle with the recording, and with every file that its frames need.
 *
 * Nothing here knows where symbol files lie. The profile is built with all that any command can ask
 * for, and the files that the searches accepted on the way are the ones to pack. */
#include "commands/inputs.h"
#include "writers/format/gzip.h"
#include "writers/pack/pack.h"

/* NULL if the run was stopped. */
static const pd_profile_builder *find_files(const pd_running_job *run, pd_reader *reader,
                                            pd_used_files *used) {
    pd_symbols *symbols = pd_symbols_open(run->cx, &run->host->files, run->input);
    if (!symbols) return NULL;
    pd_list_used_files(symbols, used);
    pd_profile_sources sources = {reader, run->input, &run->host->files, run->input->name, symbols};
    pd_profile_options options = {PD_DEPTH_ADDRESS_AND_CHAIN, PD_DETAIL_FUNCTION, .inlines = true,
                                  .lines = true, .checks_stacks = true};
    pd_profile_builder *builder =
        pd_builder_open(run->cx, sources, run->job, run->settings, options);
    pd_grouping grouping = {.threads = PD_THREADS_TOGETHER};
    return pd_profile_collect(builder, grouping) ? builder : NULL;
}

void pd_run_pack(const pd_running_job *run) {
    pd_input input = run->input->recording;
    pd_reader *reader = pd_reader_open_seekable(run->cx, &input);
    pd_used_files used;
    const pd_profile_builder *builder = find_files(run, reader, &used);
    if (!builder || !pd_out_enlarge(run->out, PD_OUT_BLOCK)) return;
    pd_tar tar = {.out = pd_gzip_open(run->out)};
    if (!tar.out) return;
    pd_pack_recording(&tar, &input, pd_reader_recording(reader)->wrapper);
    pd_pack_symbol_files(&tar, &used);
    pd_advise_sender(builder);
    pd_tar_close(&tar);
    pd_gzip_close(tar.out);
}
