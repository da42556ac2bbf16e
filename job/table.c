#include "job/table.h"

#include "job/values.h"

/* clang-format off */
const job_command job_commands[PD_COMMAND_COUNT] = {
    [PD_COMMAND_SUMMARY] = {"summary", "What a recording holds, on one screen (the default)",
        .details = "It gives the verdict, machine, command, duration, events, lost samples, the "
                   "busiest threads and modules, and problems.",
        .json_schema = "Verdict", .gives_verdict = true},
    [PD_COMMAND_CHECK] = {"check", "Validate every record; one verdict line for each INPUT",
        .details = "The highest exit code wins.",
        .json_schema = "Verdict", .gives_verdict = true, .takes_many_inputs = true},
    [PD_COMMAND_RECORDS] = {"records", "Every record and field, as JSON Lines",
        .details = "Records come in file order.", .format = JOB_JSON},
    [PD_COMMAND_REPAIR] = {"repair", "A well-formed perf.data with all that could be saved",
        .details = "A stranger's file is still not safe to give to perf after this.",
        .format = JOB_BINARY},
    [PD_COMMAND_SCRIPT] = {"script", "Samples and stacks in time order, as perf script has them",
        .format = JOB_TEXT},
    [PD_COMMAND_FOLDED] = {"folded", "Folded stacks, one line each", .format = JOB_TEXT},
    [PD_COMMAND_REPORT] = {"report", "The hottest functions, self and total",
        .json_schema = "Report"},
    [PD_COMMAND_PPROF] = {"pprof", "A gzipped pprof profile", .format = JOB_BINARY},
    [PD_COMMAND_FLAMEGRAPH] = {"flamegraph", "An interactive flame graph in one HTML file",
        .format = JOB_PAGE},
};

enum {
    WITH_JSON = JOB_FOR(SUMMARY) | JOB_FOR(CHECK) | JOB_FOR(REPORT),
    WEIGHED = JOB_FOR(SUMMARY) | JOB_FOR(FOLDED) | JOB_FOR(REPORT) | JOB_FOR(PPROF) |
              JOB_FOR(FLAMEGRAPH),
    PROFILES = WEIGHED | JOB_FOR(SCRIPT),
    WITH_FRAMES = PROFILES & ~JOB_FOR(SUMMARY)
};

#define INTO(parser, type, member) JOB_MEMBER(parser, type, job_arguments, member)
#define SWITCH(member)  INTO(job_parse_switch, bool, member)
#define NUMBERS(member) INTO(job_parse_numbers, pd_choice, member)
#define SIZE(member)    INTO(job_parse_limit, uint64_t, member)
#define PATH(member)    INTO(job_parse_path, const char *, member)

