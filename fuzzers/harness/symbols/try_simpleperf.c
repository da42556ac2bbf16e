/* The symbols that simpleperf puts in a recording: in the FILE or the FILE2 feature, or in records
 * that may arrive between lookups. */
#include "harness/symbols/generators.h"
#include "symbols/state.h"

enum { KIND_KERNEL, KIND_MODULE, KIND_ELF, KIND_DEX };
enum {
    MAP_SIZE = 1 << 16,
    FILES = 3,
    MOST_SYMBOLS = 20,
    PROT_CODE = 5,
    PROT_DATA = 3,
    PROT_JIT = 0x4000
};
typedef enum form { IN_FILE, IN_FILE2, IN_RECORDS } form;

struct file {
    pd_module_key key;
    uint32_t kind;
    bool is_jit, has_offset;
    bool counts_from_maps; /* its code is mapped twice, and it does not say where that is */
    uint64_t lowest_address, offset; /* where that address is, in the file or in the module */
    uint64_t shift;                  /* from an address to a position */
    fuzz_symbol symbols[MOST_SYMBOLS];
    size_t count;
};

struct tables {
    fuzz_case *c;
    form form;
    struct file files[FILES];
    tw_buffer *feature;
};

static void draw_file(struct tables *t, struct file *f, size_t number) {
    fuzz_case *c = t->c;
    f->kind = FUZZ_PICK(c, KIND_ELF, KIND_ELF, KIND_DEX, KIND_MODULE, KIND_KERNEL);
    f->key.path = pd_string(fuzz_name(c, "/system/lib", number, 70));
    f->is_jit = f->kind == KIND_ELF && FUZZ_ONE_IN(c, 5);
    f->has_offset = t->form != IN_RECORDS && (f->kind == KIND_ELF || f->kind == KIND_MODULE) &&
                    FUZZ_ONE_IN(c, 2);
    f->lowest_address = 16 + fuzz_bits(c, f->kind == KIND_MODULE ? 30 : 40);
    f->offset = f->has_offset || f->kind == KIND_ELF ? fuzz_bits(c, 20) : 0;
    if (f->kind == KIND_KERNEL) f->key.kind = PD_MODULE_KERNEL;
    if (f->kind == KIND_ELF && !f->is_jit) f->shift = f->offset - f->lowest_address;
    if (f->kind == KIND_ELF && !f->is_jit && !f->has_offset) {
        f->counts_from_maps = !FUZZ_ONE_IN(c, 4);
        if (!f->counts_from_maps) f->key.kind = PD_MODULE_VDSO, f->shift = 0 - f->lowest_address;
    }
    if (f->kind == KIND_MODULE) {
        f->key.kind = PD_MODULE_KERNEL_MODULE;
        f->key.address = UINT64_C(0xffffffffc0000000);
        f->shift = f->key.address + f->offset - f->lowest_address;
        /* Symbols that came from kallsyms have their run-time addresses. */
        if (FUZZ_ONE_IN(c, 3)) f->lowest_address = f->key.address, f->shift = 0;
    }
    fuzz_symbol rising[MOST_SYMBOLS];
    size_t order[MOST_SYMBOLS];
    f->count = 1 + fuzz_swept(c, MOST_SYMBOLS - 1);
    for (uint64_t i = 0, at = f->lowest_address; i < f->count; i++) {
        rising[i] = (fuzz_symbol){fuzz_name(c, "f", 100 * number + i, 140), NULL, at, 0};
        rising[i].size = 1 + fuzz_bits(c, 9);
        at += rising[i].size + FUZZ_BELOW(c, 2);
        if (c->condition != FUZZ_LOSSY && FUZZ_ONE_IN(c, 6))
            rising[i].size += fuzz_bits(c, 11); /* around those that follow */
    }
    fuzz_shuffle(c, order, f->count);
    for (size_t i = 0; i < f->count; i++) f->symbols[i] = rising[order[i]];
}

