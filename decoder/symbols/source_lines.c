/* Chooses the source of inlined functions and lines for each kind of module, and copies its answers
 * out of optional memory. */
#include "symbols/dwarf/dwarf.h"
#include "symbols/go/lines.h"
#include "symbols/jit/jitdump_lines.h"
#include "symbols/state.h"
#include "symbols/symbols.h"

/* The copies become part of the profile, and cannot be taken back. So they may take only this share
 * of the memory limit, with each counted as OVERHEAD bytes longer for the tables that it enters. */
enum { COPIES_SHARE = 8, OVERHEAD = 256 };

/* The debug information of one object or jitdump. Once `memory` is closed, it stays given up. */
typedef struct pd_debug_info {
    uint32_t number;
    pd_bytes path;
    bool exists, was_reported;
    uint64_t input_number; /* of the latest input in which it was looked for */
    pd_optional memory;    /* owns the rest */
    pd_dwarf *dwarf;
    pd_go_lines *go;
    pd_jit_lines *jit;
    pd_source_functions functions;
    pd_source_frames frames;
} pd_debug_info;

static pd_debug_info *new_debug_info(pd_symbols *symbols, pd_bytes path) {
    pd_debug_info *info = pd_arena_allocate(symbols->source.cx, sizeof *info);
    if (info) *info = (pd_debug_info){.number = symbols->sources.debug_info_count++, .path = path};
    return info;
}

/* A source opens the memory only once it has found something to read. */
static void finish_opening(pd_debug_info *info) {
    info->exists = info->memory.run;
    if (!info->memory.cx || !pd_optional_leave(&info->memory)) return;
    info->exists = info->dwarf || info->go || info->jit;
    if (!info->exists) pd_optional_close(&info->memory);
}

static pd_debug_info *debug_info_of_object(pd_symbols *symbols, pd_object *object) {
    pd_source_state *state = &symbols->sources;
    if (!PD_EXTEND(symbols->source.cx, &state->of_object, (size_t)object->index + 1)) return NULL;
    pd_debug_info *info = PD_AT(&state->of_object, object->index);
    /* A later input of a merge may bring the debug file that the earlier ones lacked. */
    bool has_new_files = info && symbols->source.bundled.items.count &&
                         info->input_number != symbols->source.input_number;
    if (info && (info->exists || !has_new_files)) return info;
    if (!info) info = new_debug_info(symbols, object->code.query.path);
    if (!info) return NULL;
    PD_AT(&state->of_object, object->index) = info;
    *info = (pd_debug_info){info->number, info->path, .input_number = symbols->source.input_number};
    info->dwarf = pd_dwarf_open(object, &info->memory, &info->functions, state->wants_lines);
    if (!info->memory.run)
        info->go = pd_go_lines_open(object, &info->memory, &info->functions, state->wants_lines);
    finish_opening(info);
    return info;
}

static pd_debug_info *debug_info_of_jitdump(pd_symbols *symbols, pd_module_data *data) {
    if (data->jit_lines || !symbols->sources.wants_lines || !data->jitdump->has_lines)
        return data->jit_lines;
    pd_debug_info *info = data->jit_lines = new_debug_info(symbols, data->module.key.path);
    pd_symbol_file file;
    if (!info || !pd_search_reopen(&symbols->source, &data->jitdump_query, &file)) return NULL;
    if (pd_optional_open(&info->memory, symbols->source.cx))
        info->jit = pd_jit_lines_read(info->memory.cx, &file, data->jitdump);
    pd_symbol_file_close(&file);
    finish_opening(info);
    return info;
}

/* The position becomes what that debug information goes by. */
static pd_debug_info *debug_info_at(pd_symbols *symbols, pd_module_data *data, uint64_t *position) {
    pd_search_files(symbols, data);
    if (data->jitdump) return debug_info_of_jitdump(symbols, data);
    pd_object *object = NULL;
    if (data->object) {
        object = pd_object_at(&symbols->objects, data->object, position);
        if (object && !pd_elf_address_of(&object->layout, *position, position)) return NULL;
    } else if (data->module.key.kind == PD_MODULE_KERNEL) {
        object = pd_vmlinux_at(symbols, data, position);
    }
    pd_region *outer = pd_enter_region(symbols->source.cx, symbols->source.region);
    pd_debug_info *info = object ? debug_info_of_object(symbols, object) : NULL;
    pd_enter_region(symbols->source.cx, outer);
    return info;
}

/* The functions below allocate from the run, which may close the debug information that they copy
 * from. Each returns false then, and reads nothing of it after an allocation without checking. */

