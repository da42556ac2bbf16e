#include "sandbox/supervisor/lending.h"

#include <errno.h>
#include <fcntl.h>

#include "sandbox/os/beneath.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/broker.h"
#include "sandbox/supervisor/debuginfod.h"

enum { MAX_REQUESTS = 1 << 16 };

void lending_take_directory(lending *l, int input_directory) {
    struct stat status;
    file_close(&l->kcore_kallsyms);
    if (input_directory >= 0)
        l->kcore_kallsyms =
            file_open_beneath(input_directory, "kcore_dir/kallsyms", FOLLOW_LINKS_INSIDE, &status);
}

void lending_open(lending *l, const sandbox_request *request, int input_directory, child *worker) {
    *l = (lending){&request->symbols, worker, -1, {-1, -1}, .fetcher = {-1, -1, -1}};
    lending_take_directory(l, input_directory);
    if (l->symbols->debuginfod && !debuginfod_start(&l->fetcher, &request->settings))
        outcome_abort(worker->outcome, SANDBOX_CANNOT_START, errno,
                      "cannot start a process for debuginfod");
    symbol_bundles_open(&l->bundles, request, worker->outcome);
    if (l->symbols->local && !l->symbols->has_kallsyms) machine_kallsyms_begin(&l->kallsyms);
}

void lending_close(lending *l) {
    if (l->fetcher.pid > 0) (void)launch_reap(&l->fetcher);
    symbol_bundles_close(&l->bundles);
    machine_kallsyms_close(&l->kallsyms);
    file_close(&l->kcore_kallsyms);
}

bool lending_has_sources(const lending *l) {
    const sandbox_symbols *symbols = l->symbols;
    return symbols->directory_count || symbols->file_count || symbols->has_kallsyms ||
           symbols->local || symbols->debuginfod || l->kcore_kallsyms >= 0;
}

/* Closes `fd`. */
static void lend(lending *l, int fd, pd_build_id kernel) {
    struct stat status;
    bool has_size = fd >= 0 && fstat(fd, &status) == 0;
    child_answer(
        l->worker, fd,
        (supervisor_reply){.size = has_size ? (uint64_t)status.st_size : 0, .build_id = kernel});
    file_close(&fd);
}

static bool is_for_bundle(const pd_file_request *request) {
    return request->kind == PD_FILE_SYMBOL_BUNDLE || request->kind == PD_FILE_MEMBER;
}

/* One search may ask in every place, so each place has a count of its own. */
static uint32_t *count_of(lending *l, const pd_file_request *request) {
    if (is_for_bundle(request)) return &l->requests.listed;
    if (request->place == PD_PLACE_SERVER) return &l->requests.server;
    return request->place == PD_PLACE_MACHINE ? &l->requests.machine : &l->requests.given;
}

static bool admit(lending *l, const pd_file_request *request) {
    static const owned_problem too_many = {
        .code = "symbol-request-limit",
        .problem = {.severity = PD_WARNING,
                    .part = PD_MAIN_PART,
                    .count = 1,
                    .message = "symbol files were looked for 65,536 times, which is a fixed "
                               "limit; later modules have no function names"}};
    uint32_t *count = count_of(l, request);
    if (*count <= MAX_REQUESTS && ++*count > MAX_REQUESTS && !l->has_refused) {
        l->has_refused = true;
        PD_IGNORE(outcome_add_problem(l->worker->outcome, &too_many));
    }
    return *count <= MAX_REQUESTS;
}

static void search(lending *l, pd_file_request request) {
    if (request.kind == PD_FILE_KALLSYMS && request.place == PD_PLACE_GIVEN &&
        l->kcore_kallsyms >= 0 && !l->symbols->has_kallsyms && request.candidate-- == 0) {
        /* perf copied it while it recorded, so it is the recorded kernel's. */
        lend(l, fcntl(l->kcore_kallsyms, F_DUPFD_CLOEXEC, 0), request.build_id);
        return;
    }
    supervisor_reply content = {0};
    int fd = broker_find(l->symbols, &l->kallsyms, &request, &content);
    lend(l, fd, content.build_id);
}

unpacking *lending_take_request(lending *l, const pd_file_request *request) {
    unpacking *archive = symbol_bundles_unpacking(&l->bundles, request);
    if (!admit(l, request))
        lend(l, -1, (pd_build_id){0});
    else if (archive)
        return archive;
    else if (is_for_bundle(request))
        lend(l, symbol_bundles_lend(&l->bundles, request), (pd_build_id){0});
    else if (request->place == PD_PLACE_SERVER && debuginfod_ask(&l->fetcher, request))
        l->is_fetching = true;
    else
        search(l, *request);
    return NULL;
}

void lending_end_fetch(lending *l) {
    l->is_fetching = false;
    lend(l, debuginfod_take_answer(&l->fetcher, l->worker->outcome), (pd_build_id){0});
}
