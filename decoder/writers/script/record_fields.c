#include "writers/script/record_fields.h"

#include <inttypes.h>

#include "base/message_list.h"
#include "records/data_source.h"
#include "writers/format/text.h"

static const struct {
    uint32_t field;
    const char *name;
    uint64_t recorded_as; /* any of these PD_SAMPLE_ bits */
} memory_fields[] = {{PD_FIELD_ADDR, "addr", PD_SAMPLE_ADDR},
                     {PD_FIELD_DATA_SRC, "data_src", PD_SAMPLE_DATA_SRC},
                     {PD_FIELD_WEIGHT, "weight", PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT}};

/* perf refuses the whole recording instead. Zeros would not do, since perf2bolt asks every
 * recording for `addr`, and takes each line for a memory access. */
bool pd_read_record_fields(pd_record_fields *fields, const pd_timed_sample *sample) {
    const pd_record *record = pd_builder_subject(fields->builder, sample)->record;
    uint32_t lacking = 0;
    for (size_t i = 0; i < PD_COUNT_OF(memory_fields); i++)
        if (!(record->sample_id.fields & memory_fields[i].recorded_as))
            lacking |= fields->chosen & memory_fields[i].field;
    fields->record = record;
    fields->event = pd_event_at(fields->builder->timeline.reader, sample->entry.event);
    fields->offered++;
    fields->left_out += lacking != 0;
    fields->lacking |= lacking;
    fields->has_branches |= record->sample_id.fields & PD_SAMPLE_BRANCH_STACK;
    return !lacking;
}

void pd_report_record_fields(const pd_record_fields *fields) {
    pd_message_list names = {0};
    for (size_t i = 0; i < PD_COUNT_OF(memory_fields); i++)
        if (fields->lacking & memory_fields[i].field)
            pd_list_add(&names, "%s", memory_fields[i].name);
    if (fields->left_out)
        pd_report(fields->out->cx, PD_CODE_FIELD_NOT_RECORDED, pd_at(0),
                  "%s of the %s samples are left out, because they lack a field (%s); `perf mem "
                  "record` or `perf record -d -W` records it",
                  pd_group_digits(fields->left_out).text, pd_group_digits(fields->offered).text,
                  pd_list_text(&names));
    else if (fields->chosen & PD_BRANCH_FIELDS && fields->offered && !fields->has_branches)
        pd_report(fields->out->cx, PD_CODE_FIELD_NOT_RECORDED, pd_at(0),
                  "the samples have no branch stacks; `perf record -b` records them");
}

/* The function whose code holds an address, and not one that was inlined there. */
static void put_symbol(const pd_record_fields *fields, uint64_t address, bool with_offset) {
    const pd_profile *profile = &fields->builder->profile;
    uint32_t location = pd_builder_locate(fields->builder, address);
    pd_line_list lines = pd_lines_of(profile, location);
    const pd_function *function = pd_function_of(profile, PD_LAST(&lines));
    pd_out_text(fields->out, function->named ? function->name : pd_string("[unknown]"));
    if (!function->named || !with_offset) return;
    pd_out_string(fields->out, "+0x");
    pd_out_hex(fields->out, PD_AT(&profile->locations, location).position - function->start);
}

static void put_module(const pd_record_fields *fields, const char *before, uint64_t address) {
    if (!(fields->chosen & PD_FIELD_DSO)) return;
    const pd_profile *profile = &fields->builder->profile;
    uint32_t location = pd_builder_locate(fields->builder, address);
    uint32_t module = PD_AT(&profile->locations, location).module;
    pd_out_string(fields->out, before);
    pd_out_text(fields->out, PD_AT(&profile->modules, module).image.path);
    pd_out_char(fields->out, ')');
}

/* As in perf, only the address of a page fault is followed by what lies there. */
static void put_address(const pd_record_fields *fields) {
    enum { PAGE_FAULTS = 2, MINOR_FAULTS = 5, MAJOR_FAULTS = 6 };
    const pd_attr *attr = &fields->event->attr;
    uint64_t address = fields->record->sample.addr;
    pd_out_format(fields->out, "%16" PRIx64, address);
    if (attr->type != PD_TYPE_SOFTWARE ||
        (attr->config != PAGE_FAULTS && attr->config != MINOR_FAULTS &&
         attr->config != MAJOR_FAULTS))
        return;
    if (fields->chosen & PD_FIELD_SYM) {
        pd_out_char(fields->out, ' ');
        put_symbol(fields, address, fields->chosen & PD_FIELD_SYMOFF);
    }
    put_module(fields, " (", address);
}

