#include "harness/archives/packing.h"

#define ZLIB_CONST
#include <zlib.h>

#include "common/digits.h"
#include "harness/sender.h"

enum { TAR_BLOCK = 512, NAME_FIELD = 100 };

static size_t blocks_for(uint64_t size) {
    return 1 + (size_t)(size + TAR_BLOCK - 1) / TAR_BLOCK;
}

static size_t blocks_for_name(pd_bytes name) {
    return name.size > NAME_FIELD ? blocks_for(name.size + 1) : 0;
}

/* Only a name that does not fit its field takes blocks of its own. */
static void require_no_spare_block(const pd_bundle *bundle, pd_bytes gzip) {
    size_t blocks = 2;
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *member = &bundle->members.items[i], *target = bundle->members.items;
        if (member->is_opened) return; /* what it holds is listed too */
        while (target->bytes.start != member->bytes.start) target++;
        blocks +=
            blocks_for_name(member->name) +
            (member->is_link ? 1 + blocks_for_name(target->name) : blocks_for(member->bytes.size));
    }
    uint64_t size = tw_get(&(tw_buffer){(uint8_t *)gzip.data, .size = gzip.size}, gzip.size - 4, 4);
    REQUIRE(size == blocks * TAR_BLOCK, "the tar has its members, its end, and nothing else");
}

void fuzz_unpack_bundle(unpacked_archive *u, pd_bytes bundle, const test_source *source) {
    fuzz_unpack(
        u, bundle,
        (unpack_request){.name = "case.tar.gz", .limits = PD_DEFAULT_LIMITS, .max_spool = 1 << 30});
    if (fuzz_reached_limit(u)) return;
    const pd_index_trailer *trailer = &u->bundle.trailer;
    REQUIRE(trailer->ending == PD_BUNDLE_WHOLE && !strcmp(trailer->format, "tar.gz"),
            "the bundle is a whole tar.gz");
    require_no_spare_block(&u->bundle, bundle);
    size_t parts = 0;
    for (size_t i = 0; i < u->bundle.members.count; i++) {
        const pd_member *member = &u->bundle.members.items[i];
        pd_bytes name = member->name;
        if (!pd_starts_with(name, "perf.data")) {
            (void)fuzz_take_until(&name, TW_BYTES("perfdecode-symbols/"));
            REQUIRE(name.size, "no name leads out of the folder of symbols");
            REQUIRE(!member->is_replaced, "no file takes the place of another");
        } else if (source && parts < source->part_count) {
            REQUIRE(tw_same(fuzz_content_of(u, member), source->parts[parts++]),
                    "the recording is stored as it is");
        }
    }
    REQUIRE(!source || parts == source->part_count, "every part is stored");
}

void fuzz_require_unfinished(pd_bytes output) {
    z_stream z = {.next_in = output.data, .avail_in = (uInt)output.size};
    int result = inflateInit2(&z, 16 + MAX_WBITS);
    for (uint8_t plain[4096]; result == Z_OK; result = inflate(&z, Z_NO_FLUSH))
        z.next_out = plain, z.avail_out = sizeof plain;
    inflateEnd(&z);
    REQUIRE(result == Z_BUF_ERROR, "the bundle of a failed run has no end");
}

void fuzz_require_same_answer(pd_job job, test_source source, const pd_files *files,
                              pd_bytes bundle, const unpacked_archive *u) {
    test_result local = fuzz_run(job, source, NULL, files);
    test_result received =
        fuzz_run_unpacking(job, test_source_over(bundle), tw_view(&u->spool), NULL);
    REQUIRE(local.status == PD_LIMIT || received.status == PD_LIMIT ||
                (local.status == received.status &&
                 tw_same(tw_view(&local.output), tw_view(&received.output))),
            "the bundle gives what the recording gives with the sender's files");
    test_result_free(&local);
    test_result_free(&received);
}

/* The tiny build lists too few problems for this. */
static void require_told(const test_result *result, const char *code, const char *start,
                         const char *end) {
    bool is_told = fuzz_is_tiny();
    for (const pd_problem *p = result->problems; p < result->problems + result->problem_count; p++)
        is_told |= !strcmp(p->code, code) && pd_starts_with(pd_string(p->message), start) &&
                   pd_ends_with(pd_string(p->message), end);
    REQUIRE(is_told, "the sender is told what was packed, and what to do about the rest");
}

/* Returns how many members there must be for the module. */
static size_t require_files(sender *s, const sender_module *m, const unpacked_archive *u,
                            const test_result *result) {
    if (m->state == SENDER_CORE_DUMP) {
        require_told(result, "incomplete-symbols",
                     fuzz_text(&s->c, "the file found for %s", m->path),
                     " is a core dump, so it was not packed");
        return 0;
    }
    for (size_t i = 0; i < m->file_count; i++) {
        size_t copies = 0;
        for (size_t k = 0; k < u->bundle.members.count; k++) {
            const pd_member *member = &u->bundle.members.items[k];
            if (member->is_link || !tw_same(fuzz_content_of(u, member), m->files[i])) continue;
            REQUIRE(pd_ends_with(member->name, ".debug") == (i == 1), "a debug file is named so");
            copies++;
        }
        REQUIRE(copies == 1, "each file that a frame needs is packed once, byte for byte");
        if (m->is_copy) continue;
        require_told(result, "packed",
                     fuzz_text(&s->c, "packed %s%s (", i ? "the debug file for " : "",
                               m->kind == SENDER_KERNEL ? "/proc/kallsyms" : m->path),
                     fuzz_text(&s->c, "(%s bytes)", pd_group_digits(m->files[i].size).text));
    }
    return m->file_count;
}

