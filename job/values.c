#include "job/values.h"

#include <perfdecode/record.h>

#include "common/cursor.h"
#include "job/quantities.h"
#include "job/settings.h"

const char *job_parse_switch(void *member, const char *value) {
    bool on = !value || !*value || strcmp(value, "1") == 0 || strcmp(value, "true") == 0;
    if (!on && strcmp(value, "0") != 0 && strcmp(value, "false") != 0) return "takes no value";
    *(bool *)member = on;
    return NULL;
}

const char *job_parse_bare_switch(void *member, const char *value) {
    return value ? "takes no value" : job_parse_switch(member, NULL);
}

const char *job_parse_path(void *member, const char *value) {
    const char **path = member;
    if (*path) return "can be given only once";
    *path = value;
    return *value ? NULL : "needs a file name";
}

const char *job_parse_symbols(void *member, const char *value) {
    job_arguments *given = member;
    if (given->symbol_count == JOB_MAX_SYMBOL_DIRECTORIES) return "takes at most 32 paths";
    given->symbols[given->symbol_count++] = value;
    return NULL;
}

static const char *choose(pd_choice *choice, uint64_t first, uint64_t last) {
    if (choice->count == PD_MAX_CHOICES) return "takes at most 64 items";
    choice->ranges[choice->count].first = (uint32_t)first;
    choice->ranges[choice->count++].last = (uint32_t)last;
    return NULL;
}

const char *job_parse_numbers(void *member, const char *value) {
    static const char wrong[] = "needs numbers or ranges, such as 1,4-7";
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    do {
        uint64_t first;
        if (!quantity_take_whole(&text, UINT32_MAX, &first)) return wrong;
        uint64_t last = first;
        if (pd_accept(&text, "-") && !quantity_take_whole(&text, UINT32_MAX, &last)) return wrong;
        const char *error = last < first ? wrong : choose(member, first, last);
        if (error) return error;
    } while (pd_accept(&text, ","));
    return text.left ? wrong : NULL;
}

static bool find_record_type(pd_bytes word, uint32_t *type) {
    char name[64] = "";
    if (word.size >= sizeof name) return false;
    pd_copy_into(name, sizeof name, word);
    return pd_record_type_named(name, type);
}

const char *job_parse_record_types(void *member, const char *value) {
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    const char *error = NULL;
    do {
        uint32_t type;
        if (!find_record_type(pd_take_until(&text, ','), &type))
            return "needs record types, such as SAMPLE,MMAP2 or TYPE_200";
        error = choose(member, type, type);
    } while (!error && text.left);
    return error;
}

const char *job_parse_names(void *member, const char *value) {
    char *names = member;
    size_t used = strlen(names);
    if (!*value) return "needs a name";
    if (strlen(value) + (used ? used + 1 : 0) >= PD_MAX_NAME) return "takes at most 255 bytes";
    if (used) names[used++] = ',';
    memcpy(names + used, value, strlen(value) + 1);
    return NULL;
}

const char *job_parse_name(void *member, const char *value) {
    return *(char *)member ? "can be given only once" : job_parse_names(member, value);
}

const char *job_parse_input_name(void *member, const char *value) {
    pd_job *job = member;
    if (!*value || strlen(value) >= PD_MAX_NAME) return "needs 1 to 255 bytes";
    memcpy(job->input_name, value, strlen(value) + 1);
    return NULL;
}

/* In a URL's query, a plus arrives as a space. */
static bool accept_plus(pd_cursor *text) {
    return pd_accept(text, "+") || pd_accept(text, " ");
}

const char *job_parse_span(void *member, const char *value) {
    static const char wrong[] = "needs FROM,TO in seconds, such as 120.5,121 or +2,";
    pd_filter *filter = member;
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    uint64_t from = 0, to = 0;
    bool from_is_relative = accept_plus(&text);
    if ((from_is_relative || pd_peek(&text) != ',') && !quantity_take_seconds(&text, &from))
        return wrong;
    if (!pd_accept(&text, ",")) return wrong;
    bool to_is_relative = accept_plus(&text);
    if (to_is_relative || text.left) {
        if (!quantity_take_seconds(&text, &to) || text.left) return wrong;
        if ((to < from && from_is_relative == to_is_relative) || to == 0)
            return "needs a TO that is above 0 and not before FROM";
    }
    filter->from = from;
    filter->to = to;
    filter->from_is_relative = from_is_relative;
    filter->to_is_relative = to_is_relative;
    return NULL;
}

const char *job_parse_rows(void *member, const char *value) {
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    uint64_t rows = UINT32_MAX;
    bool read = pd_accept(&text, "all") || quantity_take_whole(&text, UINT32_MAX, &rows);
    if (!read || text.left || rows == 0) return "needs a number above 0, or all";
    *(uint32_t *)member = (uint32_t)rows;
    return NULL;
}

const char *job_parse_limit(void *member, const char *value) {
    return quantity_parse_size(value, member) ? NULL : "needs a size, such as 512M, or none";
}

const char *job_parse_memory_limit(void *member, const char *value) {
    const char *error = job_parse_limit(member, value);
    return error || *(uint64_t *)member ? error : "needs a size above 0";
}

const char *job_parse_time_limit(void *member, const char *value) {
    bool read = quantity_parse_duration(value, member) && *(uint64_t *)member;
    return read ? NULL : "needs a time of 1 ms or more, such as 30, 0.5 or 10m, or none";
}

/* A limit that the user gives is absolute: it does not grow with the input. */
const char *job_parse_expansion_limit(void *member, const char *value) {
    pd_limits *limits = member;
    limits->expansion_ratio = 0;
    const char *error = job_parse_limit(&limits->max_expansion, value);
    /* The library would take 0 for its default. */
    limits->max_expansion = pd_max(limits->max_expansion, 1);
    return error;
}

const char *job_parse_output_limit(void *member, const char *value) {
    job_settings *settings = member;
    settings->output_ratio = 0;
    return job_parse_limit(&settings->max_output, value);
}

static const char *set_inlining(pd_inlining *inlining, const char *value, bool means_on) {
    bool is_set;
    const char *error = job_parse_switch(&is_set, value);
    if (!error) *inlining = is_set == means_on ? PD_INLINE_ON : PD_INLINE_OFF;
    return error;
}

const char *job_parse_inline(void *member, const char *value) {
    return set_inlining(member, value, true);
}

const char *job_parse_no_inline(void *member, const char *value) {
    return set_inlining(member, value, false);
}

static const char *set_children(pd_children *children, const char *value, pd_children meaning) {
    bool is_set;
    const char *error = job_parse_switch(&is_set, value);
    if (!error) *children = is_set ? meaning : PD_CHILDREN_DEFAULT;
    return error;
}

const char *job_parse_children(void *member, const char *value) {
    return set_children(member, value, PD_CHILDREN_FIRST);
}

const char *job_parse_no_children(void *member, const char *value) {
    return set_children(member, value, PD_CHILDREN_NONE);
}

/* The word has been taken from the list that `inputs` reuses, so there is room. */
const char *job_parse_input(void *member, const char *value) {
    job_arguments *given = member;
    given->inputs[given->input_count++] = (char *)value;
    return NULL;
}

const char *job_parse_nothing(void *member, const char *value) {
    (void)member;
    return value ? "takes no value" : NULL;
}