/* As in perf, the column is as wide as the widest so far. */
static void put_data_source(pd_record_fields *fields) {
    char text[PD_LONGEST_DATA_SOURCE];
    pd_byte_writer w = pd_byte_writer_over(text, sizeof text);
    pd_write_data_source(&w, fields->record->sample.data_src);
    fields->widest_source = (size_t)pd_max(fields->widest_source, w.used);
    pd_out_format(fields->out, "%16" PRIx64 " ", fields->record->sample.data_src);
    pd_out_padded(fields->out, pd_written(&w), fields->widest_source);
}

void pd_put_memory_fields(pd_record_fields *fields) {
    if (fields->chosen & PD_FIELD_ADDR) put_address(fields);
    if (fields->chosen & PD_FIELD_DATA_SRC) put_data_source(fields);
    if (fields->chosen & PD_FIELD_WEIGHT)
        pd_out_format(fields->out, "%16" PRIu64, pd_latency_of(fields->record));
}

static const char *type_of(pd_branch branch) {
    static const char *const types[] = {"",         "COND", "UNCOND",  "IND",    "CALL",
                                        "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
                                        "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX"};
    static const char *const new_types[] = {"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
                                            "ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5"};
    if (branch.type < PD_COUNT_OF(types)) return types[branch.type];
    return branch.new_type < PD_COUNT_OF(new_types) ? new_types[branch.new_type] : "";
}

static void put_branch_end(const pd_record_fields *fields, uint64_t address) {
    if (fields->chosen & PD_FIELD_BRSTACK) {
        pd_out_string(fields->out, "0x");
        pd_out_hex(fields->out, address);
    } else {
        put_symbol(fields, address, true);
    }
    put_module(fields, "(", address);
    pd_out_char(fields->out, '/');
}

void pd_put_branch_fields(const pd_record_fields *fields) {
    if (!(fields->chosen & PD_BRANCH_FIELDS)) return;
    pd_out *out = fields->out;
    const pd_branch_stack *stack = &fields->record->sample.branches;
    for (size_t i = 0; i < stack->count; i++) {
        pd_branch branch = pd_branch_at(stack, i);
        if (fields->chosen & PD_FIELD_BRSTACK) pd_out_char(out, ' ');
        put_branch_end(fields, branch.from);
        put_branch_end(fields, branch.to);
        pd_out_string(out, branch.predicted ? "P/" : branch.mispredicted ? "M/" : "-/");
        pd_out_string(out, branch.in_transaction ? "X/" : "-/");
        pd_out_string(out, branch.aborted ? "A/" : "-/");
        pd_out_decimal(out, branch.cycles);
        pd_out_char(out, '/');
        pd_out_string(out, type_of(branch));
        pd_out_char(out, ' ');
    }
}

static void branch_json(pd_json *json, const pd_record_fields *fields, pd_branch branch) {
    pd_json_object(json, NULL);
    pd_json_hex(json, "from", branch.from);
    pd_json_hex(json, "to", branch.to);
    if (fields->chosen & PD_FIELD_BRSTACKSYM) {
        pd_json_text(json, "from_function", pd_builder_name_at(fields->builder, branch.from));
        pd_json_text(json, "to_function", pd_builder_name_at(fields->builder, branch.to));
    }
    pd_json_bool(json, "mispredicted", branch.mispredicted);
    pd_json_unsigned(json, "cycles", branch.cycles);
    if (*type_of(branch)) pd_json_string(json, "type", type_of(branch));
    pd_json_end(json);
}

void pd_record_fields_json(pd_json *json, const pd_record_fields *fields) {
    const pd_sample *sample = &fields->record->sample;
    if (fields->chosen & PD_FIELD_ADDR) pd_json_hex(json, "addr", sample->addr);
    if (fields->chosen & PD_FIELD_DATA_SRC) pd_json_hex(json, "data_src", sample->data_src);
    if (fields->chosen & PD_FIELD_WEIGHT)
        pd_json_unsigned(json, "weight", pd_latency_of(fields->record));
    if (!(fields->chosen & PD_BRANCH_FIELDS)) return;
    pd_json_array(json, "branches");
    for (size_t i = 0; i < sample->branches.count; i++)
        branch_json(json, fields, pd_branch_at(&sample->branches, i));
    pd_json_end(json);
}
