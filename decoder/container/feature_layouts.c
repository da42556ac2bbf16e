#include "container/feature_layouts.h"

#include "base/protobuf.h"
#include "container/header.h"
#include "container/tracing_data.h"

pd_file_id pd_take_file_id(pd_cursor *c, uint16_t misc, bool has_machine) {
    pd_file_id id = {.cpumode = misc & PD_MISC_CPUMODE, .machine = has_machine ? pd_s32(c) : -1};
    pd_load(c, id.build_id.bytes, PD_MAX_BUILD_ID);
    uint8_t size = pd_u8(c);
    pd_skip(c, 3);
    id.build_id.padded = !(misc & PD_MISC_BUILD_ID_SIZE);
    if (id.build_id.padded) size = PD_MAX_BUILD_ID;
    if (size > PD_MAX_BUILD_ID) pd_fail(c);
    id.build_id.size = c->failed ? 0 : size;
    id.filename = pd_take_string(c);
    return id;
}

void pd_emit_file_id(const pd_visitor *visitor, const pd_file_id *id) {
    pd_emit_signed(visitor, "machine", id->machine);
    pd_emit_bytes(visitor, PD_VALUE_BYTES, "build_id",
                  pd_bytes_at(id->build_id.bytes, id->build_id.size));
    pd_emit_text(visitor, "filename", id->filename);
}

pd_file_id pd_take_build_id_entry(pd_cursor *feature, bool has_machine) {
    pd_skip(feature, 4);
    uint16_t misc = pd_u16(feature);
    pd_cursor entry = pd_take(feature, (uint64_t)pd_u16(feature) - 8);
    pd_file_id id = pd_take_file_id(&entry, misc, has_machine);
    if (entry.failed) pd_fail(feature);
    return id;
}

bool pd_build_ids_have_machine(pd_cursor feature) {
    while (feature.left)
        if (pd_bytes_are(pd_take_build_id_entry(&feature, true).filename, PD_SHIFTED_KERNEL_NAME))
            return false;
    return true;
}

static void walk_build_ids(pd_walk *walk) {
    bool has_machine = pd_build_ids_have_machine(walk->c);
    pd_emit_array(walk->visitor, "files");
    while (walk->c.left) {
        pd_file_id id = pd_take_build_id_entry(&walk->c, has_machine);
        pd_emit_object(walk->visitor, NULL);
        pd_emit_unsigned(walk->visitor, "cpumode", id.cpumode);
        pd_emit_file_id(walk->visitor, &id);
        pd_emit_end(walk->visitor);
    }
    pd_emit_end(walk->visitor);
}

pd_event_description pd_take_event_description(pd_cursor *c, uint32_t attr_size) {
    if (attr_size < PD_SMALLEST_ATTR) pd_fail(c);
    pd_event_description event = {.attr = pd_take(c, attr_size)};
    uint32_t id_count = pd_u32(c);
    event.name = pd_take_sized_string(c);
    event.ids = pd_take_words(c, id_count);
    return event;
}

static void walk_event_descriptions(pd_walk *walk) {
    uint32_t count = pd_u32(&walk->c), attr_size = pd_u32(&walk->c);
    pd_emit_array(walk->visitor, "events");
    for (; count && !walk->c.failed; count--) {
        pd_event_description event = pd_take_event_description(&walk->c, attr_size);
        if (!walk->visitor) continue;
        pd_attr attr = pd_parse_attr(event.attr);
        pd_emit_object(walk->visitor, NULL);
        pd_emit_text(walk->visitor, "name", event.name);
        pd_emit_attr(walk->visitor, &attr);
        pd_emit_words(walk->visitor, PD_VALUE_UNSIGNED, "ids", event.ids);
        pd_emit_end(walk->visitor);
    }
    pd_emit_end(walk->visitor);
}

uint32_t pd_take_argument_count(pd_cursor *c) {
    pd_cursor rest = *c;
    uint32_t count = pd_u32(&rest);
    /* hiperf writes the whole line as one string, with no count. */
    if (count && count == rest.left) return 1;
    *c = rest;
    return count;
}

