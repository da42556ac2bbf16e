#include "records/bodies.h"

#include "container/attr.h"
#include "container/feature_layouts.h"
#include "container/header.h"
#include "container/identify.h"
#include "records/sample.h"

#define KEEP(member) PD_KEEP(pd_record, as.member)

static pd_record *record_of(const pd_walk *walk) {
    return walk->target;
}

void pd_walk_attr(pd_walk *walk) {
    uint32_t size = pd_attr_own_size(walk->c);
    if (size < PD_SMALLEST_ATTR) pd_fail(&walk->c);
    pd_cursor stored = pd_take(&walk->c, size);
    if (!walk->visitor) return;
    pd_attr attr = pd_parse_attr(stored);
    pd_emit_attr(walk->visitor, &attr);
}

void pd_walk_auxtrace_error(pd_walk *walk) {
    uint32_t format = pd_u32(&walk->c);
    pd_emit_unsigned(walk->visitor, "format", format);
    pd_emit_hex(walk->visitor, "ip", pd_u64(&walk->c));
    if (format >= 1) pd_emit_unsigned(walk->visitor, "time", pd_u64(&walk->c));
    if (format >= 2)
        pd_walk_fields(walk, PD_FIELDS(PD_FIELD(STRING, TEXT, 64, "message"), PD_S32("machine_pid"),
                                       PD_S32("vcpu")));
    else
        pd_walk_fields(walk, PD_FIELDS(PD_NAME("message")));
}

void pd_walk_build_id(pd_walk *walk) {
    pd_file_id id = pd_take_file_id(&walk->c, walk->misc, true);
    pd_emit_file_id(walk->visitor, &id);
    if (record_of(walk)) record_of(walk)->as.file_id = id;
}

static void walk_cpu_list(pd_walk *walk) {
    pd_cursor cpus = pd_take_array(&walk->c, pd_u16(&walk->c), 2);
    pd_emit_array(walk->visitor, "cpus");
    while (walk->visitor && cpus.left) {
        uint16_t cpu = pd_u16(&cpus);
        pd_emit_signed(walk->visitor, NULL, cpu == UINT16_MAX ? -1 : cpu);
    }
    pd_emit_end(walk->visitor);
}

static void walk_cpu_mask(pd_walk *walk) {
    uint16_t count = pd_u16(&walk->c), width = pd_u16(&walk->c);
    if (width != 4 && width != 8) pd_fail(&walk->c);
    if (width == 8) pd_skip(&walk->c, 4);
    pd_cursor words = pd_take_array(&walk->c, count, width);
    pd_emit_array(walk->visitor, "cpus");
    for (uint64_t first = 0; walk->visitor && words.left; first += width * 8u)
        for (uint64_t word = pd_uint(&words, width), cpu = first; word; word >>= 1, cpu++)
            if (word & 1) pd_emit_unsigned(walk->visitor, NULL, cpu);
    pd_emit_end(walk->visitor);
}

static void walk_cpu_range(pd_walk *walk) {
    pd_emit_bool(walk->visitor, "any_cpu", pd_u8(&walk->c));
    pd_skip(&walk->c, 1);
    uint16_t first = pd_u16(&walk->c), last = pd_u16(&walk->c);
    if (first > last) pd_fail(&walk->c);
    pd_emit_unsigned(walk->visitor, "first_cpu", first);
    pd_emit_unsigned(walk->visitor, "last_cpu", last);
}

void pd_walk_cpu_map(pd_walk *walk) {
    static void (*const forms[])(pd_walk *) = {walk_cpu_list, walk_cpu_mask, walk_cpu_range};
    uint16_t form = pd_u16(&walk->c);
    if (form < PD_COUNT_OF(forms))
        forms[form](walk);
    else
        pd_emit_unsigned(walk->visitor, "unknown_form", form);
}

void pd_walk_deferred_callchain(pd_walk *walk) {
    pd_words callchain = pd_take_words(&walk->c, pd_u64(&walk->c));
    pd_emit_words(walk->visitor, PD_VALUE_HEX, "callchain", callchain);
    if (record_of(walk)) record_of(walk)->as.deferred.callchain = callchain;
}

static const pd_field *const update_fields[] = {
    [PD_UPDATE_UNIT] = PD_FIELDS(PD_NAME("unit")),
    [PD_UPDATE_SCALE] = PD_FIELDS(PD_FIELD(NUMBER, REAL, 8, "scale")),
    [PD_UPDATE_NAME] = PD_FIELDS(PD_NAME("name")),
    [PD_UPDATE_CPUS] = PD_FIELDS(PD_CUSTOM(pd_walk_cpu_map)),
};