static bool copy_text(pd_symbols *symbols, pd_debug_info *info, pd_bytes *text) {
    pd_context *cx = symbols->source.cx;
    uint64_t copied = symbols->sources.copied_bytes + text->size + OVERHEAD;
    if (copied > cx->options.limits.max_memory / COPIES_SHARE) {
        pd_optional_close(&info->memory);
        return false;
    }
    symbols->sources.copied_bytes = copied;
    void *copy = pd_arena_allocate(cx, text->size);
    if (!copy || !info->memory.cx) return false;
    pd_copy_into(copy, text->size, *text);
    text->data = copy;
    return true;
}

static bool copy_file(pd_symbols *symbols, pd_debug_info *info, pd_bytes *file) {
    pd_source_state *state = &symbols->sources;
    uint64_t key = (uintptr_t)file->data;
    if (!file->size) {
        *file = (pd_bytes){0};
        return true;
    }
    uint32_t number = pd_table_get(&state->file_of, info->number, key);
    if (number != PD_NONE) {
        *file = PD_AT(&state->files, number);
        return true;
    }
    number = (uint32_t)state->files.count;
    return copy_text(symbols, info, file) && PD_APPEND(symbols->source.cx, &state->files, *file) &&
           pd_table_put(symbols->source.cx, &state->file_of, info->number, key, number);
}

static bool copy_function(pd_symbols *symbols, pd_debug_info *info, uint32_t *identity) {
    pd_source_state *state = &symbols->sources;
    uint32_t key = *identity;
    if (key == PD_NONE) return true;
    *identity = pd_table_get(&state->function_of, info->number, key);
    if (*identity != PD_NONE) return true;
    if (!info->memory.cx) return false;
    pd_source_function function = PD_AT(&info->functions.all, key);
    bool is_mangled = !pd_bytes_equal(function.name, function.mangled_name);
    if (!copy_text(symbols, info, &function.name) ||
        (is_mangled && !copy_text(symbols, info, &function.mangled_name)) ||
        !copy_file(symbols, info, &function.file))
        return false;
    if (!is_mangled) function.mangled_name = function.name;
    *identity = (uint32_t)state->functions.count;
    return PD_APPEND(symbols->source.cx, &state->functions, function) &&
           pd_table_put(symbols->source.cx, &state->function_of, info->number, key, *identity);
}

static bool copy_frames(pd_symbols *symbols, pd_debug_info *info) {
    for (size_t i = 0; i < info->frames.count; i++) {
        if (!info->memory.cx) return false;
        pd_source_frame frame = PD_AT(&info->frames, i);
        if (!copy_function(symbols, info, &frame.function) ||
            !copy_file(symbols, info, &frame.file) ||
            !PD_APPEND(symbols->source.cx, &symbols->sources.frames, frame))
            return false;
    }
    return true;
}

static bool find_frames(pd_debug_info *info, uint64_t position) {
    if (!pd_optional_enter(&info->memory)) return false;
    PD_CLEAR(&info->frames);
    if (info->dwarf) pd_dwarf_frames_at(info->dwarf, position, &info->frames);
    if (info->go) pd_go_frames_at(info->go, position, &info->frames);
    if (info->jit) pd_jit_frames_at(info->jit, position, &info->frames);
    return pd_optional_leave(&info->memory);
}

static void report_given_up(pd_context *cx, pd_debug_info *info) {
    if (info->was_reported) return;
    info->was_reported = true;
    bool is_expansion = info->memory.expanded_too_far;
    const char *option =
        is_expansion ? cx->option_names.max_expansion : cx->option_names.max_memory;
    pd_report_each(cx, PD_CODE_MISSING_DEBUG_INFO, pd_at(0), 0,
                   "%.*s lacks inlined frames or lines, because its debug information was given up "
                   "to stay within the %s limit%s%s",
                   PD_TEXT(info->path), is_expansion ? "expansion" : "memory",
                   PD_OPTION("; raise it with ", option));
}

void pd_symbols_want_lines(pd_symbols *symbols) {
    symbols->sources.wants_lines = true;
}

const pd_source_frames *pd_source_frames_at(pd_symbols *symbols, pd_module_symbols *module,
                                            uint64_t position) {
    pd_source_frames *frames = &symbols->sources.frames;
    PD_CLEAR(frames);
    pd_context *cx = symbols->source.cx;
    if (cx->stopped) return frames;
    pd_debug_info *info = debug_info_at(symbols, (pd_module_data *)module, &position);
    pd_region *outer = pd_enter_region(cx, symbols->source.region);
    if (info && info->exists && !(find_frames(info, position) && copy_frames(symbols, info))) {
        PD_CLEAR(frames);
        report_given_up(cx, info);
    }
    pd_enter_region(cx, outer);
    return frames;
}

const pd_source_function *pd_source_function_of(const pd_symbols *symbols, uint32_t identity) {
    return &PD_AT(&symbols->sources.functions, identity);
}
