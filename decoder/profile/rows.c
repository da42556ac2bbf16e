#include "profile/rows.h"

#include "base/hash.h"
#include "common/digits.h"
#include "profile/command_line.h"
#include "profile/stack_faults.h"

enum { ROWS_IN_CACHE = PD_OR_TINY(4096, 2) }; /* so few need no prefetching */

/* The members that tell rows apart, without the padding after them. */
enum { ROW_KEY_SIZE = offsetof(pd_row, labels) + sizeof(uint32_t) };

/* Some samples, each as a row of its own. */
struct batch {
    size_t count;
    pd_row rows[PD_BATCH];
    uint64_t times[PD_BATCH];
    uint32_t hashes[PD_BATCH];
    uint32_t numbers[PD_BATCH]; /* of the profile's rows, once the samples are in those */
};

/* Returns the number of the row that has taken the weight. A row whose period would overflow is
 * followed by a new one, which takes its place in the index. */
static PD_ALWAYS_INLINE uint32_t add_row(pd_profile *profile, pd_hash_index *index,
                                         const pd_row *row, uint32_t hash) {
    pd_hash_probe probe = pd_hash_probe_for(index, hash);
    uint32_t number, next = (uint32_t)profile->rows.count;
    while ((number = pd_hash_probe_next(&probe)) != PD_NONE) {
        pd_row *known = &PD_AT(&profile->rows, number);
        if (memcmp(known, row, ROW_KEY_SIZE) != 0) continue;
        if (known->weight.period > ~row->weight.period) break;
        pd_weight_add(&known->weight, row->weight);
        return number;
    }
    if (number == PD_NONE)
        pd_hash_index_add(index, &probe, next);
    else
        pd_hash_index_replace(index, &probe, next);
    PD_APPEND_RESERVED(&profile->rows, *row);
    return next;
}

static inline uint32_t hash_of(const pd_context *cx, const pd_row *row) {
    uint64_t seed = cx->options.seed;
    uint64_t hash = pd_hash_pair(seed, (uint64_t)row->stack.callers << 32 | row->stack.leaf,
                                 (uint64_t)row->event << 32 | row->thread);
    return (uint32_t)(row->labels ? pd_hash_pair(seed, hash, row->labels) : hash);
}

static bool reserve_rows(pd_profile *profile, pd_hash_index *index, size_t count) {
    uint64_t more =
        profile->rows.count < PD_NONE - PD_BATCH ? count : UINT64_MAX; /* past 32 bits, refused */
    return pd_hash_index_reserve(profile->cx, index, count) &&
           PD_RESERVE(profile->cx, &profile->rows, more);
}

uint32_t pd_add_row(pd_profile *profile, pd_hash_index *index, const pd_row *row) {
    return reserve_rows(profile, index, 1) ? add_row(profile, index, row, hash_of(profile->cx, row))
                                           : PD_NONE;
}

static void fetch_slots(const pd_profile *profile, const pd_hash_index *index,
                        struct batch *restrict batch) {
    for (size_t i = 0; i < batch->count; i++)
        batch->hashes[i] = hash_of(profile->cx, &batch->rows[i]);
    for (size_t i = 0; i < batch->count && profile->rows.count > ROWS_IN_CACHE; i++)
        pd_hash_index_prefetch(index, batch->hashes[i]);
}

static void fetch_rows(const pd_profile *profile, const pd_hash_index *index,
                       const struct batch *batch) {
    for (size_t i = 0; i < batch->count && profile->rows.count > ROWS_IN_CACHE; i++) {
        uint32_t likely = pd_hash_index_first(index, batch->hashes[i]);
        if (likely == PD_NONE) continue;
        pd_prefetch(&PD_AT(&profile->rows, likely).stack);
        pd_prefetch(&PD_AT(&profile->rows, likely).weight.period);
    }
}

/* The sample's time; 0 if it has none, or one that perf made up. */
static inline uint64_t time_at(const struct batch *batch, size_t i) {
    return batch->times[i] < PD_OFF_CPU_END_TIME ? batch->times[i] : 0;
}

