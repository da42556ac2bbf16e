/* The unpacker, with libarchive, on any bytes. What it writes is an index that the worker accepts,
 * of members that lie end to end and within the limits. Wrapping a tar in gzip or zstd, and putting
 * other bytes before an archive, change no member. The checksums of tar headers are usually mended.
 *
 * fuzz: dict=archive max_len=8000 links=fuzz_unpacker tiny=1 */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bundle/index.h"
#include "common/cursor.h"
#include "harness/fuzz.h"
#include "sandbox/unpacker/unpack.h"

enum { LARGEST_BLOCK = 40 << 20, MAX_SPOOL = 1 << 20, TAR_BLOCK = 512 };

/* An xz header can ask for gigabytes. In the sandbox, a resource limit refuses that. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *limited_malloc(size_t size) __asm__("__wrap_malloc");
void *real_calloc(size_t count, size_t width) __asm__("__real_calloc");
void *limited_calloc(size_t count, size_t width) __asm__("__wrap_calloc");
void real_free(void *block) __asm__("__real_free");
void sparing_free(void *block) __asm__("__wrap_free");

static bool is_unpacking;
/* A sanitizer takes longer to set up a block of this size than the rest of a run takes. */
static uint8_t index_block[PD_MAX_INDEX];
static bool is_index_in_use;

static bool is_refused(uint64_t size) {
    if (!is_unpacking || size <= LARGEST_BLOCK) return false;
    errno = ENOMEM;
    return true;
}

void *limited_malloc(size_t size) {
    if (!is_unpacking || is_index_in_use || size != sizeof index_block)
        return is_refused(size) ? NULL : real_malloc(size);
    is_index_in_use = true;
    return index_block;
}

void sparing_free(void *block) {
    if (block == index_block)
        is_index_in_use = false;
    else
        real_free(block);
}

void *limited_calloc(size_t count, size_t width) {
    return is_refused(pd_multiply_capped(count, width)) ? NULL : real_calloc(count, width);
}

static void mend_tar_checksums(tw_buffer *tar) {
    enum { CHECKSUM = 148, CHECKSUM_SIZE = 8 };
    for (size_t at = 0; at + TAR_BLOCK <= tar->size; at += TAR_BLOCK) {
        uint8_t *header = tar->data + at;
        if (!pd_is_tar(pd_bytes_at(header, TAR_BLOCK))) continue;
        memset(header + CHECKSUM, ' ', CHECKSUM_SIZE);
        unsigned sum = 0;
        for (size_t i = 0; i < TAR_BLOCK; i++) sum += header[i];
        (void)snprintf((char *)header + CHECKSUM, CHECKSUM_SIZE, "%06o", sum);
    }
}

static tw_buffer unpacked(pd_bytes archive, unpack_request request) {
    request.input = memfd_create("archive", 0);
    request.spool = memfd_create("spool", 0);
    request.size = archive.size;
    off_t end = (off_t)(request.start + archive.size);
    REQUIRE(pwrite(request.input, archive.data, archive.size, (off_t)request.start) >= 0 &&
                (!request.start || pwrite(request.input, "beyond", 6, end) == 6),
            "the archive can be written");
    is_unpacking = true;
    REQUIRE(unpack(&request) == 0, "no write fails");
    is_unpacking = false;
    REQUIRE(!is_index_in_use, "the index is freed");

    off_t size = lseek(request.spool, 0, SEEK_END);
    REQUIRE(size >= PD_TRAILER_SIZE && size <= MAX_SPOOL + PD_MAX_INDEX + PD_TRAILER_SIZE,
            "the spool has a trailer, and keeps to its limit");
    tw_buffer spool = {0};
    tw_fill(&spool, 0, (size_t)size);
    REQUIRE(pread(request.spool, spool.data, spool.size, 0) == size, "the spool can be read");
    close(request.input);
    close(request.spool);
    return spool;
}

static pd_bytes without_trailer(const tw_buffer *spool) {
    return pd_bytes_at(spool->data, spool->size - PD_LEDGER_SIZE - PD_TRAILER_SIZE);
}

