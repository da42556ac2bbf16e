#include "writers/format/profile_json.h"

#include <stdio.h>

#include "common/escape.h"

enum { OUTPUT_BLOCK = 128 << 10 };

pd_profile *pd_open_profile(const pd_running_job *run, pd_profile_options options) {
    if (!pd_out_enlarge(run->out, OUTPUT_BLOCK)) return NULL;
    return pd_profile_open(run->cx, pd_reader_open(run->cx, &run->host->input), run->job,
                           &run->host->files, options);
}

static bool is_among(uint8_t byte, const char *set) {
    while (*set && (uint8_t)*set != byte) set++;
    return *set;
}

/* Takes the printable ASCII that comes next. */
static pd_bytes take_plain(pd_cursor *text, const char *but) {
    pd_cursor ahead = *text;
    while (pd_peek(&ahead) >= 0x20 && pd_peek(&ahead) < 0x7f && !is_among(pd_peek(&ahead), but))
        pd_skip(&ahead, 1);
    return pd_take_bytes(text, text->left - ahead.left);
}

void pd_add_escaped(pd_context *cx, pd_buffer *buffer, pd_bytes text, const char *also) {
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        char escape[PD_MAX_ESCAPE];
        pd_bytes piece = take_plain(&c, also);
        if (!piece.size && is_among(pd_peek(&c), also)) {
            (void)snprintf(escape, sizeof escape, "\\x%02x", pd_u8(&c));
            piece = pd_string(escape);
        } else if (!piece.size) {
            piece = pd_take_escaped(&c, escape);
        }
        (void)pd_buffer_add(cx, buffer, piece);
    }
}

void pd_out_padded(pd_out *out, pd_bytes text, size_t width) {
    size_t columns = 0;
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        char buffer[PD_MAX_ESCAPE];
        pd_bytes piece = pd_take_escaped(&c, buffer);
        pd_out_bytes(out, piece);
        columns += piece.data == (const uint8_t *)buffer ? piece.size : 1;
    }
    pd_out_repeat(out, ' ', width - pd_clamp(columns, width));
}

void pd_json_weight(pd_json *json, pd_weight weight) {
    pd_json_unsigned(json, "samples", weight.samples);
    pd_json_unsigned(json, "period", weight.period);
}

void pd_json_thread(pd_json *json, const pd_machine *machine, uint32_t named_thread) {
    pd_json_text(json, "name", pd_machine_name(machine, named_thread));
    pd_json_signed(json, "pid", machine->named_threads.items[named_thread].pid);
    pd_json_signed(json, "tid", machine->named_threads.items[named_thread].tid);
}

void pd_json_binary(pd_json *json, const pd_binary *binary) {
    pd_json_text(json, "module", binary->image.path);
    if (binary->image.build_id.size) pd_json_hex_bytes(json, "build_id", pd_build_id_bytes(binary));
}

pd_advice pd_advice_for(const pd_context *cx, const pd_binary *binary) {
    const char *file = binary->kernel ? "a copy of /proc/kallsyms made as root"
                       : binary->image.kind == PD_IMAGE_JIT ? "the JIT's map file"
                       : binary->image.build_id.size ? "the result of `perf archive`, unpacked"
                                                     : "the file itself";
    const char *option = binary->kernel ? cx->option_names.kallsyms : cx->option_names.symbols;
    pd_advice advice;
    (void)snprintf(advice.text, sizeof advice.text, "%s%s%s", file, PD_OPTION(", for ", option));
    return advice;
}

void pd_json_missing_symbols(pd_json *json, const pd_profile *profile, pd_index_list missing) {
    pd_json_array(json, "missing_symbols");
    for (size_t i = 0; i < missing.count; i++) {
        const pd_binary *binary = &profile->frames.binaries.all.items[missing.items[i]];
        pd_json_object(json, NULL);
        pd_json_binary(json, binary);
        pd_json_unsigned(json, "samples", binary->samples);
        pd_json_string(json, "symbols", pd_module_state_name(binary->module->state));
        pd_json_string(json, "ask_for", pd_advice_for(profile->cx, binary).text);
        pd_json_end(json);
    }
    pd_json_end(json);
}
