#include "bundle/index.h"

#include <inttypes.h>

#include "base/expansion.h"
#include "base/message_list.h"
#include "bundle/nesting.h"
#include "common/cursor.h"
#include "common/paths.h"
#include "common/words.h"

enum { MOST_LINK_HOPS = 8 };

const char *pd_member_state_name(pd_member_state state) {
    static const char *const names[] = {[PD_MEMBER_WHOLE] = "whole",
                                        [PD_MEMBER_CUT] = "cut",
                                        [PD_MEMBER_CORRUPT] = "corrupt",
                                        [PD_MEMBER_ENCRYPTED] = "encrypted",
                                        [PD_MEMBER_UNSUPPORTED] = "unsupported"};
    return names[state];
}

pd_bytes pd_plain_path(pd_context *cx, pd_buffer *buffer, pd_bytes directory, pd_bytes path) {
    PD_CLEAR(buffer);
    if (!pd_starts_with(path, "/")) PD_IGNORE(pd_buffer_add(cx, buffer, directory));
    for (pd_cursor c = pd_cursor_over(path, false); c.left;) {
        pd_bytes component = pd_take_word(&c, "/\\");
        if (pd_bytes_are(component, "..")) {
            PD_TRUNCATE(buffer, pd_directory_name(pd_buffer_bytes(buffer)).size);
        } else if (component.size && !pd_bytes_are(component, ".")) {
            if (buffer->count) PD_IGNORE(pd_buffer_add(cx, buffer, pd_string("/")));
            PD_IGNORE(pd_buffer_add(cx, buffer, component));
        }
    }
    return pd_buffer_bytes(buffer);
}

static void take_text(pd_cursor *c, char *text, size_t size) {
    pd_load(c, (uint8_t *)text, size);
    text[size - 1] = 0;
}

static bool parse_trailer(pd_bytes bytes, pd_index_trailer *trailer) {
    pd_cursor c = pd_cursor_over(bytes, false);
    trailer->index_size = pd_u64(&c);
    trailer->offset = pd_u64(&c);
    uint8_t ending = pd_u8(&c);
    trailer->ending =
        ending < PD_BUNDLE_ENDING_COUNT ? (pd_bundle_ending)ending : PD_BUNDLE_MEMORY_LIMIT;
    trailer->is_lone = pd_u8(&c);
    take_text(&c, trailer->format, sizeof trailer->format);
    take_text(&c, trailer->message, sizeof trailer->message);
    trailer->has_ledger = pd_accept(&c, PD_INDEX_MAGIC_WITH_LEDGER);
    return (trailer->has_ledger || pd_accept(&c, PD_INDEX_MAGIC)) &&
           trailer->index_size <= PD_MAX_INDEX;
}

static bool read_ledger(const pd_symbol_file *file, uint64_t offset, pd_ledger *ledger) {
    pd_bytes bytes = pd_symbol_file_read(file, offset, PD_LEDGER_SIZE);
    pd_cursor c = pd_cursor_over(bytes, false);
    ledger->arrived = pd_u64(&c);
    ledger->expanded = pd_u64(&c);
    ledger->stack_dumps = pd_u64(&c);
    pd_release_bytes(file->provider->cx, bytes);
    return !c.failed;
}

static pd_index_entry take_entry(pd_cursor *c) {
    uint8_t type = pd_u8(c), state = pd_u8(c);
    if (type >= PD_ENTRY_TYPE_COUNT || state >= PD_MEMBER_STATE_COUNT) pd_fail(c);
    pd_index_entry entry = {.type = (pd_entry_type)type, .state = (pd_member_state)state};
    entry.offset = pd_u64(c);
    entry.size = pd_u64(c);
    pd_load(c, entry.head, sizeof entry.head);
    entry.name = pd_take_string(c);
    entry.target = pd_take_string(c);
    return entry;
}

/* For a file that the user picked out, whatever its name. Lines of kallsyms start with an address
 * at full width and a letter, and those of a JIT map with two numbers. */
static pd_content content_of_text(pd_bytes start) {
    pd_cursor line = pd_cursor_over(start, false);
    (void)pd_accept(&line, "\xef\xbb\xbf");
    size_t width = pd_take_until(&line, ' ').size;
    pd_bytes second = pd_take_until(&line, ' ');
    pd_cursor size = pd_cursor_over(second, false);
    if ((width == 8 || width == 16) && second.size == 1 && pd_peek(&size) > '9')
        return PD_CONTENT_KALLSYMS;
    (void)pd_accept(&size, "0x");
    (void)pd_take_number(&size, 16);
    return !size.failed && !size.left ? PD_CONTENT_JIT_MAP : PD_CONTENT_OTHER;
}