static void walk_command_line(pd_walk *walk) {
    pd_walk_items(walk, "arguments", pd_take_argument_count(&walk->c), PD_FIELDS(PD_STR(NULL)));
}

/* The core, socket and die of each CPU. Older writers leave out some or all of this. NRCPUS gives
 * the number of CPUs. */
static void walk_cpu_places(pd_walk *walk) {
    if (!walk->c.left) return;
    if (!walk->cpu_count) pd_fail(&walk->c);
    pd_walk_items(walk, "cpus", walk->cpu_count, PD_FIELDS(PD_S32("core"), PD_S32("socket")));
    if (!walk->c.left) return;
    pd_walk_items(walk, "dies", pd_u32(&walk->c), PD_FIELDS(PD_STR(NULL)));
    pd_walk_items(walk, "die_of_cpu", walk->cpu_count, PD_FIELDS(PD_S32(NULL)));
}

/* perf counts its entries first; simpleperf does not. */
static void walk_auxtrace_index(pd_walk *walk) {
    const pd_field *entry = PD_FIELDS(PD_U64("offset"), PD_U64("size"));
    uint64_t count = walk->c.left % 16 ? pd_u64(&walk->c) : walk->c.left / 16;
    pd_walk_items(walk, "records", count, entry);
}

static void walk_memory_blocks(pd_walk *walk) {
    uint64_t bits = pd_u64(&walk->c);
    pd_emit_words(walk->visitor, PD_VALUE_HEX, "blocks",
                  pd_take_words(&walk->c, bits / 64 + (bits % 64 != 0)));
}

/* The start of the kernel's bpf_prog_info. Its pointers are offsets into the arrays after it,
 * which nothing here follows. */
static const pd_field *const bpf_info_fields =
    PD_FIELDS(PD_IF_LEFT(24), PD_U32("program_type"), PD_U32("id"),
              PD_FIELD(FIXED, BYTES, 8, "tag"), PD_U32("jited_length"), PD_U32("translated_length"),
              PD_IF_LEFT(56), PD_PAD(16), PD_U64("load_time"), PD_U32("uid"), PD_U32("map_count"),
              PD_PAD(8), PD_FIELD(FIXED, TEXT, 16, "name"));

static void walk_bpf_program(pd_walk *walk) {
    uint32_t info_size = pd_u32(&walk->c), arrays_size = pd_u32(&walk->c);
    pd_emit_hex(walk->visitor, "arrays", pd_u64(&walk->c));
    pd_walk_within(walk, info_size, bpf_info_fields);
    pd_emit_unsigned(walk->visitor, "arrays_size", pd_take(&walk->c, arrays_size).left);
}

static const pd_field *const named_domains = PD_FIELDS(PD_LIST(
    "cpus", 0, PD_U32("cpu"),
    PD_LIST("domains", 4, PD_U32("domain"), PD_STR("name"), PD_STR("mask"), PD_STR("cpus"))));
static const pd_field *const unnamed_domains =
    PD_FIELDS(PD_LIST("cpus", 0, PD_U32("cpu"),
                      PD_LIST("domains", 4, PD_U32("domain"), PD_STR("mask"), PD_STR("cpus"))));

static void walk_cpu_domains(pd_walk *walk) {
    uint32_t version = pd_u32(&walk->c);
    pd_emit_unsigned(walk->visitor, "version", version);
    pd_emit_unsigned(walk->visitor, "max_domains", pd_u32(&walk->c));
    pd_walk_fields(walk, version >= 17 ? named_domains : unnamed_domains);
}

static const pd_field *const symbol_file_fields =
    PD_FIELDS(PD_NAME("path"), PD_U32("kind"), PD_HEX("lowest_address"),
              PD_LIST("symbols", 4, PD_HEX("address"), PD_U32("length"), PD_NAME("name")),
              PD_FIELD(SIZED, BYTES, 0, "tail"));

