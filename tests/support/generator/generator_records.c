/* Every record type but SAMPLE, and those that the container itself writes. */
#include "support/generator/generator_parts.h"

typedef struct form {
    uint32_t type;
    uint16_t misc;
    const char *shape;
} form;

enum { USER = PD_CPUMODE_USER, KERNEL = PD_CPUMODE_KERNEL };

static const form kernel_forms[] = {
    {PD_RECORD_MMAP, USER, "pid pid address length 8 path"},
    {PD_RECORD_MMAP, KERNEL, "pid pid address length address path"},
    {PD_RECORD_LOST, 0, "id 8<200"},
    {PD_RECORD_COMM, 0, "pid pid text"},
    {PD_RECORD_COMM, PD_MISC_COMM_EXEC, "pid pid text"},
    {PD_RECORD_EXIT, 0, "pid pid pid pid time"},
    {PD_RECORD_THROTTLE, 0, "time id 8"},
    {PD_RECORD_UNTHROTTLE, 0, "time id 8"},
    {PD_RECORD_FORK, 0, "pid pid pid pid time"},
    {PD_RECORD_FORK, PD_MISC_FORK_SYNTHESIZED, "pid pid pid pid time"},
    {PD_RECORD_READ, 0, "pid pid"},
    {PD_RECORD_MMAP2, USER, "pid pid address length length 4 4 8 8 4<8 4<4 path"},
    {PD_RECORD_MMAP2, USER | PD_MISC_MMAP_BUILD_ID,
     "pid pid address length length 1=20 1=0 2=0 byte20 4<8 4<4 path"},
    {PD_RECORD_MMAP2, KERNEL | PD_MISC_MMAP_BUILD_ID,
     "pid pid address length address mapid 4<8 4<4 path"},
    {PD_RECORD_AUX, 0, "8 8 8<16"},
    {PD_RECORD_ITRACE_START, 0, "pid pid"},
    {PD_RECORD_LOST_SAMPLES, 0, "8<200"},
    {PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT, ""},
    {PD_RECORD_SWITCH_CPU_WIDE, 0, "pid pid"},
    {PD_RECORD_NAMESPACES, 0, "pid pid 8[ 8 8 ]"},
    {PD_RECORD_KSYMBOL, 0, "address 4<2000 2<3 2<2 text"},
    {PD_RECORD_BPF_EVENT, 0, "2<3 2 4 byte8"},
    {PD_RECORD_CGROUP, 0, "8 text"},
    {PD_RECORD_TEXT_POKE, 0, "address 2=2 2=5 byte2 byte5"},
    {PD_RECORD_AUX_OUTPUT_HW_ID, 0, "8"},
    {PD_RECORD_CALLCHAIN_DEFERRED, USER, "8<3 8[ address ]"},
};

#define ELEVEN "4 4 4 4 4 4 4 4 4 4 4 "

