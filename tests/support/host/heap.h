/* Memory for the library under test, from malloc. */
#ifndef TESTS_SUPPORT_HEAP_H
#define TESTS_SUPPORT_HEAP_H

#include <perfdecode/host.h>

typedef struct test_heap {
    size_t held, peak;
    size_t largest_grown; /* of the blocks that were resized */
    size_t requests;
    size_t refuse_at; /* the request to refuse, counting from 1; 0 for none */
} test_heap;

pd_memory test_heap_memory(test_heap *heap);

#endif
