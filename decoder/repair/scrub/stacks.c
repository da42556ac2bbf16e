#include "repair/scrub/stacks.h"

#include "profile/unwound_chain.h"

typedef PD_VECTOR(uint64_t) word_list;

static uint64_t hash_of(const pd_context *cx, uint64_t time, const pd_registers *registers,
                        pd_bytes stack) {
    pd_cursor values = pd_cursor_over_words(registers->values);
    uint64_t hash = pd_hash_bytes(pd_hash_pair(cx->options.seed, time, 0), pd_rest(&values));
    return pd_hash_bytes(hash, stack);
}

static void add_word(pd_context *cx, word_list *chain, uint64_t word) {
    PD_IGNORE(PD_APPEND(cx, chain, word));
}

/* An address that could pass for a marker lies in no map. */
static void add_address(pd_context *cx, word_list *chain, uint64_t address) {
    add_word(cx, chain, pd_min(address, PD_CONTEXT_FIRST - 1));
}

static void spell_chain(const pd_profile_builder *builder, const pd_entry *sample,
                        word_list *chain) {
    pd_context *cx = builder->profile.cx;
    add_word(cx, chain, PD_CONTEXT_USER);
    if (sample->mode == PD_CPUMODE_USER)
        add_address(cx, chain, sample->as.sample.address);
    else if (builder->unwound_count)
        add_address(cx, chain, builder->unwound[0].address);
    add_word(cx, chain, PD_UNWOUND_PREFIX);
    add_word(cx, chain, PD_UNWOUND_MARK);
    for (size_t i = 1; i < builder->unwound_count; i++) {
        if (builder->unwound[i].is_guess) add_word(cx, chain, PD_UNWOUND_MARK);
        add_address(cx, chain, builder->unwound[i].address);
    }
    if (builder->last_unwind_end != PD_UNWIND_COMPLETE) add_word(cx, chain, PD_UNWOUND_MARK);
}

void pd_unwind_stacks(pd_unwound_stacks *stacks, pd_profile_sources sources, const pd_job *job,
                      const pd_settings *settings) {
    pd_context *cx = stacks->cx;
    sources.reader = pd_reader_open_again(sources.reader);
    pd_profile_options options = {PD_DEPTH_ADDRESS_AND_CHAIN, PD_DETAIL_MODULE, .streams = true};
    pd_profile_builder *builder = pd_builder_open(cx, sources, job, settings, options);
    word_list chain = {0};
    pd_stack stack;
    for (const pd_timed_sample *timed; builder && (timed = pd_builder_next(builder, &stack));) {
        const pd_entry *sample = &timed->entry;
        const pd_payload *payload = sample->as.sample.payload;
        if (!payload || !payload->registers.abi) continue;
        PD_CLEAR(&chain);
        spell_chain(builder, sample, &chain);
        uint32_t number = pd_intern(cx, &stacks->chains,
                                    pd_bytes_at(chain.items, chain.count * sizeof *chain.items));
        PD_IGNORE(pd_table_put(cx, &stacks->chain_of_sample, (uint32_t)sample->tid,
                               hash_of(cx, sample->time, &payload->registers, payload->stack),
                               number));
        stacks->count++;
        stacks->without_file += builder->last_unwind_end == PD_UNWIND_NO_FILE;
    }
    if (builder && pd_reader_status(sources.reader) == PD_LIMIT)
        pd_report(cx, PD_CODE_MEMORY_LIMIT, pd_at(0), "unwinding the stacks reached a limit%s%s",
                  PD_OPTION("; raise ", cx->option_names.max_memory));
    if (builder) pd_timeline_shrink(&builder->timeline);
    PD_VECTOR_RELEASE(cx, &chain);
    pd_reader_close_again(cx, sources.reader, "to unwind its stacks");
}

pd_cursor pd_unwound_chain_of(const pd_unwound_stacks *stacks, const pd_record *sample) {
    const pd_sample *fields = &sample->sample;
    if (!fields->user_stack.size) return (pd_cursor){0};
    uint32_t number = pd_table_get(
        &stacks->chain_of_sample, (uint32_t)sample->sample_id.tid,
        hash_of(stacks->cx, sample->sample_id.time, &fields->user_registers, fields->user_stack));
    if (number == PD_NONE) return (pd_cursor){0};
    return pd_cursor_over(PD_AT(&stacks->chains.strings, number), PD_HOST_BIG_ENDIAN);
}
