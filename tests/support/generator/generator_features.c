/* Every feature that the writer does not derive from the events and the layout. */
#include "common/bytes.h"
#include "support/generator/generator_parts.h"

#define TOPOLOGY "4[ str ] 4[ str ]"
#define PLACES " c[ 4<8 4<8 ]"
#define DOMAINS(name) " 4<2 4[ 4<4 " name " str str ]"

/* A feature with several rows gets one of them. */
static const struct {
    uint32_t feature;
    const char *shape;
} forms[] = {
    {PD_FEATURE_HOSTNAME, "str"},
    {PD_FEATURE_OSRELEASE, "str"},
    {PD_FEATURE_VERSION, "str"},
    {PD_FEATURE_CPUDESC, "str"},
    {PD_FEATURE_CPUID, "str"},
    {PD_FEATURE_TOTAL_MEM, "8"},
    {PD_FEATURE_CMDLINE, "4[ str ]"},
    {PD_FEATURE_CPU_TOPOLOGY, TOPOLOGY},
    {PD_FEATURE_CPU_TOPOLOGY, TOPOLOGY PLACES},
    {PD_FEATURE_CPU_TOPOLOGY, TOPOLOGY PLACES " 4[ str ] c[ 4<8 ]"},
    {PD_FEATURE_NUMA_TOPOLOGY, "4[ 4<8 8 8 str ]"},
    {PD_FEATURE_BRANCH_STACK, ""},
    {PD_FEATURE_PMU_MAPPINGS, "4[ 4<12 str ]"},
    {PD_FEATURE_AUXTRACE, "8[ 8 8 ]"},
    {PD_FEATURE_STAT, ""},
    {PD_FEATURE_CACHE, "4=1 4[ 4<4 4 4 4 str str str ]"},
    {PD_FEATURE_SAMPLE_TIME, "8 8"},
    {PD_FEATURE_MEM_TOPOLOGY, "8=1 8 8[ 8<8 8=65 8=65 8=5 8=1 ]"},
    {PD_FEATURE_CLOCKID, "8"},
    {PD_FEATURE_BPF_PROG_INFO, "4[ 4=16 4=8 8=0 4=2 4=77 8=0 8=0 ]"},
    {PD_FEATURE_BPF_BTF, "4[ 4 4=4 4=0 ]"},
    {PD_FEATURE_CPU_PMU_CAPS, "4[ str str ]"},
    {PD_FEATURE_CLOCK_DATA, "4=1 4<8 8 8"},
    {PD_FEATURE_HYBRID_TOPOLOGY, "4[ str str ]"},
    {PD_FEATURE_PMU_CAPS, "4[ 4[ str str ] str ]"},
    {PD_FEATURE_CPU_DOMAIN_INFO, "4=15 4=4" DOMAINS("") DOMAINS("")},
    {PD_FEATURE_CPU_DOMAIN_INFO, "4=17 4=4" DOMAINS("str") DOMAINS("str")},
    {PD_FEATURE_E_MACHINE, "4=62 4"},
    {PD_FEATURE_CLN_SIZE, "4"},
    {PD_FEATURE_MEMORY_RANGES, "4[ 8 8 4<8 1 1 ]"},
    {PD_FEATURE_BOOT_ID, "str"},
};

static void put_feature(tw_generator *g, uint32_t feature, const char *shape) {
    size_t first = g->model->value_count;
    tw_put_shape(g, tw_feature(g->r, feature), shape);
    g->model->features[feature] = (tw_span){first, g->model->value_count - first};
}

/* An entry of FILE or FILE2: `head` and `tail` around the path, after their total length. */
static void put_file_entry(tw_generator *g, tw_buffer *out, pd_bytes head, const char *tail) {
    size_t start = out->size;
    tw_uint(out, 4, 0);
    tw_append(out, head.data, head.size);
    tw_put_shape(g, out, tail);
    tw_set(out, start, 4, out->size - start - 4);
}

