#include "symbols/parsed_texts.h"

enum { RECORDINGS_KEPT = PD_OR_TINY(4, 2) };

static void release(pd_context *cx, pd_parsed_text *parsed) {
    pd_release_region(cx, &parsed->region);
    pd_release(cx, parsed);
}

/* Takes out of the list the text that has the same bytes, if there is one. */
static pd_parsed_text *take_equal(pd_parsed_text **list, const pd_parsed_text *fresh) {
    while (*list && ((*list)->kind != fresh->kind || !pd_bytes_equal((*list)->text, fresh->text)))
        list = &(*list)->next;
    pd_parsed_text *equal = *list;
    if (equal) *list = equal->next;
    return equal;
}

pd_parsed_text *pd_parse_text(pd_symbol_source *source, pd_parsed_texts *texts, pd_file_kind kind,
                              const pd_symbol_file *file) {
    pd_context *cx = source->cx;
    pd_region *outer = pd_enter_region(cx, source->region);
    pd_parsed_text *fresh = pd_allocate(cx, 1, sizeof *fresh), *parsed = NULL;
    if (fresh) {
        pd_enter_region(cx, &fresh->region);
        fresh->kind = kind;
        fresh->text = pd_symbol_file_read_all(file);
        parsed = take_equal(&texts->earlier, fresh);
        if (!parsed && kind == PD_FILE_KALLSYMS)
            pd_parse_kallsyms(cx, fresh->text, &fresh->kallsyms);
        if (!parsed && kind == PD_FILE_PERF_MAP)
            pd_parse_perf_map(cx, fresh->text, &fresh->perf_map);
        if (!parsed && (kind == PD_FILE_PERF_MAP || fresh->kallsyms.kernel.count)) parsed = fresh;
        if (parsed != fresh) release(cx, fresh);
    }
    pd_enter_region(cx, outer);
    pd_symbol_file_close(file);
    if (!parsed) return NULL;
    parsed->last_use = source->recording;
    parsed->next = texts->current;
    return texts->current = parsed;
}

void pd_age_texts(const pd_symbol_source *source, pd_parsed_texts *texts, bool frees_all) {
    pd_parsed_text *lists[] = {texts->earlier, texts->current};
    *texts = (pd_parsed_texts){0};
    for (size_t i = 0; i < PD_COUNT_OF(lists); i++) {
        for (pd_parsed_text *parsed = lists[i], *next; parsed; parsed = next) {
            next = parsed->next;
            if (frees_all || source->recording - parsed->last_use >= RECORDINGS_KEPT) {
                release(source->cx, parsed);
            } else {
                parsed->next = texts->earlier;
                texts->earlier = parsed;
            }
        }
    }
}
