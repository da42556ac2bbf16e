#include "harness/archives/unpacking.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_BLOCK = 40 << 20 };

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

static uint64_t progress;

static void note_progress(uint64_t bytes_read) {
    REQUIRE(bytes_read > progress, "progress is reported only when there is some");
    progress = bytes_read;
}

static tw_buffer run_unpacker(pd_bytes archive, unpack_request request) {
    request.input = memfd_create("archive", 0);
    request.spool = memfd_create("spool", 0);
    request.size = archive.size;
    request.progress = note_progress;
    progress = 0;
    off_t end = (off_t)(request.start + archive.size);
    REQUIRE(pwrite(request.input, archive.data, archive.size, (off_t)request.start) >= 0 &&
                (!request.start || pwrite(request.input, "beyond", 6, end) == 6),
            "the archive can be written");
    is_unpacking = true;
    REQUIRE(unpack(&request) == 0, "no write fails");
    is_unpacking = false;
    REQUIRE(!is_index_in_use, "the index is freed");

    off_t size = lseek(request.spool, 0, SEEK_END);
    REQUIRE(size >= PD_TRAILER_SIZE &&
                (uint64_t)size <= request.max_spool + PD_MAX_INDEX + PD_TRAILER_SIZE,
            "the spool has a trailer, and keeps to its limit");
    tw_buffer spool = {0};
    tw_fill(&spool, 0, (size_t)size);
    REQUIRE(pread(request.spool, spool.data, spool.size, 0) == size, "the spool can be read");
    close(request.input);
    close(request.spool);
    return spool;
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

void fuzz_unpack(unpacked_archive *u, pd_bytes archive, unpack_request request) {
    *u = (unpacked_archive){.spool = run_unpacker(archive, request)};
    pd_memory memory = test_heap_memory(&u->heap);
    pd_context_open(&u->cx, &memory, NULL);
    pd_file_provider provider = {.cx = &u->cx};
    pd_symbol_file file = {&provider, .info.size = u->spool.size, .content = tw_view(&u->spool)};
    REQUIRE(pd_bundle_read_index(&file, &u->bundle), "the worker accepts the index");
    const pd_index_trailer *trailer = &u->bundle.trailer;
    pd_bytes stored = fuzz_without_trailer(u);
    stored.size -= (size_t)trailer->index_size;
    require_members_adjoin(&u->bundle, stored);
    const pd_limits *limits = &request.limits;
    REQUIRE(stored.size <= request.max_spool &&
                (limits->expansion_ratio || stored.size <= limits->max_expansion),
            "members keep to the limits");
    const pd_ledger *ledger = &trailer->ledger;
    REQUIRE(trailer->has_ledger && ledger->arrived <= archive.size &&
                ledger->expanded >= stored.size,
            "only the archive's own bytes earn, and every stored byte is charged");
    REQUIRE(ledger->expanded <= pd_ledger_allowance(ledger, limits) || fuzz_reached_limit(u),
            "an overdrawn ledger ends the unpacking");
    REQUIRE(trailer->ending != PD_BUNDLE_WHOLE || trailer->offset == 0,
            "a whole archive has no place of damage");
    REQUIRE(trailer->offset <= archive.size || !strcmp(trailer->format, "zip"),
            "damage lies within the archive");
}

void fuzz_require_exact_limit(const unpacked_archive *u, pd_bytes archive, unpack_request request,
                              tw_choices *choices) {
    const pd_index_trailer *trailer = &u->bundle.trailer;
    bool is_of_spool = tw_one_in(choices, 2);
    uint64_t needed =
        is_of_spool ? fuzz_without_trailer(u).size - trailer->index_size : trailer->ledger.expanded;
    bool is_short = needed && tw_one_in(choices, 2);
    if (is_of_spool)
        request.max_spool = needed - is_short;
    else
        request.limits = (pd_limits){.max_expansion = needed - is_short};
    unpacked_archive again;
    fuzz_unpack(&again, archive, request);
    REQUIRE(is_short ? again.bundle.trailer.ending ==
                           (is_of_spool ? PD_BUNDLE_SPOOL_LIMIT : PD_BUNDLE_EXPANSION_LIMIT)
                     : tw_same(tw_view(&again.spool), tw_view(&u->spool)),
            "a limit is reached with the first byte beyond it");
    fuzz_unpacked_free(&again);
}

void fuzz_unpacked_free(unpacked_archive *u) {
    pd_context_close(&u->cx);
    tw_release(&u->spool);
}
