#include "bundle/choose.h"

#include "base/message_list.h"
#include "base/table.h"
#include "common/byte_writer.h"
#include "common/cursor.h"
#include "common/paths.h"

enum { LONGEST_LISTED = 93 }; /* with two quotes, what pd_list_add keeps of an item */

bool pd_is_directory_data(const pd_member *member) {
    return pd_bytes_are(pd_base_name(member->name), "data");
}

pd_bytes pd_recording_name(const pd_member *member) {
    pd_bytes directory = pd_directory_name(member->name);
    return pd_is_directory_data(member) && directory.size ? directory : member->name;
}

struct choice {
    pd_context *cx;
    pd_bundle *bundle;
    pd_bytes entry;
    pd_bytes folder; /* only members beneath it count; may be empty */
    pd_buffer path;
};

typedef bool member_test(struct choice *choice, const pd_member *member);

static bool is_recording(struct choice *choice, const pd_member *member) {
    (void)choice;
    return member->content == PD_CONTENT_RECORDING;
}

static bool has_recording_at(struct choice *choice, pd_bytes path) {
    const pd_bundle *bundle = choice->bundle;
    uint32_t name = pd_interned(choice->cx, &bundle->names, path);
    return name != PD_NONE &&
           is_recording(choice, &PD_AT(&bundle->members, PD_AT(&bundle->of_name, name)));
}

static bool has_recording_named(struct choice *choice, pd_bytes name) {
    return has_recording_at(choice, name) ||
           has_recording_at(choice,
                            pd_plain_path(choice->cx, &choice->path, name, pd_string("data")));
}

/* perfcollect adds two recordings that it derives from perf.data, and leaves out the files that
 * they need. */
static bool is_derived(struct choice *choice, const pd_member *member) {
    pd_bytes name = pd_recording_name(member);
    if (pd_drop_suffix(&name, ".merged")) return has_recording_named(choice, name);
    return pd_bytes_are(pd_base_name(name), "perf-jit.data") &&
           has_recording_at(
               choice, pd_plain_path(choice->cx, &choice->path, name, pd_string("../perf.data")));
}

/* perf keeps the recording before the last as NAME.old. */
static bool is_main_recording(struct choice *choice, const pd_member *member) {
    pd_bytes name = pd_recording_name(member);
    return is_recording(choice, member) && !is_derived(choice, member) &&
           !(pd_drop_suffix(&name, ".old") && has_recording_named(choice, name));
}

/* It lacks the magic, but the reader can say why, and may still save something. */
static bool is_named_as_recording(struct choice *choice, const pd_member *member) {
    return choice->bundle->trailer.is_lone ||
           pd_bytes_are(pd_base_name(pd_recording_name(member)), "perf.data");
}

/* An empty or garbled file among the recordings must not drop out of a merge unnoticed. */
static bool is_to_be_merged(struct choice *choice, const pd_member *member) {
    if (is_recording(choice, member)) return !is_derived(choice, member);
    pd_bytes name = pd_base_name(pd_recording_name(member));
    return is_named_as_recording(choice, member) ||
           (member->content == PD_CONTENT_OTHER && !member->is_opened &&
            pd_ends_with(name, ".data") && !pd_starts_with(name, "._"));
}

static bool is_entry(struct choice *choice, const pd_member *member) {
    return pd_bytes_equal(member->name, choice->entry) ||
           pd_bytes_equal(pd_recording_name(member), choice->entry);
}

/* An inner archive may have given its name to a folder. */
static bool is_entry_and_no_archive(struct choice *choice, const pd_member *member) {
    return is_entry(choice, member) && !member->is_opened;
}

static bool ends_as_entry(struct choice *choice, const pd_member *member) {
    pd_bytes name = pd_recording_name(member), entry = choice->entry;
    if (!is_recording(choice, member) || name.size <= entry.size) return false;
    name.size -= entry.size;
    return pd_ends_with(name, "/") &&
           pd_bytes_equal(pd_bytes_at(name.data + name.size, entry.size), entry);
}

