#include "sandbox/supervisor/symbols/symbol_bundles.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/file_kinds.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/symbols/listing.h"

static void add(symbol_bundles *bundles, int root, const char *name, unpacking *unpacks) {
    bundles->all[bundles->count++] = (symbol_bundle){root, name, -1, unpacks};
}

static void add_file(symbol_bundles *bundles, int fd, const char *name,
                     const sandbox_request *request, outcome *o) {
    uint8_t magic[8] = {0};
    PD_IGNORE(pread(fd, magic, sizeof magic, 0) > 0);
    pd_content content = pd_content_of(pd_string(name), pd_bytes_at(magic, sizeof magic));
    bool is_archive = content != PD_CONTENT_PACKED_MODULE && unpacking_may_be_needed(fd, 0);
    if (!is_archive || content == PD_CONTENT_APK) add(bundles, fd, name, NULL);
    if (is_archive) add(bundles, fd, name, unpacking_open(request, fd, 0, name, o));
}

void symbol_bundles_open(symbol_bundles *bundles, const sandbox_request *request, outcome *o) {
    const sandbox_symbols *symbols = &request->symbols;
    for (unsigned i = 0; i < symbols->file_count; i++)
        add_file(bundles, symbols->files[i].fd, symbols->files[i].name, request, o);
    /* A listing has names, and the clients of a service are not to find files by those. */
    for (unsigned i = 0; i < symbols->directory_count && !symbols->by_build_id_only; i++)
        add(bundles, symbols->directories[i], NULL, NULL);
}

void symbol_bundles_close(symbol_bundles *bundles) {
    for (size_t i = 0; i < bundles->count; i++) {
        file_close(&bundles->all[i].listing);
        unpacking_close(bundles->all[i].unpacking);
    }
}

unpacking *symbol_bundles_unpacking(const symbol_bundles *bundles, const pd_file_request *request) {
    bool is_bundle = request->kind == PD_FILE_SYMBOL_BUNDLE && request->candidate < bundles->count;
    return is_bundle ? bundles->all[request->candidate].unpacking : NULL;
}

int symbol_bundles_provide(symbol_bundles *bundles, const pd_file_request *request) {
    if (request->candidate >= bundles->count) return -1;
    symbol_bundle *bundle = &bundles->all[request->candidate];
    if (bundle->unpacking) return -1;
    if (request->kind == PD_FILE_MEMBER)
        return bundle->name ? fcntl(bundle->root, F_DUPFD_CLOEXEC, 0)
                            : listing_open_member(bundle->root, request->path);
    if (bundle->listing < 0)
        bundle->listing = bundle->name ? listing_of_file(bundle->root, bundle->name)
                                       : listing_of_directory(bundle->root);
    return fcntl(bundle->listing, F_DUPFD_CLOEXEC, 0);
}
