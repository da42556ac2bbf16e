#include "job/perf_flags.h"

#include "common/words.h"

/* One letter means different things to perf's commands: -s is a sort key to report and diff, but a
 * script to script, and diff's -C is the others' -c. */
enum {
    REPORT = JOB_FOR(REPORT),
    SCRIPT = JOB_FOR(SCRIPT),
    DIFF = JOB_FOR(DIFF),
    /* perf has none of these, and its users come to them from report. */
    LIKE_REPORT = JOB_FOR(SUMMARY) | JOB_FOR(FOLDED) | JOB_FOR(PPROF) | JOB_FOR(FLAMEGRAPH),
    PROFILES = REPORT | SCRIPT | DIFF | LIKE_REPORT
};

#define CONFINED(words) "`perfdecode perf " words "` runs perf's own in a sandbox"

/* clang-format off */
static const job_perf_flag perf_flags[] = {
    {PROFILES, "--comms", "use --comm", "comm"},
    {PROFILES & ~DIFF, "-c", "use --comm", "comm"},
    {PROFILES & ~DIFF, "-C", "use --cpu", "cpu"},
    {PROFILES & ~DIFF, "-k --vmlinux", "use --symbols, or --kallsyms", "symbols"},
    {PROFILES & ~SCRIPT, "-m --modules", "use --symbols, or --kallsyms", "symbols"},
    {PROFILES, "--buildid-dir", "use --symbols", "symbols"},
    {PROFILES, "--demangle --no-demangle", "names are always demangled; `pprof` also has the mangled ones", NULL},
    {REPORT | SCRIPT | DIFF, "-D --dump-raw-trace", "use the command `records`", NULL},
    {REPORT | SCRIPT | DIFF, "-v --verbose", "problems are always shown; `summary --verbose` describes the recording", NULL},
    {REPORT | SCRIPT, "--header --header-only -I --show-info", "use `summary --verbose`", NULL},
    {REPORT | DIFF, "-t --field-separator -q --quiet", "use --json, and choose from that", "json"},
    {REPORT | SCRIPT, "--srcline --full-source-path", "use --lines", "lines"},
    {REPORT, "--itrace", "hardware traces are not decoded here; " CONFINED("report --itrace"), NULL},
    {SCRIPT, "--itrace --insn-trace --call-trace --call-ret-trace", "hardware traces are not decoded here; " CONFINED("script --itrace"), NULL},

    {REPORT, "-g --call-graph -G --inverted -p --parent", "use `report --function NAME` for callers, or `flamegraph`", "function"},
    {REPORT, "-n --show-nr-samples --show-total-period", "report always shows the samples, and --json has the periods", NULL},
    {REPORT, "-d --dsos", "use `report --sort module,function`", NULL},
    {REPORT, "-S --symbol-filter", "use `report --function NAME`", "function"},
    {REPORT, "--percent-limit", "use --rows", "rows"},
    {REPORT, "--stats", "use `check --json`", NULL},
    {REPORT, "-F --fields -w --column-widths", "use --json, and choose from that", "json"},
    {REPORT, "--tui --gtk --stdio2", "use the command `flamegraph`", NULL},
    {REPORT, "--max-stack", "stacks are always whole", NULL},
    {REPORT, "-T --threads", "use `report --sort process,thread`", NULL},
    {REPORT, "--group", "use --event for each member", NULL},

    {SCRIPT, "--show-switch-events --show-lost-events", "use the command `records`", NULL},
    {SCRIPT, "--reltime --deltatime", "`script --json` has the times as numbers, and --time takes +FROM,+TO", NULL},
    {SCRIPT, "--max-stack", "stacks are always whole; -G leaves out the callers", "hide-call-graph"},
    {SCRIPT, "-s --script -g --gen-script", "run the script on the output of `script --json`", NULL},
    {SCRIPT, "-S --dsos", "use --json, and choose from that", "json"},

    {DIFF, "-C", "use --comm", "comm"},
    {DIFF, "--order", "what grew most always comes first", NULL},
    {DIFF, "-c --compute -F --formula -p --period -b --baseline-only -d --dsos -S", "use --json, and choose from that", "json"}};

static const struct {
    const char *words, *advice;
} commands[] = {
    {"evlist", "use `summary --verbose`"},
    {"trace", "of perf's, only `trace -s` is here"},
    {"sched", "`sched latency` and `sched timehist` are here, and " CONFINED("sched")},
    {"mem", "`mem report` is here, and " CONFINED("mem report")},
    {"annotate", "use `report --function NAME` for the hottest lines; " CONFINED("annotate")},
    {"c2c", CONFINED("c2c report")},
    {"kmem", CONFINED("kmem stat")},
    {"kwork", CONFINED("kwork")},
    {"lock", CONFINED("lock")},
    {"inject", "a jitdump is read as it is: put it in the archive, or give it to --symbols"},
    {"record stat top archive", "perfdecode only reads recordings, so that remains perf's job"}};
/* clang-format on */

const job_perf_flag *job_perf_flag_of(pd_command command, const char *word) {
    pd_bytes flag = pd_bytes_at(word, word[1] != '-' ? 2 : strcspn(word, "="));
    for (size_t i = 0; i < PD_COUNT_OF(perf_flags); i++)
        if (perf_flags[i].commands & 1u << command && pd_is_word_in(flag, perf_flags[i].flags))
            return &perf_flags[i];
    return NULL;
}

const char *job_clash_with_perf(pd_command command, const char *word, const char *value) {
    bool is_number = value && *value && !value[strspn(value, "0123456789")];
    if (command != PD_COMMAND_DIFF || word[1] != 'o' || !is_number) return NULL;
    return "is perf's sort column, but here what grew most always comes first. For a file "
           "with that name, use --output";
}

const char *job_advice_on_perf_command(const char *word) {
    for (size_t i = 0; i < PD_COUNT_OF(commands); i++)
        if (pd_is_word_in(pd_string(word), commands[i].words)) return commands[i].advice;
    return NULL;
}