static inline bool is_wait(const pd_profile *profile, const pd_row *row) {
    return pd_is_produced(row->event) && pd_producers[row->event]->measures_spans &&
           !profile->weight_key.size;
}

/* False if there is no memory. */
static bool add_batch(pd_profile *profile, pd_hash_index *index, struct batch *restrict batch) {
    if (!reserve_rows(profile, index, batch->count)) return false;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const pd_row *row = &batch->rows[i];
        batch->numbers[i] = add_row(profile, index, row, batch->hashes[i]);
        if (PD_UNLIKELY(is_wait(profile, row)))
            pd_note_span(profile, &PD_AT(&profile->rows, batch->numbers[i]),
                         (pd_longest){row->weight.period, time_at(batch, i) - row->weight.period});
    }
    return true;
}

/* The length of a recording shows only at its end. So a bucket starts as one nanosecond, and
 * doubles whenever a sample lies past the last bucket. */
static void count_activity(pd_activity *activity, uint64_t time, bool is_recorded) {
    if (!activity->start_time) activity->start_time = time;
    uint64_t offset = time - pd_min(activity->start_time, time);
    for (; offset >> activity->bucket_bits >= PD_ACTIVITY_BUCKETS; activity->bucket_bits++) {
        for (size_t i = 1; i < PD_ACTIVITY_BUCKETS; i++) {
            activity->samples[i / 2] += activity->samples[i];
            activity->samples[i] = 0;
        }
        activity->bucket_count = (activity->bucket_count + 1) / 2;
    }
    uint32_t bucket = (uint32_t)(offset >> activity->bucket_bits);
    activity->bucket_count = (uint32_t)pd_max(activity->bucket_count, bucket + 1);
    activity->samples[bucket] += is_recorded;
}

/* The axis starts where --time does, and counts from the same sample, so that the two agree. */
static void start_axis(pd_time_axis *axis, const pd_sample_filter *filter, uint64_t first_kept) {
    const pd_filter *wanted = filter->wanted;
    axis->origin = filter->first_time ? pd_min(filter->first_time, first_kept) : first_kept;
    uint64_t from = pd_add_capped(wanted->from, wanted->from_is_relative ? axis->origin : 0);
    axis->start = pd_max(axis->origin, pd_min(from, first_kept));
}

static void note_times(pd_profile_builder *builder, pd_grouping grouping,
                       const struct batch *batch) {
    pd_profile *profile = &builder->profile;
    for (size_t i = 0; i < batch->count && grouping.counts_activity; i++)
        if (time_at(batch, i))
            count_activity(&profile->activity, batch->times[i],
                           !pd_is_produced(batch->rows[i].event));
    if (!grouping.by_time) return;
    for (size_t i = 0; i < batch->count && !profile->axis.start; i++)
        start_axis(&profile->axis, &builder->timeline.filter, time_at(batch, i));
    pd_axis_sample timed[PD_BATCH];
    for (size_t i = 0; i < batch->count; i++)
        timed[i] = (pd_axis_sample){batch->numbers[i], is_wait(profile, &batch->rows[i]),
                                    time_at(batch, i), batch->rows[i].weight.period};
    pd_time_axis_add(profile->cx, &profile->axis, timed, batch->count, profile->rows.count);
}

/* The thread that stands for all that have its name. */
static uint32_t first_of_name(pd_profile_builder *builder, pd_index_list *firsts, uint32_t thread) {
    uint32_t name = PD_AT(&builder->timeline.processes.named_threads, thread).name;
    if (!PD_EXTEND(builder->profile.cx, firsts, (size_t)name + 1)) return thread;
    if (!PD_AT(firsts, name)) PD_AT(firsts, name) = thread + 1;
    return PD_AT(firsts, name) - 1;
}

