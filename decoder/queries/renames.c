#include "queries/renames.h"

#include "base/message_list.h"
#include "common/cursor.h"
#include "common/digits.h"
#include "common/paths.h"
#include "common/words.h"
#include "queries/by_name.h"
#include "queries/group_by.h"
#include "queries/matching.h"

enum { LONGEST_THREAD_NAME = 15, LONGEST_PATH_END = 4, SHORTEST_HASH = 6 };

typedef void clue_source(pd_matching *modules, const pd_profile *profile);

static void offer_build_ids(pd_matching *modules, const pd_profile *profile) {
    for (size_t i = 0; i < profile->modules.count; i++) {
        const pd_module *module = &PD_AT(&profile->modules, i);
        pd_matching_offer(modules, module->short_name, pd_build_id_bytes(module));
    }
}

/* Such as "3", "1a", "v2", "rc1" or a hash. */
static bool is_version(pd_bytes word) {
    pd_cursor number = pd_cursor_over(word, false), hash = number;
    (void)(pd_accept(&number, "v") || pd_accept(&number, "rc"));
    while (hash.left && strchr("0123456789abcdef", pd_peek(&hash))) pd_skip(&hash, 1);
    return (pd_peek(&number) >= '0' && pd_peek(&number) <= '9') ||
           (word.size >= SHORTEST_HASH && !hash.left);
}

/* "libc-2.31.so" and "libc.so.6" both give "libcso", and "python3.11" gives "python3". The first
 * word stays whole, since libx264 is no version of libx265. */
static void offer_names_without_versions(pd_matching *modules, const pd_profile *profile) {
    pd_buffer stem = {0};
    for (size_t i = 0; i < profile->modules.count; i++) {
        pd_bytes name = PD_AT(&profile->modules, i).short_name;
        PD_CLEAR(&stem);
        for (pd_cursor c = pd_cursor_over(name, false); c.left;) {
            pd_bytes word = pd_take_word(&c, "-_.+~");
            if (!stem.count || !is_version(word))
                PD_IGNORE(pd_buffer_add(modules->cx, &stem, word));
        }
        pd_matching_offer(modules, name, pd_buffer_bytes(&stem));
    }
    PD_VECTOR_RELEASE(modules->cx, &stem);
}

/* That two programs both start in `main` does not make them one. */
static void offer_functions(pd_matching *modules, const pd_profile *profile) {
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const pd_location *location = &PD_AT(&profile->locations, i);
        pd_line_list lines = pd_lines_of(profile, i);
        const pd_function *function = pd_function_of(profile, PD_LAST(&lines));
        bool only_starts = !location->samples && (pd_bytes_are(function->name, "main") ||
                                                  pd_bytes_are(function->name, "_start"));
        if (function->named && !only_starts)
            pd_matching_offer(modules, PD_AT(&profile->modules, location->module).short_name,
                              function->name);
    }
}

static pd_bytes as_thread_name(pd_bytes program) {
    return pd_bytes_at(program.data, pd_clamp(program.size, LONGEST_THREAD_NAME));
}

/* A thread is called after its program, unless it chooses a name. */
static void rename_threads(const pd_matching *modules, pd_profile *before,
                           const pd_profile *after) {
    pd_context *cx = before->cx;
    pd_table later_names = {0};
    for (size_t i = 0; i < before->modules.count; i++) {
        pd_bytes name = PD_AT(&before->modules, i).short_name;
        uint32_t earlier = pd_interned(cx, &before->strings, as_thread_name(name));
        if (earlier == PD_NONE || pd_interned(cx, &after->strings, as_thread_name(name)) != PD_NONE)
            continue;
        pd_bytes later = as_thread_name(pd_matching_partner(modules, name));
        PD_IGNORE(pd_table_put(cx, &later_names, 0, earlier, pd_profile_string(before, later)));
    }
    for (size_t i = 0; i < before->threads.count; i++) {
        uint32_t *name = &PD_AT(&before->threads, i).name;
        uint32_t later = pd_table_get(&later_names, 0, *name);
        if (later != PD_NONE) *name = later;
    }
    pd_table_release(cx, &later_names);
}

