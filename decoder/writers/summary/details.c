#include "writers/summary/details.h"

#include <inttypes.h>

#include "common/cursor.h"

/* The names of bits from the lowest up, separated by spaces. */
static const char sample_bits[] =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_bits[] =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP "
    "CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
/* The two bits of precise_ip are shown as a number. */
static const char flag_bits[] =
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap "
    "comm "
    "freq inherit_stat enable_on_exec task watermark - - mmap_data sample_id_all exclude_host "
    "exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid "
    "context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup text_poke "
    "build_id "
    "inherit_thread remove_on_exec sigtrap defer_callchain defer_output";

enum { PRECISE_SHIFT = 15, PRECISE_MASK = 3 };

typedef struct attr_member {
    const char *name;
    uint64_t value;
    bool is_hex;
    const char *bits; /* NULL for a number */
} attr_member;

typedef void member_writer(void *context, const attr_member *member);

static void visit_attr(const pd_attr *attr, member_writer *write, void *context) {
    const attr_member members[] = {
        {"type", attr->type, false, NULL},
        {"size", attr->size, false, NULL},
        {"config", attr->config, true, NULL},
        {"config1", attr->config1, true, NULL},
        {"config2", attr->config2, true, NULL},
        {"config3", attr->config3, true, NULL},
        {attr->flags & PD_ATTR_FREQ ? "sample_freq" : "sample_period", attr->sample_period, false,
         NULL},
        {"sample_type", attr->sample_type, true, sample_bits},
        {"read_format", attr->read_format, true, read_bits},
        {"flags", attr->flags & ~((uint64_t)PRECISE_MASK << PRECISE_SHIFT), true, flag_bits},
        {"precise_ip", attr->flags >> PRECISE_SHIFT & PRECISE_MASK, false, NULL},
        {"wakeup_events", attr->wakeup_events, false, NULL},
        {"bp_type", attr->bp_type, false, NULL},
        {"branch_sample_type", attr->branch_sample_type, true, branch_bits},
        {"sample_regs_user", attr->sample_regs_user, true, NULL},
        {"sample_stack_user", attr->sample_stack_user, false, NULL},
        {"clockid", (uint32_t)attr->clockid, false, NULL},
        {"sample_regs_intr", attr->sample_regs_intr, true, NULL},
        {"aux_watermark", attr->aux_watermark, false, NULL},
        {"sample_max_stack", attr->sample_max_stack, false, NULL},
        {"aux_sample_size", attr->aux_sample_size, false, NULL}};
    for (size_t i = 0; i < PD_COUNT_OF(members); i++)
        if (members[i].value || i == 0) write(context, &members[i]);
}

/* Takes the lowest bit that has a name, and gives that. Empty once none has. */
static pd_bytes take_bit(uint64_t *bits, const char *names) {
    pd_cursor c = pd_cursor_over(pd_string(names), false);
    for (uint64_t bit = 1; c.left; bit <<= 1) {
        pd_bytes name = pd_take_until(&c, ' ');
        if (!(*bits & bit)) continue;
        *bits &= ~bit;
        return name;
    }
    return pd_string("");
}

static void put_text_member(void *context, const attr_member *member) {
    pd_out *out = context;
    uint64_t rest = member->value;
    pd_out_format(out, "  %-19s", member->name);
    for (pd_bytes name; member->bits && (name = take_bit(&rest, member->bits)).size;)
        pd_out_format(out, " %.*s", PD_TEXT(name));
    if (rest || !member->bits)
        pd_out_format(out, member->is_hex ? " 0x%" PRIx64 : " %" PRIu64, rest);
    pd_out_char(out, '\n');
}

static void put_json_member(void *context, const attr_member *member) {
    pd_json *json = context;
    if (!member->bits) {
        (member->is_hex ? pd_json_hex : pd_json_unsigned)(json, member->name, member->value);
        return;
    }
    uint64_t rest = member->value;
    pd_json_array(json, member->name);
    for (pd_bytes name; (name = take_bit(&rest, member->bits)).size;)
        pd_json_text(json, NULL, name);
    if (rest) pd_json_hex(json, NULL, rest);
    pd_json_end(json);
}

typedef void id_writer(void *context, pd_bytes path, pd_bytes id);

/* With --buildid-mmap they are in the maps, and perf writes no list. */
static void visit_build_ids(const pd_recording *recording, const pd_images *images,
                            id_writer *write, void *context) {
    for (size_t i = 0; i < recording->file_id_count; i++) {
        const pd_file_id *file = &recording->file_ids[i];
        write(context, file->filename, pd_bytes_at(file->build_id.bytes, file->build_id.size));
    }
    for (size_t i = 0; i < images->all.count && !recording->file_id_count; i++) {
        const pd_image *image = &PD_AT(&images->all, i);
        if (image->build_id.size)
            write(context, image->path, pd_bytes_at(image->build_id.bytes, image->build_id.size));
    }
}

struct id_list {
    pd_out *out;
    size_t count;
};

static void put_id_line(void *out, pd_bytes path, pd_bytes id) {
    pd_out_hex_bytes(out, id);
    pd_out_char(out, ' ');
    pd_out_text(out, path);
    pd_out_char(out, '\n');
}

void pd_build_ids_text(pd_out *out, const pd_recording *recording, const pd_images *images) {
    visit_build_ids(recording, images, put_id_line, out);
}

static void put_text_id(void *context, pd_bytes path, pd_bytes id) {
    struct id_list *list = context;
    pd_out_string(list->out, list->count++ ? "  " : "\nBuild ids\n  ");
    put_id_line(list->out, path, id);
}

static void put_json_id(void *context, pd_bytes path, pd_bytes id) {
    pd_json_object(context, NULL);
    pd_json_text(context, "module", path);
    pd_json_hex_bytes(context, "build_id", id);
    pd_json_end(context);
}

void pd_details_text(pd_out *out, const pd_recording *recording, const pd_images *images) {
    for (size_t i = 0; i < recording->event_count; i++) {
        pd_out_string(out, "\nEvent ");
        pd_out_text(out, recording->events[i]->name);
        pd_out_char(out, '\n');
        visit_attr(&recording->events[i]->attr, put_text_member, out);
    }
    visit_build_ids(recording, images, put_text_id, &(struct id_list){out, 0});
}

void pd_details_json(pd_json *json, const pd_recording *recording, const pd_images *images) {
    pd_json_array(json, "attrs");
    for (size_t i = 0; i < recording->event_count; i++) {
        pd_json_object(json, NULL);
        pd_json_text(json, "event", recording->events[i]->name);
        visit_attr(&recording->events[i]->attr, put_json_member, json);
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_array(json, "build_ids");
    visit_build_ids(recording, images, put_json_id, json);
    pd_json_end(json);
}