static void require_members_adjoin(const pd_bundle *bundle, pd_bytes stored) {
    uint64_t end = 0;
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *member = &bundle->members.items[i];
        REQUIRE(!member->listed_as.size, "the unpacker names no file of the host");
        if (member->is_link) continue;
        REQUIRE(member->bytes.start == end && member->bytes.size <= stored.size - end,
                "members lie end to end, before the index");
        REQUIRE(member->state == PD_MEMBER_WHOLE || pd_member_is_unreadable(member) ||
                    bundle->trailer.ending,
                "a damaged member is noted in the trailer");
        pd_bytes content = pd_bytes_at(stored.data + end, (size_t)member->bytes.size);
        REQUIRE(member->content != PD_CONTENT_ELF || member->state ||
                    pd_starts_with(content, "\177ELF"),
                "a member starts as the index says");
        end += member->bytes.size;
    }
    REQUIRE(end == stored.size || bundle->trailer.ending > PD_BUNDLE_DAMAGED,
            "only a limit leaves bytes of no member");
}

static pd_index_trailer check_spool(const tw_buffer *spool, const unpack_request *request,
                                    size_t archive_size) {
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_context cx;
    pd_context_open(&cx, &memory, NULL);
    pd_file_provider provider = {.cx = &cx};
    pd_bundle bundle;
    pd_symbol_file file = {&provider, .info.size = spool->size, .content = tw_view(spool)};
    REQUIRE(pd_bundle_read_index(&file, &bundle), "the worker accepts the index");
    pd_bytes stored = without_trailer(spool);
    stored.size -= (size_t)bundle.trailer.index_size;
    require_members_adjoin(&bundle, stored);
    const pd_limits *limits = &request->limits;
    REQUIRE(stored.size <= request->max_spool &&
                (limits->expansion_ratio || stored.size <= limits->max_expansion),
            "members keep to the limits");
    const pd_ledger *ledger = &bundle.trailer.ledger;
    REQUIRE(bundle.trailer.has_ledger && ledger->arrived <= archive_size &&
                ledger->expanded >= stored.size,
            "only the archive's own bytes earn, and every stored byte is charged");
    REQUIRE(ledger->expanded <= pd_ledger_allowance(ledger, limits) ||
                bundle.trailer.ending > PD_BUNDLE_DAMAGED,
            "an overdrawn ledger ends the unpacking");
    REQUIRE(bundle.trailer.ending != PD_BUNDLE_WHOLE || bundle.trailer.offset == 0,
            "a whole archive has no place of damage");
    REQUIRE(bundle.trailer.offset <= archive_size || !strcmp(bundle.trailer.format, "zip"),
            "damage lies within the archive");
    pd_context_close(&cx);
    return bundle.trailer;
}

static void require_same_members(const tw_buffer *spool, const tw_buffer *archive,
                                 unpack_request request, pd_wrapper wrapper) {
    tw_buffer wrapped = {0};
    tw_append(&wrapped, archive->data, archive->size);
    tw_wrap(&wrapped, wrapper);
    request.start = 7;
    tw_buffer again = unpacked(tw_view(&wrapped), request);
    REQUIRE(check_spool(&again, &request, wrapped.size).ending > PD_BUNDLE_DAMAGED ||
                tw_same(without_trailer(spool), without_trailer(&again)),
            "neither a wrapper nor its place in a file changes an archive's members");
    tw_release(&again);
    tw_release(&wrapped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    if (!input.bytes.size) return 0;
    tw_choices *choices = &input.choices;
    tw_buffer archive = {0};
    tw_append(&archive, input.bytes.data, input.bytes.size);
    if (!tw_one_in(choices, 16)) mend_tar_checksums(&archive);
    unpack_request request = {
        .name = "a/perf.data.xz", .limits = fuzz_options().limits, .max_spool = MAX_SPOOL};
    if (tw_one_in(choices, 8)) request.max_spool = tw_below(choices, 256);
    if (tw_one_in(choices, 8))
        request.limits = (pd_limits){.max_expansion = tw_below(choices, 256)};

    tw_buffer spool = unpacked(tw_view(&archive), request);
    pd_index_trailer trailer = check_spool(&spool, &request, archive.size);
    bool is_whole_tar = !trailer.ending && !strcmp(trailer.format, "tar");
    if (trailer.ending <= PD_BUNDLE_DAMAGED && tw_one_in(choices, 2))
        require_same_members(&spool, &archive, request,
                             is_whole_tar ? (pd_wrapper)tw_below(choices, 3) : PD_WRAPPER_NONE);
    tw_release(&spool);
    tw_release(&archive);
    return 0;
}