static void put_file(tw_buffer *out, const struct file *f) {
    tw_cstring(out, (const char *)f->key.path.data);
    TW_PUT(out, "484", f->kind, f->lowest_address, f->count);
    for (const fuzz_symbol *s = f->symbols; s < f->symbols + f->count; s++) {
        TW_PUT(out, "84", s->start, s->size);
        tw_cstring(out, s->name);
    }
    if (f->has_offset) tw_uint(out, 8, f->offset);
}

/* Protocol buffers leave out a number that is 0. */
static void put_number_field(tw_buffer *out, unsigned field, uint64_t number) {
    if (!number) return;
    fuzz_uleb(out, field << 3);
    fuzz_uleb(out, number);
}

static void put_bytes_field(tw_buffer *out, unsigned field, pd_bytes bytes) {
    fuzz_uleb(out, field << 3 | 2);
    fuzz_uleb(out, bytes.size);
    tw_append(out, bytes.data, bytes.size);
}

static void put_file2(fuzz_case *c, tw_buffer *out, const struct file *f) {
    enum { PATH = 1, KIND, LOWEST_ADDRESS, SYMBOL, ELF = 6, MODULE, UNKNOWN = 20 };
    enum { ADDRESS = 1, LENGTH, NAME, OFFSET = 1 };
    tw_buffer *inner = fuzz_buffer(c, false);
    put_bytes_field(out, PATH, f->key.path);
    put_number_field(out, KIND, f->kind);
    put_number_field(out, UNKNOWN, fuzz_bits(c, 64));
    put_number_field(out, LOWEST_ADDRESS, f->lowest_address);
    for (const fuzz_symbol *s = f->symbols; s < f->symbols + f->count; s++, inner->size = 0) {
        put_number_field(inner, ADDRESS, s->start);
        put_number_field(inner, LENGTH, s->size);
        put_bytes_field(inner, NAME, pd_string(s->name));
        put_bytes_field(out, SYMBOL, tw_view(inner));
    }
    put_number_field(inner, OFFSET, f->offset);
    if (f->has_offset) put_bytes_field(out, f->kind == KIND_ELF ? ELF : MODULE, tw_view(inner));
}

/* A file that gives no offset counts from the start of the map of its code. */
static void give_maps(fuzz_lookup *l, const struct file *f) {
    pd_record record = {.type = PD_RECORD_MMAP2, .decoded = true};
    pd_mmap *map = &record.as.mmap;
    *map = (pd_mmap){.pgoff = f->offset, .filename = f->key.path};
    map->prot = PROT_CODE | (f->is_jit ? PROT_JIT : 0);
    for (size_t i = 0; i < 3; i++) {
        map->length = i == 1 ? MAP_SIZE : 1;
        pd_symbols_take_record(l->symbols, &record);
    }
    /* None of these is a map of code. */
    *map = (pd_mmap){.length = UINT32_MAX, .prot = PROT_DATA, .filename = f->key.path};
    pd_symbols_take_record(l->symbols, &record);
    map->prot = 0;
    record.misc = PD_MISC_MMAP_DATA;
    pd_symbols_take_record(l->symbols, &record);
    record.misc = 0;
    record.decoded = false;
    pd_symbols_take_record(l->symbols, &record);

    record = (pd_record){.type = PD_RECORD_MMAP, .decoded = true};
    *map =
        (pd_mmap){.pgoff = f->offset + 2 * MAP_SIZE, .length = MAP_SIZE, .filename = f->key.path};
    pd_symbols_take_record(l->symbols, &record);
}

