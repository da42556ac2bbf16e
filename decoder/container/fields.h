/* Describes layouts as tables of fields. One walk over a table checks the bytes, fills in a struct
 * and feeds a visitor, so what is validated and what is printed cannot differ. */
#ifndef PD_CONTAINER_FIELDS_H
#define PD_CONTAINER_FIELDS_H

#include <perfdecode/record.h>

#include "common/cursor.h"

typedef struct pd_walk {
    pd_cursor c;
    const pd_visitor *visitor; /* NULL to check only */
    void *target;              /* the struct that PD_KEEP fields go to, or NULL */

    /* What some layouts depend on. */
    uint16_t misc;
    uint64_t read_format;
    uint32_t cpu_count;
} pd_walk;

typedef enum pd_field_kind {
    PD_FIELD_END,
    PD_FIELD_NUMBER,     /* of `size` bytes, shown as `shown` */
    PD_FIELD_SKIP,       /* `size` bytes */
    PD_FIELD_FIXED,      /* `size` bytes */
    PD_FIELD_SIZED,      /* a length of `size` bytes, then that many; all the rest if `size` is 0 */
    PD_FIELD_TERMINATED, /* text and a NUL */
    PD_FIELD_STRING,     /* text and a NUL, in `size` bytes, or if that is 0, after a u32 length */
    PD_FIELD_LIST,       /* a count of `size` bytes, then the items; to the end if `size` is 0 */
    PD_FIELD_OPTIONAL,   /* the layout ends here unless `size` bytes are left */
    PD_FIELD_CUSTOM
} pd_field_kind;

/* A table of these ends with PD_FIELD_END. A list item with one unnamed field is a plain value. */
typedef struct pd_field {
    const char *name;
    pd_field_kind kind;
    pd_value_kind shown;
    size_t size;
    size_t kept_at; /* 1 + its offset in the target, as an integer of `size` bytes or a pd_bytes */
    const struct pd_field *items;
    void (*custom)(pd_walk *walk);
} pd_field;

#define PD_KEEP(type, member) .kept_at = (offsetof(type, member) + 1)

/* Each takes a name, and then, if wanted, PD_KEEP. */
/* clang-format off */
#define PD_FIELD(kind_, shown_, size_, ...)                                                        \
    {.kind = PD_FIELD_##kind_, .shown = PD_VALUE_##shown_, .size = (size_), .name = __VA_ARGS__}
#define PD_U8(...)             PD_FIELD(NUMBER, UNSIGNED, 1, __VA_ARGS__)
#define PD_U16(...)            PD_FIELD(NUMBER, UNSIGNED, 2, __VA_ARGS__)
#define PD_U32(...)            PD_FIELD(NUMBER, UNSIGNED, 4, __VA_ARGS__)
#define PD_U64(...)            PD_FIELD(NUMBER, UNSIGNED, 8, __VA_ARGS__)
#define PD_S32(...)            PD_FIELD(NUMBER, SIGNED, 4, __VA_ARGS__)
#define PD_S64(...)            PD_FIELD(NUMBER, SIGNED, 8, __VA_ARGS__)
#define PD_HEX(...)            PD_FIELD(NUMBER, HEX, 8, __VA_ARGS__)
#define PD_NAME(...)           PD_FIELD(TERMINATED, TEXT, 0, __VA_ARGS__)
#define PD_STR(...)            PD_FIELD(STRING, TEXT, 0, __VA_ARGS__)
#define PD_PAD(size_)          {.kind = PD_FIELD_SKIP, .size = (size_)}
#define PD_IF_LEFT(size_)      {.kind = PD_FIELD_OPTIONAL, .size = (size_)}
#define PD_CUSTOM(function)    {.kind = PD_FIELD_CUSTOM, .custom = (function)}
#define PD_FIELDS(...)         ((const pd_field[]){__VA_ARGS__, {.kind = PD_FIELD_END}})
#define PD_LIST(name_, size_, ...)                                                                 \
    {.kind = PD_FIELD_LIST, .name = (name_), .size = (size_), .items = PD_FIELDS(__VA_ARGS__)}
#define PD_NO_FIELDS           PD_FIELDS(PD_PAD(0))
/* clang-format on */

void pd_walk_fields(pd_walk *walk, const pd_field *fields);

/* The rest is for custom fields. */

void pd_walk_items(pd_walk *walk, const char *name, uint64_t count, const pd_field *items);

/* Walks `fields` over the next `size` bytes, of which they need not use all. */
void pd_walk_within(pd_walk *walk, uint64_t size, const pd_field *fields);

/* Takes a u32 length and that many bytes, and gives the text in them, up to its NUL. */
pd_bytes pd_take_sized_string(pd_cursor *c);

/* `visitor` may be NULL. `name` is NULL within an array. */
void pd_emit_number(const pd_visitor *visitor, pd_value_kind kind, const char *name,
                    uint64_t number);
void pd_emit_bytes(const pd_visitor *visitor, pd_value_kind kind, const char *name, pd_bytes bytes);
void pd_emit_words(const pd_visitor *visitor, pd_value_kind kind, const char *name, pd_words words);

static inline void pd_emit_unsigned(const pd_visitor *visitor, const char *name, uint64_t number) {
    pd_emit_number(visitor, PD_VALUE_UNSIGNED, name, number);
}

static inline void pd_emit_signed(const pd_visitor *visitor, const char *name, int64_t number) {
    pd_emit_number(visitor, PD_VALUE_SIGNED, name, (uint64_t)number);
}

static inline void pd_emit_hex(const pd_visitor *visitor, const char *name, uint64_t number) {
    pd_emit_number(visitor, PD_VALUE_HEX, name, number);
}

static inline void pd_emit_bool(const pd_visitor *visitor, const char *name, bool value) {
    pd_emit_number(visitor, PD_VALUE_BOOL, name, value);
}

static inline void pd_emit_text(const pd_visitor *visitor, const char *name, pd_bytes text) {
    pd_emit_bytes(visitor, PD_VALUE_TEXT, name, text);
}

static inline void pd_emit_object(const pd_visitor *visitor, const char *name) {
    pd_emit_number(visitor, PD_VALUE_OBJECT, name, 0);
}

static inline void pd_emit_array(const pd_visitor *visitor, const char *name) {
    pd_emit_number(visitor, PD_VALUE_ARRAY, name, 0);
}

static inline void pd_emit_end(const pd_visitor *visitor) {
    pd_emit_number(visitor, PD_VALUE_END, NULL, 0);
}

#endif
