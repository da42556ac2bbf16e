/* The options of `serve`, and the parsers that only they use. */
#include "common/cursor.h"
#include "job/quantities.h"
#include "job/table.h"

enum { MAX_COUNT = 65536 };

static const char *parse_text(void *member, const char *value) {
    *(const char **)member = value;
    return NULL;
}

static const char *parse_symbols(void *member, const char *value) {
    service_config *config = member;
    if (config->symbol_count == JOB_MAX_SYMBOL_DIRECTORIES) return "is given too often";
    config->symbols[config->symbol_count++] = value;
    return NULL;
}

static const char *parse_rate(void *member, const char *value) {
    if (strcmp(value, "none") == 0) value = "0";
    return quantity_parse_size(value, member) ? NULL : "needs a size, such as 512M";
}

static const char *parse_time_or_zero(void *member, const char *value) {
    return quantity_parse_duration(value, member) ? NULL : "needs a time, such as 30s";
}

static const char *parse_count_or_zero(void *member, const char *value) {
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    bool read = quantity_take_whole(&text, MAX_COUNT, member) && !text.left;
    return read ? NULL : "needs a number up to 65536";
}

static const char *refuse_zero(const uint64_t *number, const char *error) {
    return error || *number ? error : "must be more than 0";
}

static const char *parse_size(void *member, const char *value) {
    return refuse_zero(member,
                       quantity_parse_size(value, member) ? NULL : "needs a size, such as 512M");
}

static const char *parse_time(void *member, const char *value) {
    return refuse_zero(member, parse_time_or_zero(member, value));
}

static const char *parse_count(void *member, const char *value) {
    return refuse_zero(member, parse_count_or_zero(member, value));
}

#define TEXT(member) JOB_MEMBER(parse_text, const char *, service_config, member)
#define NUMBER(parser, member) JOB_MEMBER(parser, uint64_t, service_config, member)

/* clang-format off */
const job_option job_serve_options[] = {
    {"listen", .value_name = "HOST:PORT", TEXT(listen), .preset = "127.0.0.1:8080",
     .help = "where to listen; port 0 picks a free one"},
    {"token-file", .value_name = "FILE", TEXT(token_file),
     .help = "ask for a bearer token on /v1/; one on each line"},
    {"trusted-proxy", .value_name = "NETWORKS", TEXT(trusted_proxies),
     .help = "believe X-Forwarded-For from these: ::1,10.0.0.0/8"},
    {"symbols", .value_name = "DIR", .parse = parse_symbols,
     .help = "ELF files or a .build-id tree; repeatable"},
    {"spool-dir", .value_name = "DIR", TEXT(spool_directory),
     .help = "for unlinked files ($TMPDIR, /var/tmp, /tmp, else memory)"},
    {"max-upload", .value_name = "SIZE", NUMBER(parse_size, max_upload), .preset = "1G",
     .help = "the largest upload"},
    {"max-spool", .value_name = "SIZE", NUMBER(parse_size, max_spool),
     .help = "all uploads and replies together (8G; in memory, 1G)"},
    {"max-time", .value_name = "TIME", NUMBER(parse_time, max_time), .preset = "60s",
     .help = "time for one decode"},
    {"max-memory", .value_name = "SIZE", NUMBER(parse_size, max_memory), .preset = "1G",
     .help = "memory for one decode"},
    {"max-output", .value_name = "SIZE", NUMBER(parse_size, max_output), .preset = "2G",
     .help = "the largest reply"},
    {"max-unpacked", .value_name = "SIZE", NUMBER(parse_size, max_unpacked), .preset = "4G",
     .help = "spool space for one archive's members, beside --max-spool"},
    {"max-expansion", .value_name = "SIZE", TEXT(max_expansion),
     .help = "decompressed bytes (as on the command line)"},
    {"workers", .value_name = "N", NUMBER(parse_count, workers),
     .help = "decodes at a time (one per core)"},
    {"queue", .value_name = "N", NUMBER(parse_count_or_zero, queue), .preset = "64",
     .help = "uploads that may wait for a worker"},
    {"max-connections", .value_name = "N", NUMBER(parse_count, max_connections), .preset = "256",
     .help = "uploads in progress; beyond it, idle connections are closed"},
    {"header-timeout", .value_name = "TIME", NUMBER(parse_time, header_timeout), .preset = "10s",
     .help = "time to send a request's headers"},
    {"idle-timeout", .value_name = "TIME", NUMBER(parse_time, idle_timeout), .preset = "30s",
     .help = "silence in an upload, a reply, or between requests"},
    {"min-rate", .value_name = "SIZE", NUMBER(parse_rate, min_rate), .preset = "16K",
     .help = "bytes a second for uploads and replies; 0 for any"},
    {"drain-timeout", .value_name = "TIME", NUMBER(parse_time_or_zero, drain_timeout), .preset = "90s",
     .help = "time for requests to finish after SIGTERM"},
    {0}};
/* clang-format on */
