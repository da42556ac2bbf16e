/* buildid-list: the build id and path of each file that the recording identifies. */
#include "commands/commands.h"
#include "writers/summary/details.h"

void pd_run_buildid_list(const pd_running_job *run) {
    pd_reader *reader = pd_reader_open(run->cx, &run->input->recording);
    if (!reader) return;
    pd_images images = {0};
    for (const pd_record *record; (record = pd_next_but_samples(reader));)
        if (record->type == PD_RECORD_MMAP2 && record->as.mmap.build_id.size)
            (void)pd_map_of_mmap(run->cx, &images, record);
    if (!run->cx->stopped) pd_build_ids_text(run->out, pd_reader_recording(reader), &images);
}