static pd_content content_of(const pd_bundle *bundle, pd_bytes name, const pd_index_entry *entry) {
    /* macOS adds such a file for the attributes of each real one. */
    if (pd_starts_with(pd_base_name(name), "._")) return PD_CONTENT_OTHER;
    pd_bytes head = pd_bytes_at(entry->head, sizeof entry->head);
    pd_content content = pd_content_of(name, head);
    return content || !bundle->trailer.is_lone ? content : content_of_text(head);
}

static bool add_member(pd_context *cx, pd_bundle *bundle, pd_bytes name,
                       const pd_index_entry *entry) {
    size_t known = bundle->names.strings.count;
    uint32_t number = pd_intern(cx, &bundle->names, name);
    if (number == PD_NONE || !PD_EXTEND(cx, &bundle->of_name, (size_t)number + 1)) return false;
    if (number < known) PD_AT(&bundle->members, PD_AT(&bundle->of_name, number)).is_replaced = true;
    PD_AT(&bundle->of_name, number) = (uint32_t)bundle->members.count;

    pd_member member = {.name = PD_AT(&bundle->names.strings, number),
                        .state = entry->state,
                        .is_link = entry->type == PD_SYMBOLIC_LINK || entry->type == PD_HARD_LINK,
                        .is_closed = entry->type == PD_CLOSED_ARCHIVE,
                        .is_opened = entry->type == PD_OPENED_ARCHIVE,
                        .is_used = entry->type == PD_OPENED_ARCHIVE};
    if (entry->type == PD_LISTED_FILE) member.listed_as = pd_keep(cx, entry->name);
    if (!member.is_link) {
        member.bytes = (pd_range){entry->offset, entry->size};
        member.content = content_of(bundle, member.name, entry);
    }
    return PD_APPEND(cx, &bundle->members, member);
}

/* The next entry that is a member, in an index that has been checked. False at its end. */
static bool take_member(pd_cursor *index, pd_nesting *nesting, pd_index_entry *entry) {
    while (index->left) {
        *entry = take_entry(index);
        if (!pd_is_nesting_mark(entry)) return true;
        pd_nesting_follow(nesting, entry);
    }
    return false;
}

/* For each member, the one that it links to: itself if it is no link, or leads out of the bundle.
 */
static pd_index_list find_targets(pd_context *cx, const pd_bundle *bundle, pd_cursor index,
                                  pd_nesting *nesting, pd_buffer *path) {
    pd_index_list targets = {0};
    pd_index_entry entry;
    for (uint32_t i = 0; take_member(&index, nesting, &entry); i++) {
        const pd_member *member = &PD_AT(&bundle->members, i);
        pd_bytes from = pd_directory_name(member->name);
        if (entry.type == PD_HARD_LINK) {
            from.size = 0;
            entry.target = pd_nested_name(nesting, entry.target);
        }
        uint32_t name = member->is_link ? pd_interned(cx, &bundle->names,
                                                      pd_plain_path(cx, path, from, entry.target))
                                        : PD_NONE;
        if (!PD_APPEND(cx, &targets, name == PD_NONE ? i : PD_AT(&bundle->of_name, name))) break;
    }
    return targets;
}

static void resolve_links(pd_bundle *bundle, const pd_index_list *targets) {
    for (size_t i = 0; i < targets->count; i++) {
        size_t end = i;
        for (int hops = 0; hops < MOST_LINK_HOPS; hops++) end = PD_AT(targets, end);
        pd_member *link = &PD_AT(&bundle->members, i), target = PD_AT(&bundle->members, end);
        if (target.is_link) continue;
        link->bytes = target.bytes;
        link->content = target.content;
        link->state = target.state;
    }
}

static bool check_entries(const pd_bundle *bundle, pd_cursor index, pd_nesting *nesting) {
    for (size_t members = 0; index.left;) {
        pd_index_entry entry = take_entry(&index);
        members += !pd_is_nesting_mark(&entry);
        bool is_recording = content_of(bundle, entry.name, &entry) == PD_CONTENT_RECORDING;
        if (index.failed || members > PD_MAX_MEMBERS ||
            !pd_nesting_note(nesting, &entry, is_recording))
            return false;
    }
    return true;
}

static bool parse_index(pd_context *cx, pd_bundle *bundle, pd_cursor index, pd_nesting *nesting,
                        pd_buffer *path) {
    if (!check_entries(bundle, index, nesting)) return false;
    pd_nesting_rewind(nesting);
    pd_index_entry entry;
    for (pd_cursor c = index; take_member(&c, nesting, &entry);) {
        pd_bytes name = pd_plain_path(cx, path, pd_string(""), pd_nested_name(nesting, entry.name));
        if (!add_member(cx, bundle, name, &entry)) return false;
    }
    pd_nesting_rewind(nesting);
    pd_index_list targets = find_targets(cx, bundle, index, nesting, path);
    if (!cx->stopped) resolve_links(bundle, &targets);
    PD_VECTOR_RELEASE(cx, &targets);
    return !cx->stopped;
}