/* Returns whether the module lacks names. */
static bool require_advice(sender *s, const sender_module *m, const test_result *result) {
#define OR_GIVE(option) ", or give a copy with " option
    static const char *const remedies[SENDER_KIND_COUNT][SENDER_STATE_COUNT] = {
        [SENDER_PROGRAM] = {[SENDER_MISSING] = "pack where it can be read" OR_GIVE("-s"),
                            [SENDER_ANOTHER_BUILD] = "rebuilt since; record again" OR_GIVE("-s"),
                            [SENDER_CUT] = "damaged; install it again" OR_GIVE("-s"),
                            [SENDER_NO_NAMES] = "debug package, and pack again" OR_GIVE("-s")},
        [SENDER_VDSO] = {[SENDER_MISSING] = "under the kernel that recorded it",
                         [SENDER_ANOTHER_BUILD] = "under the kernel that recorded it",
                         [SENDER_NO_NAMES] = "debug package, and pack again" OR_GIVE("-s")},
        [SENDER_KERNEL] = {[SENDER_MISSING] = "before the next boot" OR_GIVE("-k"),
                           [SENDER_ANOTHER_BUILD] = "pack where it was recorded" OR_GIVE("-k")},
        [SENDER_JIT_MAP] = {[SENDER_MISSING] = "`python -X perf` do" OR_GIVE("-s"),
                            [SENDER_NO_NAMES] = "pack after the process has ended"}};
    const char *remedy = remedies[m->kind][m->state];
    if (remedy)
        require_told(result, "missing-symbols",
                     fuzz_text(&s->c, "%s lacks names in %.1f%% of the samples: ", m->path,
                               100.0 * (double)m->samples / (double)s->samples),
                     remedy);
    return remedy != NULL;
}

static size_t count_of(const test_result *result, const char *code) {
    size_t count = 0;
    for (size_t i = 0; i < result->problem_count; i++)
        count += !strcmp(result->problems[i].code, code);
    return count;
}

void fuzz_check_packed_files(tw_choices choices) {
    sender s;
    generate_sender(&s, choices);
    tw_image image = tw_write(s.recording, &(tw_layout){0});
    test_source source = test_source_of(&image);
    pd_job job = {PD_COMMAND_PACK, .option_names = {.symbols = "-s", .kallsyms = "-k"}};
    test_result packed = fuzz_run(job, source, NULL, &s.files);
    REQUIRE(packed.status == PD_COMPLETE, "missing files do not change the status");
    unpacked_archive u;
    fuzz_unpack_bundle(&u, tw_view(&packed.output), &source);
    require_told(&packed, "packed", "packed the recording",
                 fuzz_text(&s.c, "(%s bytes)", pd_group_digits(source.parts[0].size).text));
    size_t members = 1, gaps = 0;
    for (const sender_module *m = s.modules; m < s.modules + s.count; m++) {
        members += require_files(&s, m, &u, &packed);
        gaps += require_advice(&s, m, &packed);
    }
    REQUIRE(u.bundle.members.count == members, "no other file is packed");
    REQUIRE(count_of(&packed, "missing-symbols") == gaps &&
                count_of(&packed, "no-stacks") == !s.has_stacks,
            "no other advice is given");
    REQUIRE(!test_problem_saying(&packed, "; record again with `perf record --call-graph"),
            "only stacks that were unwound get advice on unwinding");
    fuzz_unpacked_free(&u);
    test_result_free(&packed);
    tw_image_free(&image);
    sender_free(&s);
}

static bool holds(pd_bytes bytes, const char *text) {
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

void fuzz_check_scrubbed_files(tw_choices choices) {
    sender s;
    generate_sender(&s, choices);
    tw_image image = tw_write(s.recording, &(tw_layout){0});
    test_source source = test_source_of(&image);
    test_result packed = fuzz_run((pd_job){PD_COMMAND_PACK, .scrub = true}, source, NULL, &s.files);
    REQUIRE(packed.status == PD_COMPLETE, "a sound recording is scrubbed");
    unpacked_archive u;
    fuzz_unpack_bundle(&u, tw_view(&packed.output), NULL);
    for (size_t i = 0; i < u.bundle.members.count; i++) {
        const pd_member *member = &u.bundle.members.items[i];
        REQUIRE(!holds(fuzz_content_of(&u, member), SENDER_UNMAPPED),
                "a symbol whose address cannot be moved is left out");
        for (const sender_module *m = s.modules; m < s.modules + s.count; m++)
            REQUIRE(member->content != PD_CONTENT_JITDUMP || m->kind != SENDER_JITDUMP ||
                        (member->bytes.size <= m->files[0].size &&
                         !holds(fuzz_content_of(&u, member), SENDER_CODE)),
                    "a jitdump loses its machine code, and gains nothing");
    }
    if (!test_problem(&packed, "incomplete-symbols"))
        fuzz_require_same_answer((pd_job){PD_COMMAND_FOLDED, .lines = true}, source, &s.files,
                                 tw_view(&packed.output), &u);
    fuzz_unpacked_free(&u);
    test_result_free(&packed);
    tw_image_free(&image);
    sender_free(&s);
}
