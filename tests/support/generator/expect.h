/* Compares what the reader decodes with what the generator wrote. */
#ifndef TESTS_SUPPORT_EXPECT_H
#define TESTS_SUPPORT_EXPECT_H

#include "support/generator/damage.h"
#include "support/host/memory_host.h"

/* Writes the model in `layout`, reads it `chunk` bytes at a time, from a stream if `stream`, and
 * compares status, events, features, records and fields. NULL if all agree, or else the first
 * thing that does not. */
const char *test_first_difference(const tw_model *model, const tw_layout *layout, size_t chunk,
                                  bool stream);

/* The same for an image that is written already, and may be damaged. It must cost exactly what
 * `cost` says. */
const char *test_first_difference_in(const tw_model *model, const tw_layout *layout,
                                     const tw_image *image, test_source source,
                                     const tw_cost *cost);

#endif
