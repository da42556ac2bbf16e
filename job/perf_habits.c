#include "job/perf_habits.h"

#include "common/cursor.h"

static const struct {
    const char *words, *advice;
} habits[] = {
    {"-g --call-graph -G --inverted -p --parent",
     "use `report --function NAME` for callers, or `flamegraph`"},
    {"-n --show-nr-samples --show-total-period",
     "report always shows the samples, and --json has the periods"},
    {"-c --comms", "use --comm"},
    {"-C", "use --cpu"},
    {"-d --dsos", "use `report --sort module,function`"},
    {"-S", "use `report --function NAME`"},
    {"-k --vmlinux --buildid-dir -m --modules", "use --symbols, or --kallsyms"},
    {"--percent-limit", "use --rows"},
    {"-D --dump-raw-trace --show-mmap-events --show-task-events --show-switch-events "
     "--show-lost-events",
     "use the command `records`"},
    {"--header --header-only -I --show-info -v --verbose evlist buildid-list",
     "use `summary --verbose`"},
    {"--stats --stat", "use `check --json`"},
    {"-F --fields -t --field-separator -q --quiet -w --column-widths",
     "use --json, and choose from that"},
    {"--tui --gtk --stdio2", "use the command `flamegraph`"},
    {"--srcline --full-source-path", "use --lines"},
    {"--reltime --deltatime",
     "`script --json` has the times as numbers, and --time takes +FROM,+TO"},
    {"--demangle --no-demangle", "names are always demangled; `pprof` also has the mangled ones"},
    {"--max-stack", "stacks are always whole; `script -G` leaves out the callers"},
    {"-T --threads", "use `report --sort process,thread`"},
    {"--group", "use --event for each member"},
    {"-s --script --gen-script", "run the script on the output of `script --json`"},
    {"annotate", "use `report --function NAME` for the hottest lines"},
    {"inject", "a jitdump is read as it is: put it in the archive, or give it to --symbols"},
    {"record stat top archive", "perfdecode only reads recordings, so that remains perf's job"}};

const char *job_advice_on_perf_word(const char *word) {
    bool is_letter = word[0] == '-' && word[1] && word[1] != '-';
    pd_bytes name = pd_bytes_at(word, is_letter ? 2 : strcspn(word, "="));
    for (size_t i = 0; i < PD_COUNT_OF(habits); i++)
        for (pd_cursor c = pd_cursor_over(pd_string(habits[i].words), false); c.left;)
            if (pd_bytes_equal(pd_take_until(&c, ' '), name)) return habits[i].advice;
    return NULL;
}