static void rename_modules(const pd_matching *modules, pd_profile *before,
                           const pd_profile *after) {
    pd_context *cx = before->cx;
    pd_table later_modules = {0}; /* by the number of the name */
    for (uint32_t i = 0; i < after->modules.count; i++) {
        uint32_t name = pd_interned(cx, &modules->texts, PD_AT(&after->modules, i).short_name);
        if (!pd_table_put(cx, &later_modules, 0, name, i)) return;
    }
    pd_message_list pairs = {0};
    for (size_t i = 0; i < before->modules.count; i++) {
        pd_module *module = &PD_AT(&before->modules, i);
        pd_bytes name = pd_matching_partner(modules, module->short_name);
        if (pd_bytes_equal(name, module->short_name)) continue;
        if (!pd_is_jit(module))
            pd_list_add(&pairs, "%.*s with %.*s", PD_TEXT(module->short_name), PD_TEXT(name));
        uint32_t later = pd_table_get(&later_modules, 0, pd_interned(cx, &modules->texts, name));
        module->short_name = pd_keep(cx, name);
        module->label = pd_keep(cx, PD_AT(&after->modules, later).label);
    }
    for (uint32_t i = 0; i < before->functions.count; i++)
        if (i != PD_TRUNCATED && !PD_AT(&before->functions, i).named)
            PD_AT(&before->functions, i).name = pd_module_of_function(before, i)->label;
    pd_table_release(cx, &later_modules);
    if (pairs.length)
        pd_report(cx, PD_CODE_PAIRED_MODULES, pd_at(0),
                  "these modules were paired, and are shown under the later name: %s",
                  pd_list_text(&pairs));
}

/* Two runs of one program seldom have their stray samples in just the same libraries. */
static bool is_stray(double share, uint64_t samples) {
    return share < 1 || (share < 10 && samples < 10);
}

static void report_unpaired(const pd_matching *modules, pd_profile *profile, const char *side) {
    pd_groups groups = pd_heaviest_groups(&(pd_query){profile, .keys = {{PD_KEY_module}, 1}});
    uint64_t whole = pd_weigh(profile, pd_whole_weight(profile));
    pd_message_list unpaired = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const pd_module *module = &PD_AT(&profile->modules, PD_AT(&groups, i).value);
        double share = pd_share(pd_weigh(profile, PD_AT(&groups, i).total), whole);
        if (!is_stray(share, PD_AT(&groups, i).total.samples) && !pd_is_jit(module) &&
            pd_matching_is_free(modules, module->short_name))
            pd_list_add(&unpaired, "%.*s (%.0f%%)", PD_TEXT(module->short_name), share);
    }
    PD_VECTOR_RELEASE(profile->cx, &groups);
    if (unpaired.length)
        pd_report(profile->cx, PD_CODE_UNPAIRED_MODULES, pd_at(0),
                  "%s: these modules could not be paired with any in the other recording: %s", side,
                  pd_list_text(&unpaired));
}

static void pair_modules(pd_profile *const sides[PD_SIDES]) {
    static clue_source *const rounds[] = {offer_build_ids, offer_names_without_versions,
                                          offer_functions};
    pd_matching modules = {.cx = sides[PD_BEFORE]->cx};
    for (size_t side = 0; side < PD_SIDES; side++)
        for (size_t i = 0; i < sides[side]->modules.count; i++)
            pd_matching_add(&modules, side, PD_AT(&sides[side]->modules, i).short_name);
    for (size_t round = 0; round < PD_COUNT_OF(rounds); round++) {
        for (size_t side = 0; side < PD_SIDES; side++) rounds[round](&modules, sides[side]);
        pd_matching_end_round(&modules);
    }
    rename_threads(&modules, sides[PD_BEFORE], sides[PD_AFTER]);
    rename_modules(&modules, sides[PD_BEFORE], sides[PD_AFTER]);
    report_unpaired(&modules, sides[PD_BEFORE], "before");
    report_unpaired(&modules, sides[PD_AFTER], "after");
}

static pd_bytes end_of_path(pd_bytes path, size_t components) {
    pd_bytes start = path;
    while (components--) start = pd_directory_name(start);
    pd_cursor end = pd_after(pd_cursor_over(path, false), start.size);
    (void)pd_accept(&end, "/");
    return pd_rest(&end);
}

/* Two builds may have been made in different folders, so files are paired by the ends of their
 * paths, the longest first. */
static void pair_source_files(pd_profile *const sides[PD_SIDES]) {
    pd_matching files = {.cx = sides[PD_BEFORE]->cx};
    for (size_t side = 0; side < PD_SIDES; side++)
        for (size_t i = 0; i < sides[side]->source_files.strings.count; i++)
            pd_matching_add(&files, side, PD_AT(&sides[side]->source_files.strings, i));
    for (size_t components = LONGEST_PATH_END; components; components--) {
        for (size_t i = 0; i < files.texts.strings.count; i++) {
            pd_bytes path = PD_AT(&files.texts.strings, i);
            pd_matching_offer(&files, path, end_of_path(path, components));
        }
        pd_matching_end_round(&files);
    }
    /* No later path is among the earlier ones, so each file keeps its number. */
    pd_interner *earlier = &sides[PD_BEFORE]->source_files, renamed = {0};
    for (size_t i = 0; i < earlier->strings.count; i++)
        if (pd_intern(files.cx, &renamed,
                      pd_matching_partner(&files, PD_AT(&earlier->strings, i))) == PD_NONE)
            return;
    *earlier = renamed;
}

void pd_follow_renames(pd_profile *const sides[PD_SIDES]) {
    pair_modules(sides);
    pair_source_files(sides);
}