static void walk_symbol_file(pd_walk *walk) {
    pd_walk_within(walk, pd_u32(&walk->c), symbol_file_fields);
}

/* The messages for a file and for a symbol both start with three fields: one string and two
 * numbers. */
static void emit_protobuf_head(pd_walk *walk, pd_cursor message, uint64_t text_field,
                               const pd_field shown[3]) {
    pd_value values[3] = {{0}};
    while (message.left) {
        pd_protobuf_field field = pd_take_protobuf_field(&message);
        if (field.number < 1 || field.number > 3) continue;
        values[field.number - 1] =
            (pd_value){.number = field.value, .bytes = pd_rest(&field.bytes)};
    }
    if (message.failed) pd_fail(&walk->c);
    for (size_t i = 0; i < 3; i++) {
        if (i + 1 == text_field)
            pd_emit_text(walk->visitor, shown[i].name, values[i].bytes);
        else
            pd_emit_number(walk->visitor, shown[i].shown, shown[i].name, values[i].number);
    }
}

static void walk_symbol_file2(pd_walk *walk) {
    pd_cursor file = pd_take(&walk->c, pd_u32(&walk->c));
    emit_protobuf_head(walk, file, 1,
                       PD_FIELDS(PD_NAME("path"), PD_U64("kind"), PD_HEX("lowest_address")));
    pd_emit_array(walk->visitor, "symbols");
    while (file.left) {
        pd_protobuf_field symbol = pd_take_protobuf_field(&file);
        if (symbol.number != 4) continue;
        pd_emit_object(walk->visitor, NULL);
        emit_protobuf_head(walk, symbol.bytes, 3,
                           PD_FIELDS(PD_HEX("address"), PD_U64("length"), PD_NAME("name")));
        pd_emit_end(walk->visitor);
    }
    pd_emit_end(walk->visitor);
}