static const form tool_forms[] = {
    {PD_RECORD_FINISHED_ROUND, 0, ""},
    {PD_RECORD_FINISHED_INIT, 0, ""},
    {PD_RECORD_HEADER_EVENT_TYPE, 0, "8 char64"},
    {PD_RECORD_HEADER_BUILD_ID, USER, "4=0xffffffff byte20 4=0 path"},
    {PD_RECORD_HEADER_BUILD_ID, KERNEL | PD_MISC_BUILD_ID_SIZE, "4=0xffffffff fileid path"},
    /* One ring buffer, since a directory must have a part for each. */
    {PD_RECORD_ID_INDEX, 0, "8[ id 8=0 8<8 8<8 ]"},
    {PD_RECORD_ID_INDEX, 0, "8[ id 8=0 8<8 8<8 ] =[ 8<99 8<8 ]"},
    {PD_RECORD_AUXTRACE_INFO, 0, "4<7 4=0 0[ 8 ]"},
    {PD_RECORD_AUXTRACE, 0, "8=0 8 8 4 pid 4<8 4=0"},
    {PD_RECORD_AUXTRACE_ERROR, 0, "4 4 4<8 pid pid 4=0 address text"},
    {PD_RECORD_AUXTRACE_ERROR, 0, "4 4 4<8 pid pid 4=1 address time text"},
    {PD_RECORD_AUXTRACE_ERROR, 0, "4 4 4<8 pid pid 4=2 address time char64 pid 4<8"},
    {PD_RECORD_THREAD_MAP, 0, "8[ 8<99 char16 ]"},
    {PD_RECORD_CPU_MAP, 0, "2=0 2[ 2<64 ]"},
    {PD_RECORD_CPU_MAP, 0, "2=1 mask"},
    {PD_RECORD_CPU_MAP, 0, "2=2 1=0 1=0 2<4 2=3"},
    {PD_RECORD_STAT_CONFIG, 0, "8[ 8<4 8 ]"},
    {PD_RECORD_STAT, 0, "id 4<8 4<8 8 8 8"},
    {PD_RECORD_STAT_ROUND, 0, "8<2 time"},
    {PD_RECORD_EVENT_UPDATE, 0, "8=0 id text"},
    {PD_RECORD_EVENT_UPDATE, 0, "8=1 id 8"},
    {PD_RECORD_EVENT_UPDATE, 0, "8=3 id 2=0 2[ 2<64 ]"},
    {PD_RECORD_TIME_CONV, 0, "8 8 8"},
    {PD_RECORD_TIME_CONV, 0, "8 8 8 8 8 1<2 1<2"},
    {PD_RECORD_BPF_METADATA, 0, "char512 8[ char64 char256 ]"},
    {PD_RECORD_SCHEDSTAT_CPU, 0, "time 4<8 2=17 2=0 4 4=0 4 4 4 4 8 8 8"},
    {PD_RECORD_SCHEDSTAT_DOMAIN, 0, "time 4<8 2=17 2 " ELEVEN ELEVEN ELEVEN ELEVEN "4"},
};

static const form simpleperf_forms[] = {
    {PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL, 0, "note4"},
    {PD_RECORD_SIMPLEPERF_DSO, 0, "8<3 8<3 address path"},
    {PD_RECORD_SIMPLEPERF_SYMBOL, 0, "address length 8<3 text"},
    {PD_RECORD_SIMPLEPERF_EVENT_ID, 0, "8[ 8=0 8 ]"},
    {PD_RECORD_SIMPLEPERF_CALLCHAIN, 0, "pid pid 8<4 time 8[ address ] =[ 8 ]"},
    {PD_RECORD_SIMPLEPERF_UNWINDING_RESULT, 0, "time 8=1 8=2"},
    {PD_RECORD_SIMPLEPERF_TRACING_DATA, 0, "4=0"},
    {PD_RECORD_SIMPLEPERF_DEBUG, 0, "time text"},
};

/* Forms that few writers use. */
static const form unusual_kernel_forms[] = {
    {PD_RECORD_MMAP2, USER, "pid pid address length length 4 4 8 8 known"},
    {PD_RECORD_LOST_SAMPLES, PD_MISC_LOST_SAMPLES_BPF, "8"},
    {PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT | PD_MISC_SWITCH_PREEMPTED, ""},
    {PD_RECORD_TEXT_POKE, 0, "address 2=0 2=4 byte0 byte4"},
};

static const form unusual_tool_forms[] = {
    {PD_RECORD_EVENT_UPDATE, 0, "8=2 id char40"},
    {PD_RECORD_HEADER_EVENT_TYPE, 0, "8=300 char24"},
    {PD_RECORD_AUXTRACE_ERROR, 0, "4 4 4<8 pid pid 4=3 address time char64 pid 4<8"},
};

static const form unusual_simpleperf_form = {PD_RECORD_SIMPLEPERF_DSO, 0, "8<3 8<3 known"};

static tw_buffer *begin(tw_generator *g, const form *chosen) {
    tw_buffer *out = tw_begin(g->r, chosen->type, chosen->misc);
    tw_put_shape(g, out, chosen->shape);
    return out;
}

