/* The comment lines of perf script --header that importers and people read. */
#include <inttypes.h>

#include "writers/script/forms.h"

static void put_text(pd_out *out, const char *label, pd_bytes text) {
    if (!text.size) return;
    pd_out_format(out, "# %s", label);
    pd_out_text(out, text);
    pd_out_char(out, '\n');
}

static void put_number(pd_out *out, const char *label, uint64_t number, const char *unit) {
    if (number) pd_out_format(out, "# %s%" PRIu64 "%s\n", label, number, unit);
}

void pd_put_script_header(pd_out *out, const pd_reader *reader) {
    const pd_recording *recording = pd_reader_recording(reader);
    pd_out_string(out, "# ========\n");
    put_text(out, "hostname : ", recording->hostname);
    put_text(out, "os release : ", recording->os_release);
    put_text(out, "perf version : ", recording->version);
    put_text(out, "arch : ", recording->arch);
    put_number(out, "nrcpus online : ", recording->cpus_online, "");
    put_number(out, "nrcpus avail : ", recording->cpus_available, "");
    put_text(out, "cpudesc : ", recording->cpu_description);
    put_number(out, "total memory : ", recording->total_memory_kib, " kB");
    put_text(out, "cmdline : ", recording->command_line);
    for (size_t i = 0; i < recording->event_count; i++)
        put_text(out, "event : name = ", recording->events[i]->name);
    pd_out_string(out, "# ========\n#\n");
}
