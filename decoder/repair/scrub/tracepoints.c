#include "repair/scrub/tracepoints.h"

#include "common/words.h"
#include "container/tracing_data.h"

/* A field is looked up by the last word of its name, so "pid" stands for "prev_pid" too. */
static const char code_words[] =
    "pid tid tgid ppid pgid prio oldprio newprio policy state cpu cpus nid node id nr fd irq vec "
    "vector sig signal code errno err error ret retval result rc status success reason type kind "
    "op cmd mode order migratetype level group dead idle whence";
static const char quantity_words[] =
    "size sz len length bytes count cnt num req alloc pages sector sectors blocks entries runtime "
    "delay delta latency duration timeout ns us ms freq frequency load util weight dev flags";

/* The kernel stores whole registers, so even a harmless name may have an address for its value, as
 * the "ret" of mmap does. A code is kept if it lies below the lowest address of any program, and a
 * quantity if it lies below the randomised addresses of any 64-bit machine. */
#define CODE_LIMIT (UINT64_C(1) << 22)
#define QUANTITY_LIMIT (UINT64_C(1) << 38)

enum { LONGEST_THREAD_NAME = 15, LARGEST_ERRNO = 4095 };

enum rule { CLEAR, THREAD_NAME, CODE, QUANTITY, KERNEL_POINTER };

static pd_bytes last_word_of(pd_bytes name) {
    pd_bytes word = name;
    for (pd_cursor c = pd_cursor_over(name, false); c.left;) word = pd_take_until(&c, '_');
    return word;
}

static enum rule rule_for(const pd_tracepoint *tracepoint, const pd_trace_field *field) {
    pd_bytes word = last_word_of(field->name);
    if (field->shown == PD_VALUE_TEXT)
        return pd_is_word_in(word, "comm oldcomm newcomm") ? THREAD_NAME : CLEAR;
    if (field->is_array) return CLEAR;
    if (field->shown != PD_VALUE_HEX && pd_is_word_in(word, code_words)) return CODE;
    if (field->shown != PD_VALUE_HEX && pd_is_word_in(word, quantity_words)) return QUANTITY;
    /* A program could pass a guess to a system call, and learn from how far the guess was moved. */
    bool is_argument = pd_starts_with(tracepoint->name, "syscalls:");
    return field->size == sizeof(uint64_t) && !is_argument ? KERNEL_POINTER : CLEAR;
}

/* NULL if there is no memory. */
static const uint8_t *rules_for(pd_tracepoint_scrubber *scrubber, const pd_tracepoint *tracepoint) {
    pd_context *cx = scrubber->meta->cx;
    size_t number = (size_t)(tracepoint - scrubber->meta->tracepoints.items);
    if (!PD_EXTEND(cx, &scrubber->rules, number + 1)) return NULL;
    if (PD_AT(&scrubber->rules, number)) return PD_AT(&scrubber->rules, number);
    uint8_t *rules = pd_arena_allocate(cx, tracepoint->fields.count + 1);
    for (size_t i = 0; rules && i < tracepoint->fields.count; i++)
        rules[i] = (uint8_t)rule_for(tracepoint, &PD_AT(&tracepoint->fields, i));
    return PD_AT(&scrubber->rules, number) = rules;
}

/* Such as -ENOENT or AT_FDCWD, as an int or as a long. */
static bool is_small_negative(uint64_t value) {
    return UINT64_MAX - value < LARGEST_ERRNO || UINT32_MAX - value < LARGEST_ERRNO;
}

static uint64_t scrub_number(const pd_tracepoint_scrubber *scrubber, enum rule rule,
                             bool can_hold_address, uint64_t value) {
    if (rule == KERNEL_POINTER)
        return pd_moved_address(scrubber->mover, PD_CPUMODE_KERNEL, -1, value);
    if (rule == CLEAR) return 0;
    bool is_small = value < (rule == CODE ? CODE_LIMIT : QUANTITY_LIMIT);
    return is_small || is_small_negative(value) || !can_hold_address ? value : 0;
}