static void put_read_values(tw_generator *g, tw_buffer *out) {
    tw_sample values = g->r->now;
    tw_generate_read_values(g, &values);
    tw_put_read_values(out, g->r->events[values.event].attr.read_format, &values);
    for (size_t i = 0; i < values.counter_count; i++)
        tw_remember(g, (tw_value){.width = 8, .number = values.counters[i].value});
}

/* Some kernels count a trailer for each earlier recipient in the size. */
static void inflate_last(tw_generator *g) {
    tw_buffer *out = &g->r->data;
    size_t start = out->size;
    tw_put_trailer(out, g->r);
    size_t size = out->size - start;
    out->size = start;
    tw_fill(out, 0xaa, size);
    tw_end_bare(g->r);
}

void tw_generate_kernel_record(tw_generator *g) {
    const form *chosen = &TW_ANY(g->choices, kernel_forms);
    if (tw_is_unusual(g, 8)) chosen = &TW_ANY(g->choices, unusual_kernel_forms);
    uint32_t type = chosen->type;
    bool bpf = type == PD_RECORD_KSYMBOL || type == PD_RECORD_BPF_EVENT;
    tw_buffer *out = begin(g, chosen);
    if (type == PD_RECORD_READ) put_read_values(g, out);
    if (bpf && tw_one_in(g->choices, 3)) {
        tw_end_bare(g->r);
        return;
    }
    tw_end(g->r);
    if ((bpf || type == PD_RECORD_TEXT_POKE) && g->same_layouts && tw_one_in(g->choices, 3) &&
        g->r->events[0].attr.flags & PD_ATTR_SAMPLE_ID_ALL)
        inflate_last(g);
}

/* A copy of the recording's first bytes, for a payload that must not be taken for records. */
static pd_bytes earlier_records(tw_generator *g) {
    size_t size = tw_least(g->r->records[g->r->record_count - 1].offset, 1024);
    return (pd_bytes){tw_keep(g->r, g->r->data.data, size), size};
}

/* The filler is no sample's callchain, so the record cannot pass for a sample with a wrong type. */
void tw_generate_unknown_record(tw_generator *g) {
    static const uint32_t types[] = {
        PD_RECORD_CALLCHAIN_DEFERRED + 1, 63, PD_RECORD_SCHEDSTAT_DOMAIN + 1, 127, 128, 255,
        PD_RECORD_SIMPLEPERF_DEBUG + 1};
    tw_buffer *out = tw_begin(g->r, TW_ANY(g->choices, types), 0);
    tw_fill(out, 0xaa, 128);
    pd_bytes payload = earlier_records(g);
    tw_append(out, payload.data, payload.size);
    tw_end_bare(g->r);
}

void tw_generate_tool_record(tw_generator *g) {
    const form *chosen = g->model->simpleperf ? &TW_ANY(g->choices, simpleperf_forms)
                                              : &TW_ANY(g->choices, tool_forms);
    if (tw_is_unusual(g, 3))
        chosen = g->model->simpleperf ? &unusual_simpleperf_form
                                      : &TW_ANY(g->choices, unusual_tool_forms);
    size_t body = g->r->data.size + 8;
    tw_buffer *out = begin(g, chosen);
    if (chosen->type == PD_RECORD_SIMPLEPERF_TRACING_DATA) {
        tw_put_tracing_data(out, g->r, false);
        tw_set(out, body, 4, out->size - body - 4);
    }
    tw_end(g->r);
    if (g->wanted.easy_to_salvage) return;
    if (chosen->type == PD_RECORD_AUXTRACE) {
        pd_bytes payload =
            tw_is_unusual(g, 2) ? earlier_records(g) : tw_any_bytes(g, tw_any_size(g, 6, 40) * 8);
        tw_set(out, body, 8, payload.size);
        tw_append(out, payload.data, payload.size);
    }
    if (g->model->simpleperf && tw_one_in(g->choices, 4))
        tw_split_last(g->r, 1 + tw_below(g->choices, 64));
}
