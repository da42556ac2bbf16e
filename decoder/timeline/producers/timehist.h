/* The values that the samples of `timehist` have, by their places in the attachment. No key reads
 * them, since they are only for the columns of perf sched timehist. */
#ifndef PD_TIMELINE_PRODUCERS_TIMEHIST_H
#define PD_TIMELINE_PRODUCERS_TIMEHIST_H

#define PD_TIMEHIST_EVENT "timehist"

enum { PD_TIMEHIST_WAIT, PD_TIMEHIST_DELAY };

#endif