/* A name that holds a separator goes in quotes, as in CSV, so that a program can split the list. */
static void list_name(pd_message_list *list, const char *words, const pd_member *member) {
    pd_bytes name = pd_recording_name(member);
    char quoted[LONGEST_LISTED];
    pd_byte_writer w = pd_byte_writer_over(quoted, sizeof quoted - strlen(words));
    bool needs_quotes = false;
    for (pd_cursor c = pd_cursor_over(name, false); c.left && !w.failed;) {
        uint8_t byte = pd_u8(&c);
        needs_quotes |= byte == ',' || byte == ';' || byte == '"';
        pd_write_bytes(&w, byte == '"' ? pd_string("\"\"") : pd_bytes_at(&byte, 1));
    }
    const char *quote = needs_quotes ? "\"" : "";
    pd_list_add(list, "%s%s%.*s%s", words, quote, (int)w.used, quoted, quote);
}

static bool is_in_folder(const struct choice *choice, const pd_member *member) {
    pd_cursor name = pd_cursor_over(member->name, false);
    return !choice->folder.size ||
           (pd_bytes_equal(pd_take_bytes(&name, choice->folder.size), choice->folder) &&
            pd_accept(&name, "/"));
}

struct matches {
    pd_member *first, *last;
    size_t count;
    pd_message_list names;
};

/* Links to one recording count once. `all` may be NULL. */
static struct matches find_all(struct choice *choice, member_test *test, pd_member_list *all) {
    struct matches found = {0};
    pd_table starts = {0};
    for (size_t i = 0; i < choice->bundle->members.count; i++) {
        pd_member *member = &PD_AT(&choice->bundle->members, i);
        if (member->is_replaced || (member->is_link && !member->content) ||
            !is_in_folder(choice, member) || !test(choice, member))
            continue;
        size_t known = starts.count;
        if (member->bytes.size &&
            pd_table_number(choice->cx, &starts, 0, member->bytes.start) != known)
            continue;
        if (!found.count++) found.first = member;
        found.last = member;
        list_name(&found.names, "", member);
        if (all) PD_IGNORE(PD_APPEND(choice->cx, all, member));
    }
    pd_table_release(choice->cx, &starts);
    return found;
}

static struct matches find(struct choice *choice, member_test *test) {
    return find_all(choice, test, NULL);
}

static bool is_encrypted(struct choice *choice, const pd_member *member) {
    (void)choice;
    return member->state == PD_MEMBER_ENCRYPTED;
}

static bool is_part(struct choice *choice, const pd_member *member) {
    (void)choice;
    uint32_t number;
    return pd_is_numbered(pd_base_name(member->name), "data.", "", &number);
}

static bool is_any(struct choice *choice, const pd_member *member) {
    (void)choice, (void)member;
    return true;
}

static void report_encrypted(struct choice *choice) {
    struct matches encrypted = find(choice, is_encrypted);
    if (encrypted.count)
        pd_report(choice->cx, PD_CODE_ENCRYPTED_ARCHIVE, pd_at(0),
                  "the archive has encrypted members, which are not read: %s; ask for one without "
                  "a password",
                  pd_list_text(&encrypted.names));
}

static void report_none(struct choice *choice) {
    pd_context *cx = choice->cx;
    struct matches recordings = find(choice, is_recording);
    if (recordings.count) {
        pd_report(cx, PD_CODE_NO_SUCH_ENTRY, pd_at(0),
                  "the archive has no recording named %.*s; it has %s", PD_TEXT(choice->entry),
                  pd_list_text(&recordings.names));
        return;
    }
    report_encrypted(choice);
    pd_bundle_report_unopened(cx, choice->bundle, PD_CODE_UNSUPPORTED_ARCHIVE);
    struct matches parts = find(choice, is_part);
    if (parts.count)
        pd_report(cx, PD_CODE_NOT_PERF_DATA, pd_at(0),
                  "the %s file holds parts of a `perf record --threads` directory without its "
                  "file `data`; ask for the whole directory, and not only %s",
                  choice->bundle->trailer.format, pd_list_text(&parts.names));
    struct matches all = find(choice, is_any);
    pd_report(cx, PD_CODE_NOT_PERF_DATA, pd_at(0), "the %s file holds no recording%s%s%s%s",
              choice->bundle->trailer.format, all.count ? ", only " : "", pd_list_text(&all.names),
              PD_OPTION(". If these are symbols, pass the archive with ",
                        all.count ? cx->option_names.symbols : ""));
}

