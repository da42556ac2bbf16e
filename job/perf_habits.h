/* What to use in place of those flags and commands of perf that perfdecode does not take. */
#ifndef JOB_PERF_HABITS_H
#define JOB_PERF_HABITS_H

/* `word` is as typed, such as "--dsos=libc.so.6", "-g" or "evlist". NULL if it is not perf's. */
const char *job_advice_on_perf_word(const char *word);

#endif