#define KEEP(member) PD_KEEP(pd_recording, member)
#define FEATURE(name, ...)                                                                         \
    { PD_FEATURE_##name, #name, PD_FIELDS(__VA_ARGS__) }
#define CAPABILITIES PD_LIST("capabilities", 4, PD_STR("name"), PD_STR("value"))
#define OPAQUE PD_FIELD(SIZED, UNSIGNED, 0, "size")

/* clang-format off */
static const struct feature {
    uint32_t number;
    const char *name;
    const pd_field *fields;
} features[] = {
    FEATURE(TRACING_DATA,    PD_CUSTOM(pd_walk_tracing_data)),
    FEATURE(BUILD_ID,        PD_CUSTOM(walk_build_ids)),
    FEATURE(HOSTNAME,        PD_STR("hostname", KEEP(hostname))),
    FEATURE(OSRELEASE,       PD_STR("os_release", KEEP(os_release))),
    FEATURE(VERSION,         PD_STR("version", KEEP(version))),
    FEATURE(ARCH,            PD_STR("arch", KEEP(arch))),
    FEATURE(NRCPUS,          PD_U32("available", KEEP(cpus_available)),
                             PD_U32("online", KEEP(cpus_online))),
    FEATURE(CPUDESC,         PD_STR("description", KEEP(cpu_description))),
    FEATURE(CPUID,           PD_STR("cpuid")),
    FEATURE(TOTAL_MEM,       PD_U64("kib", KEEP(total_memory_kib))),
    FEATURE(CMDLINE,         PD_CUSTOM(walk_command_line)),
    FEATURE(EVENT_DESC,      PD_CUSTOM(walk_event_descriptions)),
    FEATURE(CPU_TOPOLOGY,    PD_LIST("packages", 4, PD_STR(NULL)), PD_LIST("cores", 4, PD_STR(NULL)),
                             PD_CUSTOM(walk_cpu_places)),
    FEATURE(NUMA_TOPOLOGY,   PD_LIST("nodes", 4, PD_U32("node"), PD_U64("total_kib"),
                                     PD_U64("free_kib"), PD_STR("cpus"))),
    FEATURE(BRANCH_STACK,    PD_PAD(0)),
    FEATURE(PMU_MAPPINGS,    PD_LIST("pmus", 4, PD_U32("type"), PD_STR("name"))),
    FEATURE(GROUP_DESC,      PD_LIST("groups", 4, PD_STR("name"), PD_U32("leader"),
                                     PD_U32("members"))),
    FEATURE(AUXTRACE,        PD_CUSTOM(walk_auxtrace_index)),
    FEATURE(STAT,            PD_PAD(0)),
    FEATURE(CACHE,           PD_U32("version"),
                             PD_LIST("caches", 4, PD_U32("level"), PD_U32("line_size"),
                                     PD_U32("sets"), PD_U32("ways"), PD_STR("type"), PD_STR("size"),
                                     PD_STR("cpus"))),
    FEATURE(SAMPLE_TIME,     PD_U64("first"), PD_U64("last")),
    FEATURE(MEM_TOPOLOGY,    PD_U64("version"), PD_U64("block_size"),
                             PD_LIST("nodes", 8, PD_U64("node"), PD_U64("size"),
                                     PD_CUSTOM(walk_memory_blocks))),
    FEATURE(CLOCKID,         PD_U64("resolution_ns")),
    FEATURE(DIR_FORMAT,      PD_U64("version")),
    FEATURE(BPF_PROG_INFO,   PD_LIST("programs", 4, PD_CUSTOM(walk_bpf_program))),
    FEATURE(BPF_BTF,         PD_LIST("objects", 4, PD_U32("id"),
                                     PD_FIELD(SIZED, UNSIGNED, 4, "size"))),
    FEATURE(COMPRESSED,      PD_U32("version"), PD_U32("type"), PD_U32("level"), PD_U32("ratio"),
                             PD_U32("mmap_len")),
    FEATURE(CPU_PMU_CAPS,    CAPABILITIES),
    FEATURE(CLOCK_DATA,      PD_U32("version"), PD_U32("clockid"),
                             PD_U64("wall_clock", KEEP(wall_clock)),
                             PD_U64("event_clock", KEEP(event_clock))),
    FEATURE(HYBRID_TOPOLOGY, PD_LIST("pmus", 4, PD_STR("name"), PD_STR("cpus"))),
    FEATURE(PMU_CAPS,        PD_LIST("pmus", 4, CAPABILITIES, PD_STR("name"))),
    FEATURE(CPU_DOMAIN_INFO, PD_CUSTOM(walk_cpu_domains)),
    FEATURE(E_MACHINE,       PD_U32("e_machine", KEEP(elf_machine)), PD_U32("e_flags")),
    FEATURE(CLN_SIZE,        PD_U32("line_size")),
    FEATURE(MEMORY_RANGES,   PD_LIST("ranges", 4, PD_HEX("base"), PD_U64("length"), PD_S32("node"),
                                     PD_U8("local_region"), PD_U8("remote_region"))),
    FEATURE(BOOT_ID,         PD_STR("boot_id")),

    FEATURE(FILE,              PD_LIST("files", 0, PD_CUSTOM(walk_symbol_file))),
    FEATURE(META_INFO,         PD_LIST("entries", 0, PD_NAME("key"), PD_NAME("value"))),
    FEATURE(DEBUG_UNWIND,      OPAQUE),
    FEATURE(DEBUG_UNWIND_FILE, OPAQUE),
    FEATURE(FILE2,             PD_LIST("files", 0, PD_CUSTOM(walk_symbol_file2))),
    FEATURE(ETM_BRANCH_LIST,   OPAQUE),
    FEATURE(INIT_MAP,          OPAQUE), /* the reader gives its records before the others */
};
/* clang-format on */

static struct feature find_feature(uint64_t number) {
    for (size_t i = 0; i < PD_COUNT_OF(features); i++)
        if (features[i].number == number) return features[i];
    return (struct feature){0};
}

const pd_field *pd_feature_layout(uint64_t feature) {
    return find_feature(feature).fields;
}

const char *pd_feature_name(uint32_t feature) {
    return find_feature(feature).name;
}
