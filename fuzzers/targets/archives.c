/* Generated tar and zip archives, compressed and nested, unpack to the names and bytes that went
 * in, and are charged what they cost. A job on the archive gives what it gives on the recording
 * inside. A cut or a changed byte is noticed, and costs nothing before it. Among the members of
 * any layout, the right recordings are chosen. The input is the generator's script.
 *
 * fuzz: seeds=scripts max_len=512 links=fuzz_unpacker tiny=1 */
#include "bundle/choose.h"
#include "common/paths.h"
#include "harness/archives/choosing.h"
#include "harness/archives/tree.h"
#include "harness/archives/unpacking.h"
#include "support/generator/generator.h"

static const unpack_request request = {
    .name = "top", .limits = PD_DEFAULT_LIMITS, .max_spool = 1 << 30};

static const tree_member *last_named(const archive_tree *tree, const char *name) {
    for (size_t i = tree->count; i--;)
        if (!strcmp(tree->members[i].name, name)) return &tree->members[i];
    return NULL;
}

static tree_member through_links(const archive_tree *tree, const tree_member *member) {
    for (size_t hops = 0; member && member->target && hops < tree->count; hops++)
        member = last_named(tree, member->target);
    return member ? *member : (tree_member){0};
}

static void require_every_member(const archive_tree *tree, const unpacked_archive *u) {
    REQUIRE(u->bundle.members.count == tree->count, "each member is listed");
    for (size_t i = 0; i < tree->count; i++) {
        const pd_member *got = &u->bundle.members.items[i];
        const tree_member *wanted = &tree->members[i];
        tree_member file = through_links(tree, wanted);
        REQUIRE(pd_bytes_are(got->name, wanted->name), "a member has its name");
        REQUIRE(got->state == file.state && got->is_link == (wanted->target != NULL) &&
                    got->is_closed == wanted->is_closed &&
                    got->is_replaced == (last_named(tree, wanted->name) != wanted),
                "a member is of its kind");
        REQUIRE(tw_same(fuzz_content_of(u, got), file.content), "a member has its bytes");
        REQUIRE(!file.name || pd_starts_with(pd_base_name(pd_string(file.name)), "._") ||
                    got->content == pd_content_of(pd_string(file.name), file.content),
                "a member is known by its first bytes");
    }
}

static void require_same_records(const archive_tree *tree, const unpacked_archive *u,
                                 const tw_image *recording) {
    pd_job job = {.command = PD_COMMAND_RECORDS};
    test_result alone = fuzz_run(job, test_source_of(recording), NULL, NULL);
    (void)snprintf(job.entry, sizeof job.entry, "%s", tree->entry);
    test_source source = test_source_over(tw_view(&tree->file));
    source.stream = tw_one_in(tree->choices, 4);
    test_result packed = fuzz_run_unpacking(job, source, tw_view(&u->spool), NULL);
    REQUIRE(packed.status == PD_LIMIT || (packed.status == alone.status &&
                                          tw_same(tw_view(&packed.output), tw_view(&alone.output))),
            "an archive gives the records of its recording");
    test_result_free(&alone);
    test_result_free(&packed);
}

static void require_pair(const archive_tree *tree, unpacked_archive *u) {
    pd_member *pair[2];
    REQUIRE(pd_choose_pair(&u->cx, &u->bundle, true, pair), "two recordings can be compared");
    REQUIRE(pd_bytes_are(fuzz_content_of(u, pair[tree->rival == RIVAL_AFTER]), TREE_RIVAL),
            "names or order tell which recording is the earlier");
}

static void check_whole(const archive_tree *tree, const tw_image *recording) {
    unpacked_archive u;
    fuzz_unpack(&u, tw_view(&tree->file), request);
    const pd_index_trailer *trailer = &u.bundle.trailer;
    if (!fuzz_is_tiny() || trailer->ending != PD_BUNDLE_MEMBER_LIMIT) {
        REQUIRE(trailer->ending == PD_BUNDLE_WHOLE, "a sound archive is unpacked whole");
        REQUIRE(!strcmp(trailer->format, tree->format) && !trailer->is_lone,
                "an archive's format is named");
        require_every_member(tree, &u);
        REQUIRE(trailer->ledger.expanded >= tree->least_charge, "every layer is charged");
        REQUIRE(trailer->ledger.expanded <= tree->most_charge, "no layer is charged twice");
        REQUIRE(trailer->ledger.stack_dumps <= tree->most_stack_dumps,
                "only a recording has stack dumps");
        REQUIRE(trailer->ledger.stack_dumps + strlen("PERFILE2") > recording->parts[0].size,
                "from its magic on, a recording is presumed to be stack dumps");
        if (tree->rival != NO_RIVAL) require_pair(tree, &u);
        size_t check = tw_below(tree->choices, 4);
        if (check % 2 == 0) require_same_records(tree, &u, recording);
        if (check == 1) fuzz_require_exact_limit(&u, tw_view(&tree->file), request, tree->choices);
    }
    fuzz_unpacked_free(&u);
}