static void report_others(struct choice *choice, const pd_member *chosen) {
    pd_message_list others = {0};
    for (size_t i = 0; i < choice->bundle->members.count; i++) {
        const pd_member *member = &PD_AT(&choice->bundle->members, i);
        bool is_chosen = chosen->bytes.size && member->bytes.start == chosen->bytes.start;
        if (is_recording(choice, member) && !is_chosen)
            list_name(&others, member->is_replaced ? "an earlier " : "", member);
    }
    if (others.length)
        pd_report(choice->cx, PD_CODE_ENTRY_CHOSEN, pd_at(0), "read %.*s, and not %s%s%s",
                  PD_TEXT(pd_recording_name(chosen)), pd_list_text(&others),
                  PD_OPTION("; choose another with ", choice->cx->option_names.entry));
}

pd_member *pd_choose_recording(pd_context *cx, pd_bundle *bundle, pd_bytes entry) {
    struct choice choice = {.cx = cx, .bundle = bundle};
    choice.entry = pd_keep(cx, pd_plain_path(cx, &choice.path, pd_string(""), entry));
    struct matches found = {0};
    if (entry.size) found = find(&choice, is_entry_and_no_archive);
    if (entry.size && !found.count) found = find(&choice, ends_as_entry);
    choice.folder = choice.entry;
    if (!found.count) found = find(&choice, is_main_recording);
    if (!found.count) found = find(&choice, is_named_as_recording);
    choice.folder.size = 0;
    if (entry.size && !found.count) found = find(&choice, is_entry);

    if (!found.count)
        report_none(&choice);
    else if (found.count > 1)
        pd_report(cx, PD_CODE_SEVERAL_RECORDINGS, pd_at(0),
                  "the archive holds %zu recordings: %s%s%s", found.count,
                  pd_list_text(&found.names),
                  PD_OPTION("; choose one with ", cx->option_names.entry));
    else if (is_encrypted(&choice, found.first))
        report_encrypted(&choice);
    else if (found.first->state == PD_MEMBER_UNSUPPORTED)
        pd_bundle_report_unopened(cx, bundle, PD_CODE_UNSUPPORTED_ARCHIVE);
    else if (!entry.size)
        report_others(&choice, found.first);
    return cx->stopped ? NULL : found.first;
}

void pd_choose_all(pd_context *cx, pd_bundle *bundle, pd_member_list *chosen) {
    struct choice choice = {.cx = cx, .bundle = bundle};
    if (!find_all(&choice, is_to_be_merged, chosen).count) report_none(&choice);
    for (size_t i = 0; i < chosen->count; i++) PD_AT(chosen, i)->is_used = true;
    pd_message_list others = {0};
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *member = &PD_AT(&bundle->members, i);
        if (is_recording(&choice, member) && !member->is_used)
            list_name(&others, member->is_replaced ? "an earlier " : "", member);
    }
    if (others.length)
        pd_report(cx, PD_CODE_ENTRY_CHOSEN, pd_at(0),
                  "not added, being a link to another recording, derived from one, or overwritten "
                  "by one: %s",
                  pd_list_text(&others));
}

/* At the start of a word, so that "folder" and "golden" are not old. */
static bool has_word(const pd_member *member, const char *word) {
    uint8_t before = 0;
    for (pd_cursor c = pd_cursor_over(member->name, false); c.left; before = pd_u8(&c))
        if ((before < 'a' || before > 'z') && pd_starts_with(pd_rest(&c), word)) return true;
    return false;
}

/* Above 0 if the name says that it is the later one of two, and below 0 if the earlier. */
static int lateness(const pd_member *member) {
    return has_word(member, "after") + has_word(member, "new") - has_word(member, "before") -
           has_word(member, "old") - has_word(member, "baseline") -
           pd_ends_with(pd_recording_name(member), ".old");
}

bool pd_choose_pair(pd_context *cx, pd_bundle *bundle, bool takes_old, pd_member *pair[2]) {
    struct choice choice = {.cx = cx, .bundle = bundle};
    struct matches found = find(&choice, is_main_recording);
    if (found.count == 1 && takes_old) found = find(&choice, is_recording);
    if (found.count != 2) return false;
    bool is_reversed = lateness(found.first) > lateness(found.last);
    pair[is_reversed] = found.first;
    pair[!is_reversed] = found.last;
    pd_report(cx, PD_CODE_ENTRY_CHOSEN, pd_at(0), "comparing %.*s (before) with %.*s (after)",
              PD_TEXT(pd_recording_name(pair[0])), PD_TEXT(pd_recording_name(pair[1])));
    return true;
}
