#include "job/perf_spellings.h"

#include "common/words.h"
#include "job/values.h"

static const job_spelling spellings[] = {
    {"sched", "latency lat", "report", "--event=runqueue", "thread"},
    {"sched", "timehist", "script", "--event=timehist", NULL},
    {"trace", "-s --summary", "report", "--event=syscalls", "thread,syscall"},
    {"report", "-b --branch-stack", "report", "--event=taken-branches", "from,to"},
    {"report", "--mem-mode", "report", "--weight=latency", "memory,function"},
    {"mem", "report rep", "report", "--weight=latency", "memory,function"}};

const job_spelling *job_respell(char **words) {
    for (const job_spelling *row = spellings; *words && row < spellings + PD_COUNT_OF(spellings);
         row++) {
        if (strcmp(*words, row->first) != 0) continue;
        for (char **word = words + 1; *word && strcmp(*word, "--") != 0; word++) {
            if (!pd_is_word_in(pd_string(*word), row->second)) continue;
            *words = (char *)row->command; /* no word is ever written to */
            *word = (char *)row->flag;
            return row;
        }
    }
    return NULL;
}

void job_apply_spelling(const job_spelling *spelling, job_settings *settings) {
    if (!spelling || !spelling->sort || job_has_sort_key(settings) || settings->job.function[0])
        return;
    (void)job_parse_sort_keys(settings, spelling->sort);
    if (settings->job.children == PD_CHILDREN_DEFAULT) settings->job.children = PD_CHILDREN_NONE;
}