/* Whether the member that was unpacked can be this one. A zip without its central directory has
 * files in place of its links. */
static bool is_version_of(const unpacked_archive *u, const pd_member *got,
                          const tree_member *wanted) {
    pd_bytes content = fuzz_content_of(u, got), whole = wanted->content;
    if (got->state == PD_MEMBER_CUT) whole.size = tw_least(content.size, whole.size);
    return pd_bytes_are(got->name, wanted->name) && (wanted->target || tw_same(content, whole));
}

static void require_kept_before(const archive_tree *tree, const unpacked_archive *u, size_t cut) {
    for (const tree_member *wanted = tree->members; wanted < tree->members + tree->count;
         wanted++) {
        bool is_needed = wanted->end <= cut || u->bundle.trailer.ending == PD_BUNDLE_WHOLE;
        for (size_t i = 0; is_needed && i < u->bundle.members.count; i++) {
            const pd_member *got = &u->bundle.members.items[i];
            is_needed =
                (got->state != wanted->state && !wanted->target) || !is_version_of(u, got, wanted);
        }
        REQUIRE(!is_needed, "a cut is noticed, and costs no member before it");
    }
}

static void require_nothing_made_up(const archive_tree *tree, const unpacked_archive *u) {
    for (size_t i = 0; i < u->bundle.members.count; i++) {
        const pd_member *got = &u->bundle.members.items[i];
        bool is_known = false, is_right = got->state == PD_MEMBER_CORRUPT;
        for (size_t k = 0; k < tree->count; k++) {
            is_known |= pd_bytes_are(got->name, tree->members[k].name);
            is_right |= is_version_of(u, got, &tree->members[k]);
        }
        REQUIRE(!is_known || is_right, "a cut member has its first bytes, and a whole one all");
    }
}

static void check_cut(const archive_tree *tree) {
    size_t cut = fuzz_cut(tree->choices, tree->file.size);
    if (!cut) return;
    unpacked_archive u;
    fuzz_unpack(&u, (pd_bytes){tree->file.data, cut}, request);
    if (!fuzz_reached_limit(&u) && !u.bundle.trailer.is_lone) {
        require_kept_before(tree, &u, cut);
        require_nothing_made_up(tree, &u);
    }
    fuzz_unpacked_free(&u);
}

static void check_changed(archive_tree *tree) {
    tree->file.data[tw_below(tree->choices, tree->file.size)] ^=
        (uint8_t)(1 << tw_below(tree->choices, 8));
    unpacked_archive u;
    fuzz_unpack(&u, tw_view(&tree->file), request);
    if (tree->has_checksum && u.bundle.trailer.ending == PD_BUNDLE_WHOLE &&
        !u.bundle.trailer.is_lone)
        require_every_member(tree, &u);
    fuzz_unpacked_free(&u);
}

static void check_extended(archive_tree *tree) {
    tw_fill(&tree->file, 'x', 1 + tw_below(tree->choices, 1100));
    unpacked_archive u;
    fuzz_unpack(&u, tw_view(&tree->file), request);
    if (!fuzz_reached_limit(&u)) {
        REQUIRE(u.bundle.trailer.ending == PD_BUNDLE_DAMAGED, "bytes after the end are damage");
        require_every_member(tree, &u);
    }
    fuzz_unpacked_free(&u);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FUZZ_SHORTEST_SCRIPT) return 0;
    tw_choices choices = fuzz_script(data, size), noise = {.state = choices.state};
    size_t check = tw_below(&choices, 32);
    if (check >= 24) {
        /* A listing is quick, so a few more follow the one that the script draws. */
        fuzz_check_choice(choices);
        for (uint64_t i = 0; i < 4; i++)
            fuzz_check_choice((tw_choices){.state = i << 32 | crc_of(pd_bytes_at(data, size))});
        return 0;
    }
    tw_layout layout = {.container = (pd_container)tw_below(&choices, 3), .attr_size = 144};
    layout.short_header = layout.container != PD_CONTAINER_DIRECTORY;
    tw_model *model = tw_generate(
        &noise, (tw_generator_options){.max_records = 6, .few_features = true, .perf_only = true});
    tw_image recording = tw_write(model->recording, &layout);
    archive_tree tree;
    generate_tree(&tree, &recording, &choices);
    if (check == 4 || check == 12)
        check_extended(&tree);
    else if (check % 8 == 7)
        check_changed(&tree);
    else if (check % 8 >= 5)
        check_cut(&tree);
    else
        check_whole(&tree, &recording);
    tree_free(&tree);
    tw_image_free(&recording);
    tw_model_free(model);
    return 0;
}
