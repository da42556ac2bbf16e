#include "sandbox/supervisor/symbols/symbol_requests.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/file_kinds.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/symbols/broker.h"
#include "sandbox/supervisor/symbols/debuginfod.h"
#include "sandbox/supervisor/symbols/listing.h"

enum { MAX_REQUESTS = 1 << 16 };

void symbol_requests_begin_input(symbol_requests *r, int kcore_kallsyms) {
    r->kcore_kallsyms = kcore_kallsyms;
    memset(&r->requests, 0, sizeof r->requests);
}

static symbol_bundle *add_bundle(symbol_requests *r, int root, const char *name) {
    r->bundles[r->bundle_count] = (symbol_bundle){root, name, .listing = -1};
    return &r->bundles[r->bundle_count++];
}

static void add_file(symbol_requests *r, const sandbox_request *request, int fd, const char *name) {
    uint8_t magic[8] = {0};
    PD_IGNORE(pread(fd, magic, sizeof magic, 0) > 0);
    pd_content content = pd_content_of(pd_string(name), pd_bytes_at(magic, sizeof magic));
    bool is_archive = content != PD_CONTENT_PACKED_MODULE && unpacking_may_be_needed(fd, 0);
    if (!is_archive || content == PD_CONTENT_APK) add_bundle(r, fd, name);
    if (is_archive)
        unpacking_open(&add_bundle(r, fd, name)->unpacking, request, fd, 0, name,
                       r->worker->outcome);
}

void symbol_requests_open(symbol_requests *r, const sandbox_request *request, child *worker) {
    const sandbox_symbols *symbols = &request->symbols;
    *r = (symbol_requests){symbols, worker, -1, {-1, -1}, .bundle_count = 0};
    r->fetcher = (child){"fetcher", worker->outcome, .control = -1};
    if (symbols->debuginfod && !child_fork(&r->fetcher, debuginfod_serve, request))
        outcome_abort(worker->outcome, SANDBOX_CANNOT_START, errno,
                      "cannot start a process for debuginfod");
    for (unsigned i = 0; i < symbols->file_count; i++)
        add_file(r, request, symbols->files[i].fd, symbols->files[i].name);
    /* A listing has names, and the clients of a service are not to find files by those. */
    for (unsigned i = 0; i < symbols->directory_count && !symbols->by_build_id_only; i++)
        add_bundle(r, symbols->directories[i], NULL);
    if (symbols->local && !symbols->has_kallsyms) machine_kallsyms_begin(&r->kallsyms);
}

bool symbol_requests_has_sources(const symbol_requests *r) {
    const sandbox_symbols *symbols = r->symbols;
    return symbols->directory_count || symbols->file_count || symbols->has_kallsyms ||
           symbols->local || symbols->debuginfod;
}

/* Closes `fd`. */
static void send_file(symbol_requests *r, int fd, pd_build_id kernel) {
    child_answer(r->worker, fd, (supervisor_reply){.size = file_size(fd), .build_id = kernel});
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
    uint32_t *count = count_of(r, request);
    if (*count <= MAX_REQUESTS && ++*count > MAX_REQUESTS && !r->has_refused) {
        r->has_refused = true;
        outcome_warn(r->worker->outcome, "symbol-request-limit",
                     "symbol files were looked for 65,536 times, which is a fixed limit; later "
                     "modules have no function names");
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

/* The bundle's listing or one of its members: a new descriptor, or -1. */
static int open_in_bundle(symbol_bundle *bundle, const pd_file_request *request) {
    if (!bundle || bundle->unpacking.is_open) return -1;
    if (request->kind == PD_FILE_MEMBER)
        return bundle->name ? fcntl(bundle->root, F_DUPFD_CLOEXEC, 0)
                            : listing_open_member(bundle->root, request->path);
    if (bundle->listing < 0)
        bundle->listing = bundle->name ? listing_of_file(bundle->root, bundle->name)
                                       : listing_of_directory(bundle->root);
    return fcntl(bundle->listing, F_DUPFD_CLOEXEC, 0);
}

unpacking *symbol_requests_take(symbol_requests *r, const pd_file_request *request) {
    symbol_bundle *bundle =
        request->candidate < r->bundle_count ? &r->bundles[request->candidate] : NULL;
    if (!admit(r, request))
        send_file(r, -1, (pd_build_id){0});
    else if (request->kind == PD_FILE_SYMBOL_BUNDLE && bundle && bundle->unpacking.is_open)
        return &bundle->unpacking;
    else if (is_for_bundle(request))
        send_file(r, open_in_bundle(bundle, request), (pd_build_id){0});
    else if (request->place == PD_PLACE_SERVER && debuginfod_ask(&r->fetcher, request))
        r->is_fetching = true;
    else
        search(r, *request);
    return NULL;
}

void symbol_requests_end_fetch(symbol_requests *r) {
    r->is_fetching = false;
    send_file(r, debuginfod_take_answer(&r->fetcher), (pd_build_id){0});
}