/* The plain twin of pd_builder_next_cached, for one sample. False at the end. */
static bool read_row(pd_profile_builder *builder, pd_row *row, uint64_t *time) {
    const pd_timed_sample *sample = pd_builder_next(builder, &row->stack);
    if (!sample) return false;
    row->event = sample->event;
    row->thread = sample->named_thread;
    if (PD_UNLIKELY(builder->profile.label_keys.count))
        row->labels = pd_labels_of(pd_builder_subject(builder, sample));
    row->weight = (pd_weight){1, sample->entry.as.sample.period};
    *time = sample->entry.time;
    return true;
}

/* Reads fewer than PD_BATCH samples only at the end. Until then, rows have the timeline's numbers
 * for their events. */
static void read_batch(pd_profile_builder *builder, pd_grouping grouping, pd_index_list *firsts,
                       struct batch *batch) {
    const pd_profile *profile = &builder->profile;
    uint64_t *times = batch->times;
    size_t count = 0;
    while (count < PD_BATCH) {
        size_t cached = profile->label_keys.count
                            ? 0
                            : pd_builder_next_cached(builder, batch->rows + count, times + count,
                                                     PD_BATCH - count);
        if (!cached && !read_row(builder, &batch->rows[count], &times[count])) break;
        count += cached ? cached : 1;
    }
    batch->count = count;
    for (size_t i = 0; i < count; i++) {
        pd_row *row = &batch->rows[i];
        if (grouping.threads != PD_THREADS_APART)
            row->thread = grouping.threads == PD_THREADS_BY_NAME
                              ? first_of_name(builder, firsts, row->thread)
                              : 0;
        pd_note_period(&builder->sampling, row->event, row->weight.period);
    }
}

/* Adding a sample to its row misses the cache twice: in the index, and then at the row. So three
 * batches are under way, and what one has asked for arrives while the next is read. */
static void read_rows(pd_profile_builder *builder, pd_grouping grouping) {
    pd_profile *profile = &builder->profile;
    pd_hash_index index = {0};
    pd_index_list firsts = {0};
    struct batch batches[3] = {0};
    struct batch *newest = &batches[0], *middle = &batches[1], *oldest = &batches[2];
    for (bool has_ended = false; !has_ended || middle->count || oldest->count;) {
        newest->count = 0;
        if (!has_ended) read_batch(builder, grouping, &firsts, newest);
        has_ended = newest->count < PD_BATCH;
        fetch_slots(profile, &index, newest);
        fetch_rows(profile, &index, middle);
        if (add_batch(profile, &index, oldest)) note_times(builder, grouping, oldest);
        struct batch *added = oldest;
        oldest = middle;
        middle = newest;
        newest = added;
    }
    pd_hash_index_release(profile->cx, &index);
}

/* As in perf report, a thread's first name also goes to the samples that came before it. */
static void apply_later_names(pd_profile *profile, const pd_process_table *processes) {
    for (size_t i = 0; i < profile->rows.count && processes->named_later.count; i++) {
        uint32_t *thread = &PD_AT(&profile->rows, i).thread;
        uint32_t later = pd_table_get(&processes->named_later, 0,
                                      PD_AT(&processes->named_threads, *thread).name);
        if (later != PD_NONE) *thread = later;
    }
}

static bool has_replaced_file(const pd_profile *profile) {
    for (size_t i = 0; i < profile->modules.count; i++)
        if (PD_AT(&profile->modules, i).is_replaced) return true;
    return false;
}

static bool is_in_replaced_file(const pd_profile *profile, uint32_t location) {
    return PD_AT(&profile->modules, PD_AT(&profile->locations, location).module).is_replaced;
}

/* That a file was replaced may show only after its stacks have been unwound, by the later file's
 * call-frame information. So such stacks are cut where they first reach the earlier file. */