static void require_symbols(fuzz_lookup *l, const struct file *f, size_t count) {
    pd_module_symbols *module = fuzz_module(l, f->key);
    fuzz_require_state(l, module, PD_MODULE_EMBEDDED);
    for (size_t n = 0; n < 4; n++) {
        const fuzz_symbol *s = &f->symbols[tw_below(&l->choices, f->count)];
        for (uint64_t address = s->start + (n % 2 ? s->size : 0) - 1, i = 0; i < 2;
             i++, address++) {
            const fuzz_symbol *expected = NULL;
            for (s = f->symbols; s < f->symbols + count; s++)
                if (address - s->start < s->size && (!expected || s->start > expected->start))
                    expected = s;
            fuzz_require_symbol(l, module, address + f->shift, expected, address);
            if (!f->counts_from_maps || address < f->lowest_address || l->condition != FUZZ_SOUND)
                continue;
            fuzz_require_symbol(l, module, address + f->shift + 2 * MAP_SIZE, expected, address);
            fuzz_require_symbol(l, module, address + f->shift + MAP_SIZE, NULL, 0);
        }
    }
    if (fuzz_condition_of(l) != FUZZ_SOUND) return;
    const pd_embedded_file *file = pd_embedded_file_at(l->cx, &l->symbols->embedded, f->key.path);
    bool is_in_memory = f->kind == KIND_MODULE ? !f->shift : f->kind == KIND_KERNEL || f->is_jit;
    REQUIRE(pd_has_run_time_addresses(file) == is_in_memory,
            "run-time addresses are known as such");
}

static void give_records(fuzz_lookup *l, const struct file *f, uint64_t id) {
    pd_record record = {.type = PD_RECORD_SIMPLEPERF_DSO, .decoded = true};
    record.as.dso = (pd_simpleperf_dso){f->kind, id, f->lowest_address, f->key.path};
    pd_symbols_take_record(l->symbols, &record);
    record.type = PD_RECORD_SIMPLEPERF_SYMBOL;
    for (size_t i = 0; i < f->count; i++) {
        const fuzz_symbol *s = &f->symbols[i];
        record.as.symbol = (pd_simpleperf_symbol){s->start, s->size, id, pd_string(s->name)};
        pd_symbols_take_record(l->symbols, &record);
        record.as.symbol = (pd_simpleperf_symbol){s->start + 1, 8, FILES, pd_string("of_no_file")};
        pd_symbols_take_record(l->symbols, &record);
        if (tw_one_in(&l->choices, 3)) require_symbols(l, f, i + 1);
    }
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct tables *t = model;
    pd_embedded_take_feature(l->cx, &l->symbols->embedded,
                             t->form == IN_FILE ? PD_FEATURE_FILE : PD_FEATURE_FILE2,
                             pd_cursor_over(tw_view(t->feature), t->feature->big_endian));
    /* Where symbols overlap, the loss of one gives its place to another. */
    if (l->has_fault) l->condition = FUZZ_DAMAGED;
    for (size_t i = 0; i < FILES; i++) {
        give_maps(l, &t->files[i]);
        if (t->form == IN_RECORDS) give_records(l, &t->files[i], i);
    }
    for (size_t i = 0; i < FILES; i++) require_symbols(l, &t->files[i], t->files[i].count);
}

void fuzz_try_simpleperf(fuzz_case *c) {
    struct tables t = {c, .form = FUZZ_PICK(c, IN_FILE2, IN_FILE, IN_RECORDS)};
    t.feature = fuzz_buffer(c, FUZZ_ONE_IN(c, 4));
    for (size_t i = 0; i < FILES; i++) {
        draw_file(&t, &t.files[i], i);
        if (t.form == IN_RECORDS) continue;
        tw_buffer *entry = fuzz_buffer(c, t.feature->big_endian);
        if (t.form == IN_FILE) put_file(entry, &t.files[i]);
        if (t.form == IN_FILE2) put_file2(c, entry, &t.files[i]);
        fuzz_maybe_damage(c, entry, 2);
        tw_uint(t.feature, 4, entry->size);
        fuzz_put_bytes(t.feature, entry);
    }
    fuzz_maybe_cut(c, t.feature);
    t.feature->data = tw_resize(t.feature->data, t.feature->size); /* a sanitizer sees its end */
    c->loss_is_invisible = true; /* the container reports a feature that is cut */
    fuzz_ask(c, ask, &t);
}
