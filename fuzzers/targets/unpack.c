/* The unpacker, with libarchive, on any bytes. What it writes is an index that the worker accepts,
 * of members that lie end to end and within the limits. Wrapping a tar in gzip or zstd, and putting
 * other bytes before an archive, change no member. The checksums of tar headers are usually mended.
 *
 * fuzz: dict=archive max_len=8000 links=fuzz_unpacker tiny=1 */
#include "harness/archives/unpacking.h"

enum { MAX_SPOOL = 1 << 20, TAR_BLOCK = 512 };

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

static void require_same_members(const unpacked_archive *first, tw_buffer *archive,
                                 unpack_request request, pd_wrapper wrapper) {
    tw_wrap(archive, wrapper);
    request.start = 7;
    unpacked_archive again;
    fuzz_unpack(&again, tw_view(archive), request);
    REQUIRE(fuzz_reached_limit(&again) ||
                tw_same(fuzz_without_trailer(first), fuzz_without_trailer(&again)),
            "neither a wrapper nor its place in a file changes an archive's members");
    fuzz_unpacked_free(&again);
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

    unpacked_archive u;
    fuzz_unpack(&u, tw_view(&archive), request);
    REQUIRE(!u.bundle.trailer.is_lone || !u.bundle.members.count ||
                (u.bundle.members.count == 1 &&
                 pd_bytes_are(u.bundle.members.items[0].name, "a/perf.data")),
            "a lone compressed file is one member, named as the file is without its ending");
    bool is_whole_tar = !u.bundle.trailer.ending && !strcmp(u.bundle.trailer.format, "tar");
    size_t check = fuzz_reached_limit(&u) ? 0 : tw_below(choices, 4);
    if (check == 2) fuzz_require_exact_limit(&u, tw_view(&archive), request, choices);
    if (check % 2)
        require_same_members(&u, &archive, request,
                             is_whole_tar ? (pd_wrapper)tw_below(choices, 3) : PD_WRAPPER_NONE);
    fuzz_unpacked_free(&u);
    tw_release(&archive);
    return 0;
}
