/* Parsers of the options whose values are words from a list. values.h declares them. */
#include "common/cursor.h"
#include "job/values.h"

/* Each word has the value at its place. 0 if it is none of them. */
static uint32_t value_of(pd_bytes word, const char *words, const uint8_t *values) {
    pd_cursor c = pd_cursor_over(pd_string(words), false);
    for (uint32_t place = 0; c.left; place++)
        if (pd_bytes_equal(pd_take_until(&c, ' '), word))
            return values ? values[place] : 1u << place;
    return 0;
}

const char *job_parse_sort_keys(void *member, const char *value) {
    static const char words[] =
        "function sym symbol module dso thread comm process pid cpu file srcfile line srcline";
    static const uint8_t keys[] = {PD_BY_FUNCTION, PD_BY_FUNCTION, PD_BY_FUNCTION, PD_BY_MODULE,
                                   PD_BY_MODULE,   PD_BY_THREAD,   PD_BY_THREAD,   PD_BY_PROCESS,
                                   PD_BY_PROCESS,  PD_BY_CPU,      PD_BY_FILE,     PD_BY_FILE,
                                   PD_BY_LINE,     PD_BY_LINE};
    pd_job *job = member;
    _Static_assert(sizeof job->sort > PD_BY_LINE, "there is room for each key once, and the end");
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    do {
        uint8_t key = (uint8_t)value_of(pd_take_until(&text, ','), words, keys);
        if (!key) return "needs keys among function, module, thread, process, cpu, file and line";
        size_t at = 0;
        while (job->sort[at] && job->sort[at] != key) at++;
        job->sort[at] = key;
    } while (text.left);
    return job->function[0] ? "does not go with a function" : NULL;
}

const char *job_parse_function(void *member, const char *value) {
    pd_job *job = member;
    if (job->function[0]) return "can be given only once";
    if (!*value || strlen(value) >= sizeof job->function)
        return "needs a name of at most 511 bytes; a part will do";
    memcpy(job->function, value, strlen(value) + 1);
    return job->sort[0] ? "does not go with keys to sort by" : NULL;
}

/* In a URL's query, a plus arrives as a space. */
const char *job_parse_fields(void *member, const char *value) {
    static const char words[] =
        "comm pid tid cpu time period event trace ip sym symoff dso srcline";
    pd_field_changes *changes = member;
    pd_cursor text = pd_cursor_over(pd_string(value), false);
    if (!strchr("+- ", pd_peek(&text))) *changes = (pd_field_changes){.removed = UINT32_MAX};
    do {
        bool removes = pd_accept(&text, "-");
        if (!removes) (void)(pd_accept(&text, "+") || pd_accept(&text, " "));
        uint32_t field = value_of(pd_take_until(&text, ','), words, NULL);
        if (!field)
            return "takes comm, pid, tid, cpu, time, period, event, trace, ip, sym, symoff, dso "
                   "and srcline; "
                   "`perfdecode records` has every other field";
        changes->added = removes ? changes->added & ~field : changes->added | field;
        if (removes) changes->removed |= field;
    } while (text.left);
    return NULL;
}
