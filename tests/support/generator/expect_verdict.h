/* The problems that a generated recording must have, and no others. */
#ifndef TESTS_SUPPORT_EXPECT_VERDICT_H
#define TESTS_SUPPORT_EXPECT_VERDICT_H

#include <perfdecode/reader.h>

#include "support/generator/damage.h"

/* The code of a problem that is missing, misplaced or made up; NULL if the verdict is right.
 * `was_read` has an item for each record. */
const char *test_wrong_problem(const pd_reader *reader, const tw_model *model,
                               const tw_layout *layout, const tw_cost *cost, const bool *was_read);

#endif