const job_option job_options[] = {
    {"output", .letter = 'o', .value_name = "FILE", .commands = JOB_FOR_ALL,
     .scope = JOB_COMMAND_LINE, PATH(output),
     .help = "Write to FILE, whole or not at all",
     .details = "The input is never overwritten. Others may read FILE only if they may read the "
                "input; a repaired recording is always private."},
    {"symbols", .value_name = "PATH", .commands = PROFILES, .scope = JOB_COMMAND_LINE,
     .parse = job_parse_symbols,
     .help = "Find symbols in a folder, a file or an archive",
     .details = "A folder is searched at any depth. A file may be an ELF file, a JIT map, a "
                "jitdump or kallsyms. It may be repeated."},
    {"kallsyms", .value_name = "FILE", .commands = PROFILES, .scope = JOB_COMMAND_LINE,
     PATH(kallsyms),
     .help = "Kernel symbols: a copy of the sender's /proc/kallsyms"},
    {"local", .commands = PROFILES, .scope = JOB_COMMAND_LINE,
     INTO(job_parse_bare_switch, bool, local),
     .help = "Use this machine's files: for your own recordings",
     .details = "They include /usr/lib/debug, perf's build-id cache, kernel symbols, the vdso and "
                "JIT maps. It lets a recording name any ELF file that you can read."},
    {"debuginfod", .commands = PROFILES, .scope = JOB_COMMAND_LINE,
     INTO(job_parse_bare_switch, bool, debuginfod),
     .help = "Ask the servers in DEBUGINFOD_URLS for missing files",
     .details = "This runs debuginfod-find, and tells the servers the recording's build ids."},

    {"entry", .value_name = "NAME", .commands = JOB_FOR_ALL,
     INTO(job_parse_name, job_name, settings.job.entry),
     .help = "Which recording to read, if an archive has several", .example = "before/perf.data"},
    {"json", .commands = WITH_JSON, SWITCH(settings.job.json),
     .help = "Print one line of JSON",
     .query_help = "False gives the command's text instead of JSON"},
    {"strict", .commands = JOB_FOR_ALL, SWITCH(settings.job.options.strict),
     .help = "Stop at the first damage, with exit code 1",
     .query_help = "Refuse a damaged recording with 422"},
    {"type", .value_name = "NAME,...", .commands = JOB_FOR(RECORDS),
     INTO(job_parse_record_types, pd_choice, settings.job.record_types),
     .help = "Only records of these types, such as SAMPLE", .example = "SAMPLE,MMAP2",
     .details = "A type without a name is written like TYPE_200.",
     .suggestions = "SAMPLE MMAP MMAP2 COMM FORK EXIT LOST LOST_SAMPLES SWITCH KSYMBOL BPF_EVENT AUX"},
    {"show-memory", .commands = JOB_FOR(RECORDS), SWITCH(settings.job.show_memory),
     .help = "Include raw stack and AUX memory, which may hold secrets"},
    {"scrub", .commands = JOB_FOR(REPAIR), SWITCH(settings.job.scrub),
     .help = "Remove raw memory, registers, host name and command line"},
    {"weight", .value_name = "KIND", .commands = WEIGHED,
     INTO(job_parse_weight, bool, settings.job.weigh_by_samples),
     .help = "Weigh stacks by period (the default) or by samples", .example = "samples",
     .suggestions = "period samples", .only_suggestions = true},
    {"inline", .commands = WITH_FRAMES, INTO(job_parse_inline, pd_inlining, settings.job.inlining),
     .help = "Show inlined functions as frames",
     .details = "This is the default in flamegraph and pprof. It needs debug information."},
    {"no-inline", .commands = WITH_FRAMES,
     INTO(job_parse_no_inline, pd_inlining, settings.job.inlining),
     .help = "Count inlined functions as part of their callers"},
    {"lines", .commands = WITH_FRAMES, SWITCH(settings.job.lines),
     .help = "Give each frame its source file and line",
     .details = "pprof and flamegraph always have them. No source file is opened."},
    {"rows", .value_name = "N|all", .commands = JOB_FOR(REPORT),
     INTO(job_parse_rows, uint32_t, settings.job.rows),
     .help = "How many functions to list", .example = "20",
     .query_help = "How many functions to list: a number, or all"},
    {"event", .value_name = "NAME", .commands = PROFILES,
     INTO(job_parse_name, job_name, settings.job.filter.event),
     .help = "Only samples of this event", .example = "cpu-clock"},
    {"pid", .value_name = "LIST", .commands = PROFILES, NUMBERS(settings.job.filter.pids),
     .help = "Only these processes, such as 812,900-910", .example = "812,900-910"},
    {"tid", .value_name = "LIST", .commands = PROFILES, NUMBERS(settings.job.filter.tids),
     .help = "Only these threads", .example = "813"},
    {"comm", .value_name = "NAME,...", .commands = PROFILES,
     INTO(job_parse_names, job_name, settings.job.filter.comm),
     .help = "Only threads with these names", .example = "nginx,php-fpm"},
    {"cpu", .value_name = "LIST", .commands = PROFILES, NUMBERS(settings.job.filter.cpus),
     .help = "Only these CPUs", .example = "0-3"},
    {"time", .value_name = "FROM,TO", .commands = PROFILES,
     INTO(job_parse_span, pd_filter, settings.job.filter),
     .help = "Only this span, in seconds as script prints them", .example = "120.5,121",
     .details = "Either end may be left out."},
    {"name", .value_name = "NAME", .commands = JOB_FOR_ALL, .scope = JOB_QUERY,
     INTO(job_parse_input_name, pd_job, settings.job),
     .help = "What the result calls the input, where it names it. Never opened",
     .example = "perf.data"},

    {"max-memory", .value_name = "SIZE", .commands = JOB_FOR_ALL, .scope = JOB_LIMIT,
     INTO(job_parse_memory_limit, uint64_t, settings.job.options.limits.max_memory),
     .help = "Memory for decoding (2G)"},
    {"max-time", .value_name = "SECONDS", .commands = JOB_FOR_ALL, .scope = JOB_LIMIT,
     INTO(job_parse_time_limit, uint64_t, settings.max_time_ms),
     .help = "Time for each input (600)",
     .details = "Time spent stopped, or held up by a pager, does not count."},
    {"max-expansion", .value_name = "SIZE", .commands = JOB_FOR_ALL, .scope = JOB_LIMIT,
     INTO(job_parse_expansion_limit, pd_limits, settings.job.options.limits),
     .help = "Decompressed bytes (256M + 1,000 x the compressed bytes)"},
    {"max-output", .value_name = "SIZE", .commands = JOB_FOR_ALL, .scope = JOB_LIMIT,
     SIZE(settings.max_output),
     .help = "Bytes of output for each input (none)"},
    {"max-spool", .value_name = "SIZE", .commands = JOB_FOR_ALL, .scope = JOB_LIMIT,
     SIZE(settings.max_spool),
     .help = "Temporary copy of a stream or an unpacked archive (64G)"},
    {0}};
/* clang-format on */