static void cut_stacks_at_replaced_files(pd_profile *profile, const pd_recording *recording) {
    pd_index_list kept = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        pd_row *row = &PD_AT(&profile->rows, i);
        uint32_t event = PD_AT(&profile->events, row->event).stack_event;
        if (!(recording->events[event]->attr.sample_type & PD_SAMPLE_STACK_USER)) continue;
        pd_location_list callers = pd_callers(profile, row->stack.callers);
        uint32_t last = row->stack.leaf;
        PD_CLEAR(&kept);
        while (!is_in_replaced_file(profile, last) && kept.count < callers.count) {
            last = PD_AT(&callers, kept.count);
            if (!PD_APPEND(profile->cx, &kept, last)) return;
        }
        if (is_in_replaced_file(profile, last) && PD_APPEND(profile->cx, &kept, PD_TRUNCATED))
            row->stack.callers =
                pd_intern(profile->cx, &profile->caller_lists,
                          pd_bytes_at(kept.items, kept.count * sizeof *kept.items));
    }
}

struct wide_sum {
    uint64_t high, low;
};

/* Sums of periods must fit in 63 bits, as pprof's do. Where an event's would not, all its periods
 * are divided by one power of two, which keeps their shares. No later sum can then overflow. */
bool pd_fit_periods(pd_profile *profile) {
    bool all_fit = true;
    for (size_t i = 0; i < profile->events.count; i++)
        all_fit &= PD_AT(&profile->events, i).weight.period <= INT64_MAX;
    if (all_fit) return true;

    PD_VECTOR(struct wide_sum) sums = {0};
    if (!PD_EXTEND(profile->cx, &sums, profile->events.count)) return false;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        struct wide_sum *sum = &PD_AT(&sums, row->event);
        sum->high += sum->low > ~row->weight.period;
        sum->low += row->weight.period;
    }
    pd_index_list shifts = {0};
    if (!PD_EXTEND(profile->cx, &shifts, sums.count)) return false;
    for (size_t i = 0; i < sums.count; i++) {
        pd_profile_event *event = &PD_AT(&profile->events, i);
        uint64_t excess = PD_AT(&sums, i).high << 1 | PD_AT(&sums, i).low >> 63;
        while (excess >> PD_AT(&shifts, i)) PD_AT(&shifts, i)++;
        event->weight.period = 0;
        if (excess)
            pd_report(profile->cx, PD_CODE_WEIGHT_OVERFLOW, pd_at(0),
                      "the periods of %.*s overflow when added up, so the profile has them divided "
                      "by %s; their shares are unchanged",
                      PD_TEXT(event->name), pd_group_digits(UINT64_C(1) << PD_AT(&shifts, i)).text);
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        pd_row *row = &PD_AT(&profile->rows, i);
        row->weight.period >>= PD_AT(&shifts, row->event);
        PD_AT(&profile->events, row->event).weight.period += row->weight.period;
    }
    for (size_t i = 0; i < profile->axis.spans.count; i++) {
        pd_span *span = &PD_AT(&profile->axis.spans, i);
        span->period >>= PD_AT(&shifts, PD_AT(&profile->rows, span->row).event);
    }
    return true;
}

static bool add_up_events(pd_profile *profile, const pd_timeline *timeline) {
    const pd_recording *recording = pd_reader_recording(timeline->reader);
    for (size_t i = 0; i < recording->event_count; i++)
        if (!pd_list_event(profile->cx, &profile->events, recording->events[i])) return false;
    bool has_rows[PD_PRODUCER_COUNT] = {0};
    for (size_t i = 0; i < profile->rows.count; i++)
        if (pd_is_produced(PD_AT(&profile->rows, i).event))
            has_rows[PD_AT(&profile->rows, i).event] = true;
    uint32_t numbers[PD_PRODUCER_COUNT]; /* that the produced events have in the profile */
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        numbers[i] = (uint32_t)profile->events.count;
        if (has_rows[i] &&
            !pd_list_produced_event(profile->cx, &profile->events, &timeline->productions[i]))
            return false;
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        pd_row *row = &PD_AT(&profile->rows, i);
        row->event =
            pd_is_produced(row->event) ? numbers[row->event] : row->event - PD_PRODUCER_COUNT;
        pd_weight_add(&PD_AT(&profile->events, row->event).weight, row->weight);
    }
    for (size_t i = 0; i < profile->events.count && profile->weight_key.size; i++)
        PD_AT(&profile->events, i).counts_time = PD_AT(&profile->events, i).measures_spans = false;
    if (!pd_merge_hybrid_events(profile->cx, &profile->events, recording)) return false;
    for (size_t i = 0; i < profile->rows.count && profile->events.count > 1; i++) {
        pd_row *row = &PD_AT(&profile->rows, i);
        row->event = PD_AT(&profile->events, row->event).merged_into;
    }
    profile->shown_event = pd_default_event(&profile->events);
    return pd_fit_periods(profile);
}

