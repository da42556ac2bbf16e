/* Compares the fields that pd_visit_record lists, by their names, with the members of pd_record. */
#ifndef TESTS_SUPPORT_EXPECT_LISTING_H
#define TESTS_SUPPORT_EXPECT_LISTING_H

#include <perfdecode/reader.h>

/* The name of the first field that is missing or has another value, or NULL. */
const char *test_misnamed_field(const pd_reader *reader, const pd_record *record);

#endif
