#ifndef PD_BASE_CHOICE_H
#define PD_BASE_CHOICE_H

#include <perfdecode/job.h>

static inline bool pd_is_chosen(const pd_choice *choice, uint32_t number) {
    for (uint32_t i = 0; i < choice->count && i < PD_MAX_CHOICES; i++)
        if (number >= choice->ranges[i].first && number <= choice->ranges[i].last) return true;
    return choice->count == 0;
}

#endif
