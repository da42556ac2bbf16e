#include "service/config.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/headers.h"

enum { EXIT_USAGE = 2, MAX_COUNT = 65536 };

typedef enum value_kind { TEXT, TREE, SIZE, TIME, COUNT } value_kind;

typedef struct flag {
    const char *name;
    const char *value_name;
    value_kind kind;
    size_t member;
    const char *fallback;
    const char *help;
} flag;

#define AT(member) offsetof(service_config, member)
/* clang-format off */
static const flag flags[] = {
    {"listen",          "HOST:PORT", TEXT,  AT(listen),          "127.0.0.1:8080", "where to listen; port 0 picks a free one"},
    {"token-file",      "FILE",      TEXT,  AT(token_file),      NULL,  "ask for this bearer token on /v1/"},
    {"symbols",         "DIR",       TREE,  AT(symbols),         NULL,  "a .build-id tree; repeatable"},
    {"spool-dir",       "DIR",       TEXT,  AT(spool_directory), NULL,  "for unlinked files ($TMPDIR, /var/tmp, /tmp, else memory)"},
    {"max-upload",      "SIZE",      SIZE,  AT(max_upload),      "1G",  "the largest upload"},
    {"max-spool",       "SIZE",      SIZE,  AT(max_spool),       NULL,  "all uploads and replies together (8G; in memory, 1G)"},
    {"max-time",        "TIME",      TIME,  AT(max_time),        "60s", "time for one decode"},
    {"max-memory",      "SIZE",      SIZE,  AT(max_memory),      "1G",  "memory for one decode"},
    {"max-output",      "SIZE",      SIZE,  AT(max_output),      "2G",  "the largest reply"},
    {"max-expansion",   "SIZE",      TEXT,  AT(max_expansion),   NULL,  "decompressed bytes (as on the command line)"},
    {"workers",         "N",         COUNT, AT(workers),         NULL,  "decodes at a time (one per core)"},
    {"queue",           "N",         COUNT, AT(queue),           "64",  "uploads that may wait for a worker"},
    {"max-connections", "N",         COUNT, AT(max_connections), "256", "open connections; more wait to be accepted"},
    {"header-timeout",  "TIME",      TIME,  AT(header_timeout),  "10s", "time to send a request's headers"},
    {"idle-timeout",    "TIME",      TIME,  AT(idle_timeout),    "30s", "silence in an upload, a reply, or between requests"},
    {"min-rate",        "SIZE",      SIZE,  AT(min_rate),        "16K", "bytes a second for uploads and replies; 0 for any"},
    {"drain-timeout",   "TIME",      TIME,  AT(drain_timeout),   "90s", "time for requests to finish after SIGTERM"},
};
/* clang-format on */
static const flag *const flags_end = flags + sizeof flags / sizeof *flags;

static _Noreturn void show_help(void) {
    puts("Usage: perfdecode serve [OPTIONS]\n\n"
         "Serves the upload page at /, and each command at POST /v1/COMMAND.\n");
    for (const flag *each = flags; each < flags_end; each++) {
        printf("  --%s %-*s %s", each->name, 22 - (int)strlen(each->name), each->value_name,
               each->help);
        if (each->fallback) printf(" (%s)", each->fallback);
        putchar('\n');
    }
    puts("\nEach option is also read from the environment: --max-upload from "
         "PERFDECODE_MAX_UPLOAD.");
    exit(EXIT_SUCCESS);
}

void config_refuse(const char *subject, const char *complaint) {
    fprintf(stderr, "perfdecode serve: %s %s\nTry 'perfdecode serve --help'.\n", subject,
            complaint);
    exit(EXIT_USAGE);
}

/* Returns NULL, or what is wrong with the value. */
static const char *set(service_config *config, const flag *which, const char *value) {
    void *member = (char *)config + which->member;
    uint64_t *number = member;
    switch (which->kind) {
    case TEXT: *(const char **)member = value; return NULL;
    case TREE:
        if (config->symbol_count == SANDBOX_MAX_SYMBOL_DIRECTORIES) return "is given too often";
        config->symbols[config->symbol_count++] = value;
        return NULL;
    case SIZE:
        if (which->member == AT(min_rate) && strcmp(value, "none") == 0) value = "0";
        if (!sandbox_parse_size(value, number)) return "needs a size, such as 512M";
        break;
    case TIME:
        if (!sandbox_parse_duration(value, number)) return "needs a time, such as 30s";
        break;
    case COUNT:
        if (!parse_decimal(value, number) || *number > MAX_COUNT) {
            return "needs a number up to 65536";
        }
        break;
    }
    bool may_be_zero = which->member == AT(queue) || which->member == AT(min_rate) ||
                       which->member == AT(drain_timeout);
    return *number || may_be_zero ? NULL : "must be more than 0";
}

static void read_variable(service_config *config, const flag *which) {
    char name[64];
    snprintf(name, sizeof name, "PERFDECODE_%s", which->name);
    for (char *at = name; *at; at++) *at = (char)(*at == '-' ? '_' : toupper(*at));
    const char *value = getenv(name);
    const char *complaint = value && *value ? set(config, which, value) : NULL;
    if (complaint) config_refuse(name, complaint);
}

static const flag *flag_named(const char *argument) {
    if (strncmp(argument, "--", 2) != 0) return NULL;
    size_t size = strcspn(argument + 2, "=");
    for (const flag *each = flags; each < flags_end; each++) {
        if (strlen(each->name) == size && memcmp(argument + 2, each->name, size) == 0) return each;
    }
    return NULL;
}

static void read_arguments(service_config *config, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) show_help();
        const flag *which = flag_named(argument);
        if (!which) config_refuse(argument, "is not an option of serve");
        const char *equals = strchr(argument, '=');
        const char *value = equals ? equals + 1 : argv[++i];
        const char *complaint = value ? set(config, which, value) : "needs a value";
        if (complaint) config_refuse(argument, complaint);
    }
}

static uint64_t core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
}

static void check_expansion(const char *value) {
    sandbox_settings scratch;
    sandbox_default_settings(&scratch, PD_COMMAND_SUMMARY, "-");
    const char *complaint =
        sandbox_set_option(&scratch, sandbox_option_named("max-expansion"), value);
    if (complaint) config_refuse("--max-expansion", complaint);
}

service_config config_read(int argc, char **argv) {
    service_config config = {.workers = core_count()};
    for (const flag *each = flags; each < flags_end; each++) {
        if (each->fallback) set(&config, each, each->fallback);
        read_variable(&config, each);
    }
    read_arguments(&config, argc, argv);
    if (config.max_expansion) check_expansion(config.max_expansion);
    return config;
}
