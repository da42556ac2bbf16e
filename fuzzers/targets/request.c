/* What the service reads of a request itself: its query parameters and a few headers.
 * The input is a byte for the command, and then lines: a name, its value, the next name.
 *
 * fuzz: max_len=5000 sources=service/clients/tokens.c,service/clients/address.c
 * fuzz: sources=service/http/headers.c */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/cursor.h"
#include "harness/fuzz.h"
#include "job/request.h"
#include "service/clients/address.h"
#include "service/clients/tokens.h"
#include "service/http/headers.h"

static const service_config config = {
    .max_memory = 1 << 20, .max_time = 2, .max_output = 3, .max_unpacked = 4};

/* No request, however it was made, moves a limit or gets its own bytes into a complaint. */
static void check_request(const job_request *job) {
    static job_settings settings;
    char buffer[PD_MAX_MESSAGE] = "";
    if (!parse_job_request(job, &config, &settings, buffer, sizeof buffer)) {
        REQUIRE(*buffer, "a refusal says why");
        for (const char *at = buffer; *at; at++)
            REQUIRE(*at >= ' ' && *at <= '~', "a complaint is plain ASCII");
        return;
    }
    const pd_limits usual = PD_DEFAULT_LIMITS, *limits = &settings.job.options.limits;
    REQUIRE(limits->max_memory == config.max_memory && settings.max_spool == config.max_unpacked,
            "the memory and spool limits stay");
    REQUIRE(limits->max_expansion == usual.max_expansion, "the expansion limit stays");
    REQUIRE(memchr(settings.job.entry, 0, sizeof settings.job.entry), "an entry's name ends");
    REQUIRE(settings.max_time_ms == config.max_time, "the time limit stays");
    REQUIRE(settings.max_output == config.max_output, "the output limit stays");
}

static void check_token(const char *value) {
    static const bearer_token token = {6, "secret"};
    bool right = strncasecmp(value, "Bearer ", 7) == 0 &&
                 strcmp(value + 7 + strspn(value + 7, " "), token.bytes) == 0;
    REQUIRE(token_matches(&token, value) == right, "only the token matches");
}

static void check_number(const char *value) {
    errno = 0;
    uint64_t number, expected = strtoull(value, NULL, 10);
    bool valid = *value && !value[strspn(value, "0123456789")] && errno == 0;
    REQUIRE(parse_decimal(value, &number) == valid && (!valid || number == expected),
            "numbers are read as strtoull reads them");
}

static ip_address address_named(const char *text) {
    network_list one;
    REQUIRE(networks_parse(text, &one) && one.count == 1, "an address that is shown can be read");
    return one.all[0].first;
}

static bool comes_from(const char *origin, const char *peer, const char *first,
                       const char *second) {
    network_list proxies;
    REQUIRE(networks_parse("10.0.0.0/8, 2001:db8::/32", &proxies), "networks can be read");
    forwarding chain = {&proxies, address_named(peer), address_named(peer)};
    forwarding_add(&chain, first);
    ip_address shown = address_named(address_show(chain.origin).text);
    REQUIRE(!memcmp(&shown, &chain.origin, sizeof shown), "the log shows the address itself");
    forwarding_add(&chain, second);
    return strcmp(address_show(chain.origin).text, origin) == 0;
}

static void check_forwarding(const char *value) {
    static char extended[8192];
    REQUIRE(comes_from("192.0.2.1", "192.0.2.1", value, value), "only a trusted proxy is believed");
    REQUIRE(comes_from("192.0.2.1", "10.0.0.1", value, "192.0.2.1, 10.0.0.2"),
            "a client's own header cannot outweigh its proxy's");
    snprintf(extended, sizeof extended, "%.8000s, 192.0.2.1", value);
    REQUIRE(comes_from("192.0.2.1", "10.0.0.1", extended, ""),
            "nothing that a client writes hides what its proxy adds");
    network_list networks;
    if (!networks_parse(value, &networks)) return;
    for (unsigned i = 0; i < networks.count; i++)
        REQUIRE(networks_contain(&networks, networks.all[i].first), "a network holds its start");
}

static void add_header(body_headers *body, pd_bytes name_bytes, pd_bytes value_bytes) {
    char *name = strndup((const char *)name_bytes.data, name_bytes.size);
    char *value = strndup((const char *)value_bytes.data, value_bytes.size);
    body_headers_add(body, name, value);
    REQUIRE(body->is_ambiguous || !(body->is_chunked && body->length), "a body has one framing");
    check_token(value);
    check_number(value);
    check_forwarding(value);
    free(name);
    free(value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pd_cursor input = pd_cursor_over((pd_bytes){data, size}, false);
    job_request job = {.command = pd_u8(&input) & 15};
    body_headers body = {0};
    bool fits = true;
    while (input.left > 0) {
        pd_bytes name = pd_take_until(&input, '\n'), value = pd_take_until(&input, '\n');
        fits = fits && job_request_add(&job, name, value);
        add_header(&body, name, value);
    }
    if (fits) check_request(&job);

    /* What a taken-over HTTP process could send to the spawner. */
    job.size = (uint32_t)size;
    pd_copy_into(job.query, sizeof job.query,
                 (pd_bytes){data, size < JOB_MAX_QUERY ? size : JOB_MAX_QUERY});
    check_request(&job);
    return 0;
}
