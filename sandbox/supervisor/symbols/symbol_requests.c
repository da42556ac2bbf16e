#include "sandbox/supervisor/symbols/symbol_requests.h"

#include <errno.h>
#include <fcntl.h>

#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/symbols/broker.h"
#include "sandbox/supervisor/symbols/debuginfod.h"

enum { MAX_REQUESTS = 1 << 16 };

void symbol_requests_take_directory(symbol_requests *r, int input_directory) {
    struct stat status;
    file_close(&r->kcore_kallsyms);
    if (input_directory >= 0)
        r->kcore_kallsyms =
            file_open_beneath(input_directory, "kcore_dir/kallsyms", FOLLOW_LINKS_INSIDE, &status);
}

void symbol_requests_open(symbol_requests *r, const sandbox_request *request, int input_directory,
                          child *worker) {
    *r = (symbol_requests){&request->symbols, worker, -1, {-1, -1}, .fetcher = {-1, -1, -1}};
    symbol_requests_take_directory(r, input_directory);
    if (r->symbols->debuginfod && !debuginfod_start(&r->fetcher, &request->settings))
        outcome_abort(worker->outcome, SANDBOX_CANNOT_START, errno,
                      "cannot start a process for debuginfod");
    symbol_bundles_open(&r->bundles, request, worker->outcome);
    if (r->symbols->local && !r->symbols->has_kallsyms) machine_kallsyms_begin(&r->kallsyms);
}

void symbol_requests_close(symbol_requests *r) {
    if (r->fetcher.pid > 0) (void)launch_reap(&r->fetcher);
    symbol_bundles_close(&r->bundles);
    machine_kallsyms_close(&r->kallsyms);
    file_close(&r->kcore_kallsyms);
}

bool symbol_requests_has_sources(const symbol_requests *r) {
    const sandbox_symbols *symbols = r->symbols;
    return symbols->directory_count || symbols->file_count || symbols->has_kallsyms ||
           symbols->local || symbols->debuginfod || r->kcore_kallsyms >= 0;
}

/* Closes `fd`. */
static void send_file(symbol_requests *r, int fd, pd_build_id kernel) {
    struct stat status;
    bool has_size = fd >= 0 && fstat(fd, &status) == 0;
    child_answer(
        r->worker, fd,
        (supervisor_reply){.size = has_size ? (uint64_t)status.st_size : 0, .build_id = kernel});
    file_close(&fd);
}

static bool is_for_bundle(const pd_file_request *request) {
    return request->kind == PD_FILE_SYMBOL_BUNDLE || request->kind == PD_FILE_MEMBER;
}

/* One search may ask in every place, so each place has a count of its own. */
static uint32_t *count_of(symbol_requests *r, const pd_file_request *request) {
    if (is_for_bundle(request)) return &r->requests.listed;
    if (request->place == PD_PLACE_SERVER) return &r->requests.server;
    return request->place == PD_PLACE_MACHINE ? &r->requests.machine : &r->requests.given;
}

static bool admit(symbol_requests *r, const pd_file_request *request) {
    static const owned_problem too_many = {
        .code = "symbol-request-limit",
        .problem = {.severity = PD_WARNING,
                    .part = PD_MAIN_PART,
                    .count = 1,
                    .message = "symbol files were looked for 65,536 times, which is a fixed "
                               "limit; later modules have no function names"}};
    uint32_t *count = count_of(r, request);
    if (*count <= MAX_REQUESTS && ++*count > MAX_REQUESTS && !r->has_refused) {
        r->has_refused = true;
        PD_IGNORE(outcome_add_problem(r->worker->outcome, &too_many));
    }
    return *count <= MAX_REQUESTS;
}

static void search(symbol_requests *r, pd_file_request request) {
    if (request.kind == PD_FILE_KALLSYMS && request.place == PD_PLACE_GIVEN &&
        r->kcore_kallsyms >= 0 && !r->symbols->has_kallsyms && request.candidate-- == 0) {
        /* perf copied it while it recorded, so it is the recorded kernel's. */
        send_file(r, fcntl(r->kcore_kallsyms, F_DUPFD_CLOEXEC, 0), request.build_id);
        return;
    }
    supervisor_reply content = {0};
    int fd = broker_find(r->symbols, &r->kallsyms, &request, &content);
    send_file(r, fd, content.build_id);
}

unpacking *symbol_requests_take(symbol_requests *r, const pd_file_request *request) {
    unpacking *archive = symbol_bundles_unpacking(&r->bundles, request);
    if (!admit(r, request))
        send_file(r, -1, (pd_build_id){0});
    else if (archive)
        return archive;
    else if (is_for_bundle(request))
        send_file(r, symbol_bundles_provide(&r->bundles, request), (pd_build_id){0});
    else if (request->place == PD_PLACE_SERVER && debuginfod_ask(&r->fetcher, request))
        r->is_fetching = true;
    else
        search(r, *request);
    return NULL;
}

void symbol_requests_end_fetch(symbol_requests *r) {
    r->is_fetching = false;
    send_file(r, debuginfod_take_answer(&r->fetcher, r->worker->outcome), (pd_build_id){0});
}