bool pd_bundle_read_index(const pd_symbol_file *file, pd_bundle *bundle) {
    return pd_bundle_read_index_for(file, false, bundle);
}

bool pd_bundle_read_index_for(const pd_symbol_file *file, bool every_recording, pd_bundle *bundle) {
    pd_context *cx = file->provider->cx;
    *bundle = (pd_bundle){0};
    uint64_t end = file->info.size - PD_TRAILER_SIZE;
    pd_bytes trailer = pd_symbol_file_read(file, end, PD_TRAILER_SIZE);
    bool parsed = parse_trailer(trailer, &bundle->trailer);
    pd_release_bytes(cx, trailer);
    if (!parsed) return false;
    if (bundle->trailer.has_ledger) {
        end -= PD_LEDGER_SIZE;
        if (!read_ledger(file, end, &bundle->trailer.ledger)) return false;
    } else {
        bundle->trailer.ledger.arrived = file->info.size;
    }

    uint64_t size = bundle->trailer.index_size;
    pd_bytes index = pd_symbol_file_read(file, end - size, size);
    pd_buffer path = {0};
    pd_nesting nesting = {.cx = cx, .counts_loose = every_recording};
    parsed = index.size == size &&
             parse_index(cx, bundle, pd_cursor_over(index, false), &nesting, &path);
    pd_nesting_release(&nesting);
    PD_VECTOR_RELEASE(cx, &path);
    pd_release_bytes(cx, index);
    return parsed;
}

static void report_ending(pd_context *cx, const pd_bundle *bundle, bool is_input) {
    const pd_index_trailer *trailer = &bundle->trailer;
    const pd_option_names *names = &cx->option_names;
    pd_code code = PD_CODE_MEMBER_LIMIT;
    const char *option = "";
    switch (trailer->ending) {
    case PD_BUNDLE_WHOLE: return;
    case PD_BUNDLE_DAMAGED: code = PD_CODE_DAMAGED_ARCHIVE; break;
    case PD_BUNDLE_EXPANSION_LIMIT:
        code = PD_CODE_EXPANSION_LIMIT, option = names->max_expansion;
        break;
    case PD_BUNDLE_SPOOL_LIMIT: code = PD_CODE_SPOOL_LIMIT, option = names->max_spool; break;
    case PD_BUNDLE_MEMORY_LIMIT: code = PD_CODE_MEMORY_LIMIT, option = names->max_memory; break;
    default: break;
    }
    /* The recording is sound whatever became of the symbols, which only add names. */
    if (!is_input) code = PD_CODE_INCOMPLETE_SYMBOLS;
    pd_report(cx, code, pd_at(is_input ? trailer->offset : 0), "the %s%s %s%s%s", trailer->format,
              is_input ? " file" : " that holds symbols", trailer->message,
              PD_OPTION("; raise the limit with ", option));
}

void pd_bundle_report_unopened(pd_context *cx, const pd_bundle *bundle, pd_code code) {
    pd_message_list unsupported = {0}, closed = {0};
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *member = &PD_AT(&bundle->members, i);
        if (member->state == PD_MEMBER_UNSUPPORTED)
            pd_list_add(&unsupported, "%.*s", PD_TEXT(member->name));
        if (member->is_closed) pd_list_add(&closed, "%.*s", PD_TEXT(member->name));
    }
    if (unsupported.length)
        pd_report(cx, code, pd_at(0),
                  "a zip uses a compression method that is not supported, such as Deflate64; "
                  "unpack it with unzip or 7z first, to read %s",
                  pd_list_text(&unsupported));
    if (closed.length)
        pd_report(cx, code, pd_at(0),
                  "archives are opened only %d deep; unpack the outer ones first, to read %s",
                  PD_MAX_NESTING, pd_list_text(&closed));
}

void pd_bundle_report_ending(pd_context *cx, const pd_bundle *bundle, bool is_input) {
    report_ending(cx, bundle, is_input);
    if (is_input) {
        PD_IGNORE(pd_charge_unpacked_input(cx, bundle->trailer.ledger));
        return;
    }
    pd_charge_unpacked_symbols(cx, bundle->trailer.ledger);
    pd_bundle_report_unopened(cx, bundle, PD_CODE_INCOMPLETE_SYMBOLS);
}
