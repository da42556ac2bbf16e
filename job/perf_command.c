#include "job/perf_command.h"

#include <string.h>
#include <unistd.h>

#include "common/perf_files.h"
#include "common/words.h"
#include "job/values.h"

#define SEE_HELP "`perfdecode perf --help` lists the subcommands that can be run"

/* The sandbox would stop whatever else perf has. This table is here to say so at once. */
typedef struct subcommand {
    const char *name;
    const char *actions; /* it needs one of these as a second word, or NULL */
    const char *refused; /* its flags that run something, or read no recording */
} subcommand;

static const subcommand subcommands[] = {
    {"annotate", NULL, ""},
    {"c2c", "report", ""},
    {"evlist", NULL, ""},
    {"kmem", "stat", "--live"},
    {"kwork", "report latency timehist top", "-b --use-bpf"},
    {"lock", "report contention info script", "-b --use-bpf"},
    {"mem", "report", ""},
    {"report", NULL, ""},
    {"sched", "latency map timehist script", ""},
    {"script", NULL, "-s --script -g --gen-script --dlfilter -l --list"}};

bool job_perf_takes(const job_option *option) {
    return option->scope == JOB_LIMIT ||
           pd_is_word_in(pd_string(option->name),
                         "input symbols symfs kallsyms local debuginfod entry strict");
}

static const subcommand *subcommand_named(const char *name) {
    for (size_t i = 0; i < PD_COUNT_OF(subcommands); i++)
        if (strcmp(name, subcommands[i].name) == 0) return &subcommands[i];
    return NULL;
}

/* Without its value, as in "--sort" or "-s". */
static pd_bytes flag_in(const char *word) {
    if (word[0] != '-' || !word[1]) return pd_string("");
    return pd_bytes_at(word, word[1] == '-' ? strcspn(word, "=") : 2);
}

/* How many words, from this one on, are an option of ours. */
static size_t count_ours(char *const *words) {
    pd_bytes flag = flag_in(*words);
    for (const job_option *option = job_options; option->name; option++) {
        bool is_named = flag.size > 2
                            ? pd_bytes_are(pd_bytes_at(*words + 2, flag.size - 2), option->name)
                            : flag.size == 2 && option->letter == (*words)[1];
        if (is_named && job_perf_takes(option))
            return option->value_name && !(*words)[flag.size] && words[1] ? 2 : 1;
    }
    return 0;
}

/* perf takes the first three letters, or more, of an action. */
static bool abbreviates(const char *word, const char *actions) {
    pd_cursor c = pd_cursor_over(pd_string(actions), false);
    while (strlen(word) >= 3 && c.left)
        if (pd_starts_with(pd_take_until(&c, ' '), word)) return true;
    return false;
}

static job_action check_action(const subcommand *s, char *const *words, job_usage *usage) {
    for (; *words && !abbreviates(*words, "record"); words++)
        if (abbreviates(*words, s->actions)) return JOB_RUN;
    return job_refuse(usage, "of perf %s, only what reads a recording is run: %s", s->name,
                      s->actions);
}

/* A word that follows no flag is not a value. perf script takes it for a script, which records. */
static job_action check_no_script(char *const *words, job_usage *usage) {
    for (; words[1]; words++)
        if (!flag_in(words[1]).size && (!flag_in(words[0]).size || abbreviates(words[1], "record")))
            return job_refuse(usage,
                              "perf script %s is not run, since it would start a script or record; "
                              "name a recording with -i",
                              words[1]);
    return JOB_RUN;
}

static job_action check_flag(const subcommand *s, pd_bytes flag, job_usage *usage) {
    if (!flag.size) return JOB_RUN;
    bool k_is_vmlinux = pd_is_word_in(pd_string(s->name), "annotate c2c report script");
    if (pd_bytes_are(flag, "--vmlinux") || (k_is_vmlinux && pd_bytes_are(flag, "-k")))
        return job_refuse(usage, "perf cannot open your files; give the vmlinux to --symbols");
    if (!pd_is_word_in(flag, s->refused)) return JOB_RUN;
    return job_refuse(usage, "perf %s %.*s is not run, since it does more than read a recording",
                      s->name, (int)flag.size, (const char *)flag.data);
}

/* `words` start with the subcommand. */
static job_action check_perfs_words(char *const *words, job_usage *usage) {
    if (!*words) return job_refuse(usage, "name a subcommand of perf. " SEE_HELP);
    const subcommand *s = subcommand_named(*words);
    pd_command own;
    if (!s && job_command_named(*words, &own))
        return job_refuse(usage, "perf %s is not run; use `perfdecode %s`", *words, *words);
    if (!s) return job_refuse(usage, "perf %s is not run. " SEE_HELP, *words);
    for (char *const *word = words + 1; *word; word++)
        if (check_flag(s, flag_in(*word), usage) != JOB_RUN) return JOB_WRONG_USAGE;
    if (s->actions) return check_action(s, words + 1, usage);
    return strcmp(s->name, "script") == 0 ? check_no_script(words, usage) : JOB_RUN;
}

/* Returns how many inputs are named. */
static size_t divide_words(char **words, job_perf_command *command) {
    char **perfs = command->for_perf, **ours = command->for_us;
    size_t inputs = 0;
    *perfs++ = "perf";
    *ours++ = "report"; /* which has all of our options, and reads perf.data by default */
    while (*words) {
        size_t count = count_ours(words);
        inputs += count && pd_is_word_in(flag_in(*words), "-i --input");
        if (!count) *perfs++ = *words++;
        while (count--) *ours++ = *words++;
    }
    *perfs = *ours = NULL;
    return inputs;
}

job_action parse_perf_arguments(char **words, job_perf_command *command, job_usage *usage) {
    for (size_t i = 0; words[i]; i++) {
        if (pd_is_word_in(pd_string(words[i]), "-h --help")) return JOB_SHOW_HELP;
        if (i == JOB_MAX_PERF_WORDS) return job_refuse(usage, "there are too many arguments");
    }
    size_t inputs = divide_words(words, command);
    if (check_perfs_words(command->for_perf + 1, usage) != JOB_RUN) return JOB_WRONG_USAGE;
    if (inputs > 1 || (inputs == 0 && access("perf.data", F_OK) != 0))
        return job_refuse(usage, "name one recording with -i, or -i - for standard input");
    job_action action = parse_job_arguments(command->for_us, &command->given, usage);
    if (action != JOB_RUN) return action;

    job_settings *settings = &command->given.settings;
    settings->job.command = PD_COMMAND_REPAIR;
    (void)snprintf(settings->job.input_name, PD_MAX_PATH, "%s", command->given.inputs[0]);
    (void)job_add_setting(settings, PD_SETTING_FOR_PERF, ""); /* the first, so it fits */
    return JOB_RUN;
}

void job_print_perf_help(FILE *stream) {
    (void)fputs("usage: perfdecode perf SUBCOMMAND [PERF'S OPTIONS] [OPTIONS] -i INPUT\n\n"
                "Runs the installed perf in a sandbox, on a repaired copy of INPUT and its\n"
                "symbols. perf can write no file, and has no network and no terminal.\n\n"
                "Subcommands:\n",
                stream);
    for (const subcommand *s = subcommands; s < subcommands + PD_COUNT_OF(subcommands); s++)
        (void)fprintf(stream, s->actions ? "  %-12s %s\n" : "  %s\n", s->name, s->actions);
    (void)fputs("\nOptions (all others go to perf):\n", stream);
    for (const job_option *option = job_options; option->name; option++)
        if (job_perf_takes(option)) job_print_option(stream, option);
}
