#include "container/fields.h"

static void emit(const pd_visitor *visitor, const char *name, pd_value value) {
    if (!visitor) return;
    if (name) value.name = pd_string(name);
    visitor->visit(visitor->context, &value);
}

void pd_emit_number(const pd_visitor *visitor, pd_value_kind kind, const char *name,
                    uint64_t number) {
    emit(visitor, name, (pd_value){.kind = kind, .number = number});
}

void pd_emit_bytes(const pd_visitor *visitor, pd_value_kind kind, const char *name,
                   pd_bytes bytes) {
    emit(visitor, name, (pd_value){.kind = kind, .bytes = bytes});
}

void pd_emit_words(const pd_visitor *visitor, pd_value_kind kind, const char *name,
                   pd_words words) {
    if (!visitor) return;
    pd_emit_array(visitor, name);
    for (pd_cursor c = pd_cursor_over_words(words); c.left;)
        pd_emit_number(visitor, kind, NULL, pd_u64(&c));
    pd_emit_end(visitor);
}

static pd_bytes take_string_within(pd_cursor *c, uint64_t size) {
    pd_cursor reserved = pd_take(c, size);
    pd_bytes text = pd_take_string(&reserved);
    if (reserved.failed) pd_fail(c);
    return text;
}

pd_bytes pd_take_sized_string(pd_cursor *c) {
    return take_string_within(c, pd_u32(c));
}

static void keep(const pd_walk *walk, const pd_field *field, const void *value, size_t size) {
    if (walk->target && field->kept_at)
        memcpy((char *)walk->target + field->kept_at - 1, value, size);
}

static void walk_number(pd_walk *walk, const pd_field *field) {
    uint64_t number = field->shown == PD_VALUE_SIGNED ? (uint64_t)pd_sint(&walk->c, field->size)
                                                      : pd_uint(&walk->c, field->size);
    size_t low_bytes_at = PD_HOST_BIG_ENDIAN ? sizeof number - field->size : 0;
    keep(walk, field, (const char *)&number + low_bytes_at, field->size);
    pd_emit_number(walk->visitor, field->shown, field->name, number);
}

static pd_bytes take_bytes(pd_cursor *c, const pd_field *field) {
    if (field->kind == PD_FIELD_TERMINATED) return pd_take_string(c);
    if (field->kind == PD_FIELD_STRING)
        return field->size ? take_string_within(c, field->size) : pd_take_sized_string(c);
    uint64_t size = field->size;
    if (field->kind == PD_FIELD_SIZED) size = field->size ? pd_uint(c, field->size) : c->left;
    pd_cursor bytes = pd_take(c, size);
    return field->shown == PD_VALUE_TEXT ? pd_take_until(&bytes, 0) : pd_rest(&bytes);
}

static void walk_bytes(pd_walk *walk, const pd_field *field) {
    pd_bytes bytes = take_bytes(&walk->c, field);
    keep(walk, field, &bytes, sizeof bytes);
    /* For large data that nobody would read, only the size is shown. */
    if (field->shown == PD_VALUE_UNSIGNED)
        pd_emit_unsigned(walk->visitor, field->name, bytes.size);
    else
        pd_emit_bytes(walk->visitor, field->shown, field->name, bytes);
}

/* The size of a list item if it is fixed and needs no check; otherwise 0. */
static size_t plain_size(const pd_field *items) {
    size_t size = 0;
    for (; items->kind != PD_FIELD_END; items++) {
        if (items->kind != PD_FIELD_NUMBER && items->kind != PD_FIELD_SKIP &&
            items->kind != PD_FIELD_FIXED)
            return 0;
        size += items->size;
    }
    return size;
}

/* NOLINTBEGIN(misc-no-recursion): the depth is that of our tables, not of the input. */
static void walk_list(pd_walk *walk, const char *name, uint64_t count, bool to_the_end,
                      const pd_field *items) {
    size_t width = plain_size(items);
    if (width && to_the_end) count = walk->c.left / width;
    if (width && !walk->visitor) {
        pd_take_array(&walk->c, count, width);
        return;
    }
    bool objects = items->name || items->kind == PD_FIELD_CUSTOM;
    pd_emit_array(walk->visitor, name);
    for (uint64_t i = 0; i < count && !walk->c.failed && (walk->c.left || !to_the_end); i++) {
        if (objects) pd_emit_object(walk->visitor, NULL);
        pd_walk_fields(walk, items);
        if (objects) pd_emit_end(walk->visitor);
    }
    pd_emit_end(walk->visitor);
}

void pd_walk_items(pd_walk *walk, const char *name, uint64_t count, const pd_field *items) {
    walk_list(walk, name, count, false, items);
}

void pd_walk_fields(pd_walk *walk, const pd_field *fields) {
    for (const pd_field *field = fields; !walk->c.failed; field++) {
        switch (field->kind) {
        case PD_FIELD_END: return;
        case PD_FIELD_NUMBER: walk_number(walk, field); break;
        case PD_FIELD_SKIP: pd_skip(&walk->c, field->size); break;
        case PD_FIELD_LIST:
            walk_list(walk, field->name, field->size ? pd_uint(&walk->c, field->size) : UINT64_MAX,
                      !field->size, field->items);
            break;
        case PD_FIELD_OPTIONAL:
            if (walk->c.left < field->size) return;
            break;
        case PD_FIELD_CUSTOM: field->custom(walk); break;
        default: walk_bytes(walk, field);
        }
    }
}
/* NOLINTEND(misc-no-recursion) */

void pd_walk_within(pd_walk *walk, uint64_t size, const pd_field *fields) {
    pd_walk inner = *walk;
    inner.c = pd_take(&walk->c, size);
    pd_walk_fields(&inner, fields);
    if (inner.c.failed) pd_fail(&walk->c);
}
