#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/help.h"
#include "cli/terminal.h"

static const char *set_once(const char **field, const char *value) {
    if (*field) return "can be given only once";
    *field = value;
    return *value ? NULL : "needs a file name";
}

static const char *set_output(arguments *given, const char *value) {
    return set_once(&given->output, value);
}

static const char *set_kallsyms(arguments *given, const char *value) {
    return set_once(&given->kallsyms, value);
}

static const char *add_symbols(arguments *given, const char *value) {
    if (given->symbol_count == SANDBOX_MAX_SYMBOL_DIRECTORIES)
        return "takes at most 32 directories";
    given->symbols[given->symbol_count++] = value;
    return NULL;
}

static const char *set_local(arguments *given, const char *value) {
    given->local = true;
    return value ? "takes no value" : NULL;
}

enum { WITH_NAMES = SANDBOX_FOR_PROFILES | SANDBOX_FOR(SUMMARY) };

/* clang-format off */
const file_option file_options[] = {
    {{"output", "FILE", SANDBOX_FOR_ALL, false,
      "Write to FILE, whole or not at all", NULL}, set_output},
    {{"symbols", "DIR", WITH_NAMES, false,
      "Find symbols in a sysroot, folder or .build-id tree", NULL}, add_symbols},
    {{"kallsyms", "FILE", WITH_NAMES, false,
      "Kernel symbols: a copy of the sender's /proc/kallsyms", NULL}, set_kallsyms},
    {{"local", NULL, WITH_NAMES, false,
      "Use this machine's files: for your own recordings", NULL}, set_local},
    {{0}, NULL}};
/* clang-format on */

/* One option as it was written. */
typedef struct flag {
    const sandbox_option *option;
    const file_option *file_option; /* if it is one */
    const char *value;
} flag;

static flag flag_named(const char *name) {
    for (const file_option *known = file_options; known->described.name; known++)
        if (strcmp(name, known->described.name) == 0)
            return (flag){.option = &known->described, .file_option = known};
    return (flag){.option = sandbox_option_named(name)};
}

static bool is_flag(const char *word) {
    return word[0] == '-' && word[1];
}

/* Reads `--name`, `--name=VALUE`, `--name VALUE`, `-oFILE` or `-o FILE`, and steps over it. */
static flag take_flag(char ***words) {
    const char *word = *(*words)++;
    flag taken = {0};
    if (word[1] == 'o') {
        taken = flag_named("output");
        taken.value = word[2] ? word + 2 : NULL;
    } else if (word[1] == '-') {
        char name[32];
        const char *equals = strchrnul(word, '=');
        (void)snprintf(name, sizeof name, "%.*s", (int)(equals - word - 2), word + 2);
        taken = flag_named(name);
        taken.value = *equals ? equals + 1 : NULL;
    }
    if (taken.option && taken.option->value_name && !taken.value && **words)
        taken.value = *(*words)++;
    return taken;
}

static bool is_either(const char *word, const char *one, const char *other) {
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static _Noreturn void exit_after_printing(void) {
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The command decides what the options mean, and may come after some of them. Returns the place of
 * its word, or NULL. Help and the version are answered here, whatever else is wrong. */
static char **find_command(char **words, pd_command *command) {
    char **place = NULL;
    bool wants_help = *words && strcmp(*words, "help") == 0, past_first_word = false;
    for (words += wants_help; *words && strcmp(*words, "--") != 0;) {
        if (is_either(*words, "--version", "-V")) {
            (void)puts("perfdecode " PD_VERSION);
            exit_after_printing();
        }
        wants_help |= is_either(*words, "--help", "-h");
        if (is_flag(*words)) {
            take_flag(&words);
            continue;
        }
        if (!past_first_word && sandbox_command_named(*words, command)) place = words;
        past_first_word = true;
        words++;
    }
    if (!wants_help) return place;
    help_print(stdout, place ? command : NULL);
    exit_after_printing();
}

static void apply_flag(arguments *given, char ***words) {
    const char *word = **words;
    flag taken = take_flag(words);
    if (!taken.option) terminal_usage_error("there is no option %s", word);

    const char *name = taken.option->name, *error;
    pd_command command = given->settings.job.command;
    if (!(taken.option->commands & 1u << command))
        terminal_usage_error("%s does not take --%s", sandbox_commands[command].name, name);
    if (taken.option->value_name && !taken.value)
        terminal_usage_error("--%s needs a value: %s", name, taken.option->value_name);
    if (taken.file_option)
        error = taken.file_option->set(given, taken.value);
    else
        error = sandbox_set_option(&given->settings, taken.option, taken.value);
    if (error) terminal_usage_error("--%s %s", name, error);
}

static void check_inputs(const arguments *given) {
    pd_command command = given->settings.job.command;
    if (given->input_count == 0)
        terminal_usage_error("name a recording, such as perf.data, or - for standard input");
    if (given->input_count > 1 && command != PD_COMMAND_CHECK) {
        if (!given->names_command && access(given->inputs[0], F_OK) != 0)
            terminal_usage_error("there is no command %s", given->inputs[0]);
        terminal_usage_error("%s takes one input; only check takes several",
                             sandbox_commands[command].name);
    }
    int from_standard_input = 0;
    for (int i = 0; i < given->input_count; i++)
        from_standard_input += strcmp(given->inputs[i], "-") == 0;
    if (from_standard_input > 1) terminal_usage_error("standard input can be read only once");
}

void arguments_parse(arguments *given, int argc, char **argv) {
    if (argc < 2) {
        help_print(stderr, NULL);
        exit(EXIT_USAGE);
    }
    pd_command command = PD_COMMAND_SUMMARY;
    char **command_word = find_command(argv + 1, &command);
    *given = (arguments){.names_command = command_word != NULL, .inputs = argv + 1};
    sandbox_default_settings(&given->settings, command, "");

    bool flags_ended = false;
    for (char **words = argv + 1; *words;) {
        if (words == command_word) {
            words++;
        } else if (flags_ended || !is_flag(*words)) {
            given->inputs[given->input_count++] = *words++;
        } else if (strcmp(*words, "--") == 0) {
            flags_ended = true;
            words++;
        } else {
            apply_flag(given, &words);
        }
    }
    check_inputs(given);
}