static void put_simpleperf_features(tw_generator *g) {
#define SYMBOLS " address 4[ address 4<2000 cstr ]"
    static const char *const tails[] = {"4=2" SYMBOLS " 8<9", "4=2" SYMBOLS, "4=1" SYMBOLS " 8<9",
                                        "4=3" SYMBOLS " 4[ 8 ]", "4=0" SYMBOLS};
    static const char meta[] = "simpleperf_version\0"
                               "1.0\0event_type_info\0other-pmu,77,0";
    static const char message[] = "\x0a\x08/bin/app\x10\x02\x18\x80\x04"
                                  "\x22\x0c\x08\x80\x04\x10\x80\x40\x1a\x04main\x32\x02\x08\x00";
    tw_append(tw_feature(g->r, PD_FEATURE_META_INFO), meta, sizeof meta);
    if (tw_one_in(g->choices, 2))
        put_file_entry(g, tw_feature(g->r, PD_FEATURE_FILE), TW_BYTES("/bin/app\0"),
                       TW_ANY(g->choices, tails));
    else
        put_file_entry(g, tw_feature(g->r, PD_FEATURE_FILE2), TW_BYTES(message), "");
    if (g->r->has_feature[PD_FEATURE_AUXTRACE]) put_feature(g, PD_FEATURE_AUXTRACE, "8 8");
    if (tw_one_in(g->choices, 3)) put_feature(g, PD_FEATURE_DEBUG_UNWIND_FILE, "8=1");
}

static void add_file_id(tw_generator *g, const char *name, pd_cpumode cpumode) {
    pd_bytes id = tw_any_bytes(g, PD_MAX_BUILD_ID - tw_below(g->choices, PD_MAX_BUILD_ID + 1));
    tw_add_build_id(g->r, name, cpumode, id);
    pd_file_id *added = &g->model->file_ids[g->model->file_id_count++];
    *added = (pd_file_id){pd_string(name), {.size = (uint8_t)id.size}, -1, cpumode};
    memcpy(added->build_id.bytes, id.data, id.size);
}

/* An older perf pads each build id to its largest size, and the first ones name no machine. */
static void age_file_ids(tw_generator *g) {
    bool has_machine = tw_one_in(g->choices, 2);
    tw_buffer *out = tw_feature(g->r, PD_FEATURE_BUILD_ID);
    for (pd_file_id *id = g->model->file_ids; id < g->model->file_ids + g->model->file_id_count;
         id++) {
        size_t start = out->size;
        id->build_id.size = PD_MAX_BUILD_ID;
        id->build_id.padded = true;
        TW_PUT(out, "422", 0, id->cpumode, 0);
        if (has_machine) tw_uint(out, 4, UINT32_MAX);
        tw_append(out, id->build_id.bytes, PD_MAX_BUILD_ID);
        tw_uint(out, 4, 0);
        tw_text(out, (const char *)id->filename.data);
        tw_set(out, start + 6, 2, out->size - start);
    }
    g->model->needs_file = !has_machine;
}

/* hiperf writes its command line as one string, with no count. */
static void put_unusual_feature(tw_generator *g) {
    static const uint32_t unknown[] = {PD_FEATURE_BOOT_ID + 1,      PD_FEATURE_FILE - 1,
                                       PD_FEATURE_INIT_MAP + 1,     PD_FEATURE_FIRST_HIPERF - 1,
                                       PD_FEATURE_FIRST_HIPERF + 8, PD_FEATURE_COUNT - 1};
    if (tw_one_in(g->choices, 2))
        put_feature(g, PD_FEATURE_CMDLINE, "str");
    else
        tw_uint(tw_feature(g->r, TW_ANY(g->choices, unknown)), 8, tw_noise(g->choices));
}

void tw_generate_features(tw_generator *g, bool few) {
    tw_model *model = g->model;
    model->cpus_available = 2 + (uint32_t)tw_any_size(g, 1, 64);
    model->cpus_online = model->cpus_available - (uint32_t)tw_below(g->choices, 2);
    TW_PUT(tw_feature(g->r, PD_FEATURE_NRCPUS), "44", model->cpus_available, model->cpus_online);
    size_t odds = few ? 32 : 1 + tw_below(g->choices, 6);
    for (size_t i = 0; i < TW_COUNT(forms); i++)
        if (tw_noise(g->choices) % (odds + 1) == 0)
            put_feature(g, forms[i].feature, forms[i].shape);
    if (tw_one_in(g->choices, 2)) {
        add_file_id(g, "/bin/app", PD_CPUMODE_USER);
        add_file_id(g, "[kernel.kallsyms]", PD_CPUMODE_KERNEL);
        if (tw_is_unusual(g, 2)) age_file_ids(g);
    }
    if (tw_is_unusual(g, 4)) put_unusual_feature(g);
    if (g->model->simpleperf) put_simpleperf_features(g);
}