void pd_walk_event_update(pd_walk *walk) {
    uint64_t kind = pd_u64(&walk->c);
    pd_emit_unsigned(walk->visitor, "kind", kind);
    pd_emit_unsigned(walk->visitor, "id", pd_u64(&walk->c));
    if (kind < PD_COUNT_OF(update_fields)) pd_walk_fields(walk, update_fields[kind]);
}

static const pd_field *const inode_fields = PD_FIELDS(
    PD_U32("major", KEEP(mmap.major)), PD_U32("minor", KEEP(mmap.minor)),
    PD_U64("inode", KEEP(mmap.inode)), PD_U64("inode_generation", KEEP(mmap.inode_generation)));

void pd_walk_file_identity(pd_walk *walk) {
    if (!(walk->misc & PD_MISC_MMAP_BUILD_ID)) {
        pd_walk_fields(walk, inode_fields);
        return;
    }
    pd_build_id id = {.size = pd_u8(&walk->c)};
    pd_skip(&walk->c, 3);
    pd_load(&walk->c, id.bytes, sizeof id.bytes);
    if (id.size > sizeof id.bytes) pd_fail(&walk->c);
    if (walk->c.failed) return;
    pd_emit_bytes(walk->visitor, PD_VALUE_BYTES, "build_id", pd_bytes_at(id.bytes, id.size));
    if (record_of(walk)) record_of(walk)->as.mmap.build_id = id;
}

static const pd_field *const protection_fields =
    PD_FIELDS(PD_U32("prot", KEEP(mmap.prot)), PD_U32("flags", KEEP(mmap.flags)));

static const pd_field *const lowest_address_field =
    PD_FIELDS(PD_HEX("lowest_address", KEEP(dso.lowest_address)));

/* simpleperf's first DSO records have the name here. No segment starts at such an odd address. */
void pd_walk_lowest_address(pd_walk *walk) {
    pd_cursor c = walk->c;
    if (!pd_accept(&c, "/") && !pd_accept(&c, "[")) pd_walk_fields(walk, lowest_address_field);
}

/* The first kernels with MMAP2, and RHEL 7's, have the name here. hiperf can have "r-xp". */
void pd_walk_protection(pd_walk *walk) {
    pd_cursor c = pd_slice(walk->c, 0, 4);
    bool is_name =
        pd_is_text(c) && (pd_accept(&c, "/") || pd_accept(&c, "[") || pd_accept(&c, "anon"));
    if (!is_name) pd_walk_fields(walk, protection_fields);
}

void pd_walk_id_index(pd_walk *walk) {
    uint64_t count = pd_u64(&walk->c);
    pd_walk_items(walk, "ids", count,
                  PD_FIELDS(PD_U64("id"), PD_U64("index"), PD_S64("cpu"), PD_S64("tid")));
    if (count && count <= walk->c.left / 16)
        pd_walk_items(walk, "guests", count, PD_FIELDS(PD_S64("machine_pid"), PD_S64("vcpu")));
}

void pd_walk_poked_bytes(pd_walk *walk) {
    uint16_t old_size = pd_u16(&walk->c), new_size = pd_u16(&walk->c);
    pd_emit_bytes(walk->visitor, PD_VALUE_BYTES, "old_bytes", pd_take_bytes(&walk->c, old_size));
    pd_emit_bytes(walk->visitor, PD_VALUE_BYTES, "new_bytes", pd_take_bytes(&walk->c, new_size));
}

void pd_walk_read_values(pd_walk *walk) {
    pd_read_values values = pd_take_read_values(&walk->c, walk->read_format);
    pd_emit_read_values(walk->visitor, &values);
}

/* The walk covers a payload that follows the record too. The 16-byte form of the record has four
 * bytes of padding before it. */
void pd_walk_tracing_payload(pd_walk *walk) {
    uint32_t size = pd_u32(&walk->c);
    if (walk->c.left == (uint64_t)size + 4 && !pd_starts_with(pd_rest(&walk->c), "\027\010D"))
        pd_skip(&walk->c, 4);
    pd_bytes data = pd_take_bytes(&walk->c, size);
    /* simpleperf pads to 64 bytes. */
    if (walk->c.left < 64) pd_skip(&walk->c, walk->c.left);
    if (record_of(walk)) record_of(walk)->as.tracing_data = data;
}

void pd_walk_unwound_stack(pd_walk *walk) {
    uint64_t count = pd_u64(&walk->c);
    pd_emit_words(walk->visitor, PD_VALUE_HEX, "ips", pd_take_words(&walk->c, count));
    pd_emit_words(walk->visitor, PD_VALUE_HEX, "sps", pd_take_words(&walk->c, count));
}
