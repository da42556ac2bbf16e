/* Damages generated recordings in the ways that the manual lists, and says what that must cost. */
#ifndef TESTS_SUPPORT_DAMAGE_H
#define TESTS_SUPPORT_DAMAGE_H

#include "support/generator/generator.h"
#include "support/host/memory_host.h"

typedef enum tw_fate { TW_KEPT, TW_LOST, TW_MAY_BE_LOST } tw_fate;

/* As an offset: neither it nor the length is known. */
#define TW_ANYWHERE UINT64_MAX

typedef struct tw_problem {
    const char *code;
    uint64_t offset, length;
} tw_problem;

enum { TW_MAX_PROBLEMS = 4 };

typedef struct tw_cost {
    pd_status status;
    tw_problem problems[TW_MAX_PROBLEMS];
    size_t problem_count;
    const char *may_add; /* a code of damage that may come any number of times besides */

    /* zstd may or may not hand out the start of a block that breaks off at `break_offset`. */
    tw_fate records[TW_MAX_GENERATED];
    uint64_t break_offset;
    bool lost_features[PD_FEATURE_COUNT];
    size_t spoiled_attr_size; /* which an attr gives for itself, unless 0 */
} tw_cost;

/* Set the first three members, to a model that is `easy_to_salvage` and a layout that suits it. A
 * kind of damage changes those as it needs, and sets the others. Free the image and the model. */
typedef struct tw_damaged {
    tw_choices *choices;
    tw_model *model;
    tw_layout layout;
    tw_image image;
    size_t missing_part; /* of the image, unless 0 */
    tw_cost cost;
} tw_damaged;

/* Each returns false if the cost is not known, as when some bytes look like a record by chance. */
typedef bool tw_damage(tw_damaged *d);

/* Of the container. */
tw_damage tw_cut_anywhere, tw_leave_unfinished, tw_misplace_data, tw_spoil_header,
    tw_spoil_attr_size, tw_spoil_feature, tw_add_stray_bytes, tw_lose_part;

/* Of the records, in up to TW_MAX_PROBLEMS places. */
tw_damage tw_spoil_records;

/* Of the compressed stream. */
tw_damage tw_interrupt_stream;

/* Replaces the model by one whose payloads hold records, and loses the headers of some samples. */
tw_damage tw_expose_stale_records;

test_source tw_source_of_damaged(const tw_damaged *d);

/* For the kinds of damage themselves. */
void tw_write_for_damage(tw_damaged *d);
void tw_expect(tw_damaged *d, const char *code, uint64_t offset, uint64_t length);

/* Loses the records before `end` that the first `size` bytes of the image are not enough for. */
void tw_lose_after(tw_damaged *d, size_t size, size_t end);

/* Where an uncompressed or a compressed record of the image starts, or the last one ends. It is the
 * last such place up to `offset`. The sizes before it must be true. */
size_t tw_boundary_before(const tw_image *image, size_t offset);

#endif
