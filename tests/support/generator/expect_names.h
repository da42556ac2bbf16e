/* The names that a generated recording gives to its events. */
#ifndef TESTS_SUPPORT_EXPECT_NAMES_H
#define TESTS_SUPPORT_EXPECT_NAMES_H

#include "support/generator/generator.h"

/* `was_read` has an item for each record. `is_described` means that a feature names the event. */
bool test_is_named_rightly(const pd_event *event, const tw_model *model, const bool *was_read,
                           bool is_described);

#endif
