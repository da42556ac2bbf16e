#include "writers/summary/contents.h"

#include "bundle/choose.h"
#include "writers/format/text.h"

enum { USED_ROWS = 10, UNUSED_ROWS = 5, JSON_ROWS = PD_OR_TINY(1000, 8) };

static const char *kind_of(const pd_member *member) {
    static const char *const kinds[] = {"other", "recording", "elf",     "elf",
                                        "zip",   "jitdump",   "jit-map", "kallsyms"};
    if (member->is_opened) return "archive";
    if (member->content) return kinds[member->content];
    if (member->is_used) return kinds[PD_CONTENT_RECORDING]; /* a part of it */
    return member->is_link ? "link" : kinds[PD_CONTENT_OTHER];
}

static void put_members(pd_out *out, const pd_bundle *bundle, bool used, size_t most) {
    size_t count = 0;
    for (size_t i = 0; i < bundle->members.count; i++) {
        const pd_member *member = &PD_AT(&bundle->members, i);
        if (member->is_used != used || ++count > most) continue;
        pd_out_format(out, "%8s  %-10s", used ? "used" : "unused", kind_of(member));
        pd_out_shortened(out, member->name);
        if (member->state) pd_out_format(out, "  (%s)", pd_member_state_name(member->state));
        if (member->is_replaced) pd_out_string(out, "  (a later member has this name)");
        pd_out_char(out, '\n');
    }
    if (count > most)
        pd_out_format(out, "%10sand %s more\n", "", pd_group_digits(count - most).text);
}

void pd_contents_text(pd_out *out, const pd_job_input *input) {
    const pd_bundle *bundle = &input->bundle;
    if (!input->is_bundle) return;
    pd_out_string(out, "\nBundle    ");
    pd_out_text(out, pd_string(bundle->trailer.format));
    pd_out_format(out, ", %s member%s\n", pd_group_digits(bundle->members.count).text,
                  bundle->members.count == 1 ? "" : "s");
    put_members(out, bundle, true, USED_ROWS);
    put_members(out, bundle, false, UNUSED_ROWS);
}

static void put_member(pd_json *json, const pd_member *member) {
    pd_json_object(json, NULL);
    pd_json_text(json, "name", member->name);
    pd_json_string(json, "kind", kind_of(member));
    pd_json_unsigned(json, "size", member->bytes.size);
    pd_json_string(json, "state",
                   member->is_replaced ? "replaced" : pd_member_state_name(member->state));
    pd_json_bool(json, "used", member->is_used);
    pd_json_end(json);
}

void pd_contents_json(pd_json *json, const pd_job_input *input) {
    const pd_bundle *bundle = &input->bundle;
    if (!input->is_bundle) return;
    pd_json_object(json, "bundle");
    pd_json_string(json, "format", bundle->trailer.format);
    if (input->chosen) pd_json_text(json, "entry", pd_recording_name(input->chosen));
    pd_json_unsigned(json, "member_count", bundle->members.count);
    pd_json_array(json, "members");
    for (size_t i = 0, unused = 0; i < bundle->members.count; i++)
        if (PD_AT(&bundle->members, i).is_used || unused++ < JSON_ROWS)
            put_member(json, &PD_AT(&bundle->members, i));
    pd_json_end(json);
    pd_json_end(json);
}
