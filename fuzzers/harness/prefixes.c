#include "harness/prefixes.h"

#include "reader/salvage.h"

/* Salvage looks ahead, so what it finds in a damaged file depends on where that ends. A type
 * that no writer would use is damage too, though it is let pass while its record is whole. */
static bool is_sound(const test_reading *whole) {
    for (size_t i = 0; i < whole->record_count; i++)
        if (!pd_is_plausible_type(whole->records[i].type)) return false;
    for (size_t i = 0; i < whole->verdict.problem_count; i++) {
        const pd_problem *problem = &whole->verdict.problems[i];
        if (problem->severity != PD_WARNING &&
            problem != test_problem(&whole->verdict, "misframed-chain"))
            return false;
    }
    return whole->record_count > 0;
}

/* Near the end of a record, as often as anywhere. */
static size_t choose_cut(tw_choices *choices, const test_reading *whole, size_t size) {
    if (whole->wrapper || !whole->record_count || tw_one_in(choices, 2))
        return fuzz_cut(choices, size);
    const test_seen *record = &whole->records[tw_below(choices, whole->record_count)];
    return tw_least(record->offset + record->size + 9 - tw_below(choices, 17), size);
}

/* An inner record is whole at the latest with the compressed record that follows it. */
static size_t count_whole(const test_reading *whole, size_t cut) {
    size_t count = 0;
    for (size_t i = 0; i < whole->record_count; i++) {
        const test_seen *record = &whole->records[i];
        if (record->compressed) continue;
        if (record->offset + record->size > cut) break;
        count = i + 1;
    }
    return count;
}

enum { HEADER_SIZE = 8, ATTR_ENTRY_SIZE = 16, ATTRS = 24, ATTRS_SIZE = 32, DATA = 40 };

static uint64_t word_at(pd_bytes file, size_t at) {
    tw_buffer view = {(uint8_t *)file.data, file.size, .big_endian = file.data[0] == '2'};
    return tw_get(&view, at, 8);
}

/* `perf inject` can put the attrs after the records, which a cut then leaves unreadable. */
static bool attrs_lie_before(pd_bytes file, size_t cut) {
    uint64_t data = word_at(file, DATA);
    return word_at(file, HEADER_SIZE) == 16 || (data <= cut && word_at(file, ATTRS) < data);
}

/* Whether each event has an attr and ids that lie before the records. */
static bool events_lie_before(pd_bytes file, size_t event_count) {
    uint64_t entry = word_at(file, ATTR_ENTRY_SIZE);
    if (word_at(file, ATTRS) > word_at(file, DATA)) return false;
    if (!entry || word_at(file, ATTRS_SIZE) / entry != event_count) return false;
    for (size_t i = 1; i <= event_count; i++) {
        size_t end = (size_t)(word_at(file, ATTRS) + i * entry);
        uint64_t offset = word_at(file, end - 16), size = word_at(file, end - 8);
        if (size < 8 || offset + size > word_at(file, DATA)) return false;
    }
    return true;
}

/* What lies after the records can hold the first of them, ids that the attrs lack, or two
 * descriptions of an event that contradict each other. */
static bool lost_what_records_need(pd_bytes file, const test_reading *part,
                                   const test_reading *whole) {
    if (part->has_init_map != whole->has_init_map) return true;
    return part->event_count && part->layouts_hash != whole->layouts_hash &&
           whole->container == PD_CONTAINER_FILE &&
           (whole->wrapper || !events_lie_before(file, whole->event_count));
}

enum { LONGEST_TRAILER = 48 }; /* the sample_id, which follows the spare bytes */

/* Records in another's spare bytes that go on to the cut look like records after a wrong size, so
 * they are salvaged. The readings must agree up to there, and the damage must be reported. */
static bool salvaged_from_spare_bytes(const test_reading *part, const test_reading *whole) {
    size_t shared = test_shared_records(part, whole);
    if (shared == part->record_count || shared == whole->record_count) return false;
    const test_seen *holder = &whole->records[shared];
    uint64_t end = holder->offset + holder->size, found_at = part->records[shared].offset;
    const pd_problem *skipped = test_problem(&part->verdict, "skipped-bytes");
    return holder->extra_size && skipped && skipped->offset == holder->offset && found_at < end &&
           end - found_at <= holder->extra_size + LONGEST_TRAILER;
}

void fuzz_require_prefix(pd_bytes file, const test_reading *whole, tw_choices *choices) {
    size_t cut = choose_cut(choices, whole, file.size);
    test_source source = test_source_over((pd_bytes){file.data, cut});
    source.stream = tw_one_in(choices, 4);
    test_reading part = fuzz_read(source);
    /* Without its attr, only the record after a sample vouches for it; an unknown one cannot. */
    bool unvouched = test_problem(&part.verdict, "sample-without-event") &&
                     test_problem(&whole->verdict, "unknown-content");
    if (is_sound(whole) && !unvouched && !lost_what_records_need(file, &part, whole) &&
        !salvaged_from_spare_bytes(&part, whole) && part.verdict.status != PD_LIMIT) {
        REQUIRE(test_is_prefix(&part, whole), "a prefix gives a prefix");
        REQUIRE(whole->wrapper || !attrs_lie_before(file, cut) ||
                    part.record_count >= count_whole(whole, cut),
                "a prefix gives every whole record");
    }
    test_reading_free(&part);
}