/* The content of a dynamic field goes to the end of the data, so that not even its length stays. */
static void put_array(pd_encoder *e, const pd_trace_field *field, pd_bytes content) {
    if (field->location == PD_TRACE_INLINE) {
        pd_patch_bytes(e, (size_t)field->offset, content);
        return;
    }
    uint64_t base = field->location == PD_TRACE_REL_LOC ? field->offset + field->size : 0;
    size_t size = content.size + (field->shown == PD_VALUE_TEXT);
    if (!field->size) return;
    pd_patch_uint(e, (size_t)field->offset, size << 16 | ((e->buffer.count - base) & 0xffff), 4);
    pd_put_bytes(e, content);
    pd_put_zeros(e, size - content.size);
}

/* Returns whether the field has lost a value. */
static bool scrub_field(const pd_tracepoint_scrubber *scrubber, const pd_tracepoint *tracepoint,
                        const pd_trace_field *field, enum rule rule, pd_cursor data,
                        pd_encoder *e) {
    if (field->is_array) {
        bool had_value = field->shown == PD_VALUE_TEXT ? pd_peek(&data) != 0 : data.left != 0;
        pd_cursor name =
            pd_take(&data, rule == THREAD_NAME ? pd_min(data.left, LONGEST_THREAD_NAME) : 0);
        put_array(e, field, pd_take_until(&name, 0));
        return had_value && rule != THREAD_NAME;
    }
    size_t width = data.left;
    uint64_t value = pd_uint(&data, width);
    uint64_t kept = scrub_number(scrubber, rule, width >= tracepoint->long_size, value);
    pd_patch_uint(e, (size_t)field->offset, kept, width);
    return value && !kept;
}

void pd_scrub_tracepoint(pd_tracepoint_scrubber *scrubber, const pd_tracepoint *tracepoint,
                         pd_bytes data, pd_encoder *e) {
    const uint8_t *rules = rules_for(scrubber, tracepoint);
    if (!rules) return;
    e->big_endian = tracepoint->big_endian;
    pd_cursor raw = pd_cursor_over(data, tracepoint->big_endian);
    uint64_t fixed_size = 0;
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        const pd_trace_field *field = &PD_AT(&tracepoint->fields, i);
        /* A field with no size runs to the end of the data, and keeps one byte for its NUL. */
        fixed_size = pd_max(fixed_size, pd_add_capped(field->offset, pd_max(field->size, 1)));
    }
    pd_put_zeros(e, pd_clamp(fixed_size, raw.left));
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        const pd_trace_field *field = &PD_AT(&tracepoint->fields, i);
        pd_cursor value = pd_locate_trace_field(field, raw);
        if (!value.failed && scrub_field(scrubber, tracepoint, field, rules[i], value, e))
            PD_IGNORE(pd_intern(scrubber->meta->cx, &scrubber->cleared, field->name));
    }
}

static void put_kernel_strings(const pd_tracepoint_scrubber *scrubber, pd_encoder *e) {
    pd_cursor lines = pd_cursor_over(scrubber->meta->printk_formats, false);
    for (pd_kernel_string string; pd_take_kernel_string(&lines, &string);) {
        uint64_t address = pd_moved_address(scrubber->mover, PD_CPUMODE_KERNEL, -1, string.address);
        if (!address) continue;
        pd_put_bytes(e, pd_string("0x"));
        pd_put_hex(e, address);
        pd_put_bytes(e, pd_string(" : "));
        pd_put_bytes(e, string.quoted);
        pd_put_bytes(e, pd_string("\n"));
    }
}

void pd_scrub_tracing_data(const pd_tracepoint_scrubber *scrubber, pd_encoder *e) {
    bool recording_order = e->big_endian;
    e->big_endian = scrubber->meta->tracing_formats.big_endian;
    pd_put_bytes(e, pd_rest(&scrubber->meta->tracing_formats));
    pd_put_u32(e, 0); /* kallsyms */
    size_t size_at = e->buffer.count;
    pd_put_u32(e, 0);
    put_kernel_strings(scrubber, e);
    pd_patch_uint(e, size_at, e->buffer.count - size_at - 4, 4);
    pd_put_u64(e, 0); /* the names of all threads that the machine has traced */
    e->big_endian = recording_order;
}