static bool describe_recording(pd_profile *profile, const pd_reader *reader, pd_bytes name) {
    const pd_recording *recording = pd_reader_recording(reader);
    const pd_tally *tally = pd_reader_tally(reader);
    pd_profile_recording facts = {pd_command_without_arguments(profile->cx, reader),
                                  recording->hostname,
                                  recording->os_release,
                                  recording->arch,
                                  recording->cpu_description,
                                  tally->samples,
                                  pd_lost_samples(tally),
                                  tally->dropped_by_bpf,
                                  pd_reader_data_size(reader),
                                  .has_times = tally->first_time <= tally->last_time,
                                  .lacks_stacks = pd_lacks_stacks(profile, recording),
                                  .name = name,
                                  .count = 1};
    if (facts.has_times) facts.duration = tally->last_time - tally->first_time;
    if (facts.has_times && recording->wall_clock)
        facts.wall_time = recording->wall_clock - recording->event_clock + tally->first_time;
    return PD_APPEND(profile->cx, &profile->recordings, pd_recording_copy(profile->cx, facts));
}

pd_profile *pd_profile_collect(pd_profile_builder *builder, pd_grouping grouping) {
    if (!builder) return NULL;
    pd_profile *profile = &builder->profile;
    const pd_reader *reader = builder->timeline.reader;
    read_rows(builder, grouping);
    PD_VECTOR_RELEASE(profile->cx, &profile->axis.latest);
    pd_builder_finish(builder);
    if (profile->cx->stopped) return NULL;
    if (grouping.threads != PD_THREADS_TOGETHER)
        apply_later_names(profile, &builder->timeline.processes);
    if (!add_up_events(profile, &builder->timeline) ||
        !describe_recording(profile, reader, builder->name))
        return NULL;
    if (has_replaced_file(profile) && builder->options.depth != PD_DEPTH_ADDRESS)
        cut_stacks_at_replaced_files(profile, pd_reader_recording(reader));
    if (profile->cx->stopped) return NULL;
    pd_report_sampling_faults(&builder->sampling, reader, profile);
    if (builder->options.checks_stacks)
        pd_report_stack_faults(profile, pd_reader_recording(reader));
    return profile->cx->stopped ? NULL : profile;
}

/* A counting sort. `next` has the place of the next row for each list of callers. */
bool pd_profile_group_by_callers(pd_profile *profile) {
    pd_context *cx = profile->cx;
    pd_index_list next = {0};
    __typeof__(profile->rows) old = profile->rows, grouped = {0};
    if (!PD_EXTEND(cx, &next, profile->caller_lists.strings.count + 1) ||
        !PD_RESERVE(cx, &grouped, old.count))
        return false;
    PD_ADD_UNSET(&grouped, old.count);
    for (size_t i = 0; i < old.count; i++) PD_AT(&next, PD_AT(&old, i).stack.callers + 1)++;
    for (size_t i = 1; i < next.count; i++) PD_AT(&next, i) += PD_AT(&next, i - 1);
    for (size_t i = 0; i < old.count; i++) {
        const pd_row *row = &PD_AT(&old, i);
        PD_AT(&grouped, PD_AT(&next, row->stack.callers)++) = *row;
    }
    PD_VECTOR_RELEASE(cx, &next);
    PD_VECTOR_RELEASE(cx, &old);
    profile->rows = grouped;
    return true;
}
