#include "profile/rows.h"

#include "base/hash.h"
#include "common/digits.h"
#include "profile/command_line.h"
#include "profile/stack_faults.h"

enum { ROWS_IN_CACHE = PD_OR_TINY(4096, 2) }; /* so few need no prefetching */

/* Finds the first `count` rows of the profile. Samples come in time order, so of the rows that
 * differ only in their bucket it needs just the latest, and stays as small as without buckets. A
 * row whose period would overflow is followed by a new one too. */
struct row_index {
    pd_hash_index latest;
    uint32_t count;
};

static void add_row(pd_profile *profile, struct row_index *index, const pd_row *row,
                    uint32_t hash) {
    pd_hash_probe probe = pd_hash_probe_for(&index->latest, hash);
    uint32_t number;
    while ((number = pd_hash_probe_next(&probe)) != PD_NONE) {
        pd_row *known = &PD_AT(&profile->rows, number);
        if (memcmp(known, row, offsetof(pd_row, bucket)) != 0) continue;
        if (known->bucket != row->bucket || known->weight.period > ~row->weight.period) break;
        pd_weight_add(&known->weight, row->weight);
        return;
    }
    if (number == PD_NONE)
        pd_hash_index_add(&index->latest, &probe, index->count);
    else
        pd_hash_index_replace(&index->latest, &probe, index->count);
    if (index->count == profile->rows.count) PD_ADD_UNSET(&profile->rows, 1);
    PD_AT(&profile->rows, index->count++) = *row;
}

static uint32_t hash_of(const pd_context *cx, const pd_row *row) {
    uint64_t seed = cx->options.seed;
    uint64_t hash = pd_hash_pair(seed, (uint64_t)row->stack.callers << 32 | row->stack.leaf,
                                 (uint64_t)row->event << 32 | row->thread);
    return (uint32_t)(row->labels ? pd_hash_pair(seed, hash, row->labels) : hash);
}

static void add_batch(pd_profile *profile, struct row_index *index, const pd_row *batch,
                      size_t count) {
    pd_context *cx = profile->cx;
    uint64_t more =
        index->count < PD_NONE - PD_BATCH ? count : UINT64_MAX; /* past 32 bits, refused */
    if (!pd_hash_index_reserve(cx, &index->latest, count) || !PD_RESERVE(cx, &profile->rows, more))
        return;
    uint32_t hashes[PD_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(cx, &batch[i]);
        pd_hash_index_prefetch(&index->latest, hashes[i]);
    }
    for (size_t i = 0; i < count && profile->rows.count > ROWS_IN_CACHE; i++) {
        uint32_t likely = pd_hash_index_first(&index->latest, hashes[i]);
        if (likely != PD_NONE) pd_prefetch(&PD_AT(&profile->rows, likely).weight);
    }
    for (size_t i = 0; i < count; i++) add_row(profile, index, &batch[i], hashes[i]);
}

static void merge_activity(pd_profile *profile, unsigned bits) {
    profile->bucket_bits += bits;
    for (uint64_t i = 1; i < PD_MAX_BUCKETS; i++) {
        uint64_t samples = profile->activity[i];
        profile->activity[i] = 0;
        profile->activity[i >> bits] += samples;
    }
}

/* Adds the rows again, in place: none moves to a later position than it had. */
static void merge_rows(pd_profile *profile, struct row_index *index, unsigned bits) {
    pd_hash_index_clear(&index->latest);
    index->count = 0;
    for (size_t start = 0; start < profile->rows.count; start += PD_BATCH) {
        pd_row batch[PD_BATCH];
        size_t count = pd_clamp(profile->rows.count - start, PD_BATCH);
        for (size_t i = 0; i < count; i++) {
            batch[i] = PD_AT(&profile->rows, start + i);
            batch[i].bucket = (uint32_t)((uint64_t)batch[i].bucket >> bits);
        }
        add_batch(profile, index, batch, count);
    }
    PD_TRUNCATE(&profile->rows, index->count);
}

/* The length of a recording shows only at its end. So a bucket starts as one nanosecond, and
 * whenever a batch reaches past the last bucket, the length doubles until it does not; the activity
 * and the rows so far are then merged into the longer buckets. A sample with no true time goes into
 * the first. */
static void choose_buckets(pd_profile *profile, struct row_index *index, bool by_time,
                           pd_row *batch, uint64_t *times, size_t count) {
    uint64_t latest = 0;
    for (size_t i = 0; i < count; i++) {
        if (times[i] >= PD_OFF_CPU_END_TIME) times[i] = 0;
        if (!profile->start_time) profile->start_time = times[i];
        if (times[i]) times[i] = pd_max(times[i], profile->start_time);
        latest = pd_max(latest, times[i]);
    }
    if (!latest) return;
    uint64_t last = (latest - profile->start_time) >> profile->bucket_bits;
    unsigned bits = 0;
    while (last >> bits >= PD_MAX_BUCKETS) bits++;
    last = pd_max(last, pd_max(profile->bucket_count, 1) - 1);
    profile->bucket_count = (uint32_t)(last >> bits) + 1;
    if (bits) merge_activity(profile, bits);
    if (bits && by_time) merge_rows(profile, index, bits);
    for (size_t i = 0; i < count; i++) {
        if (!times[i]) continue;
        uint32_t bucket = (uint32_t)((times[i] - profile->start_time) >> profile->bucket_bits);
        profile->activity[bucket] += !pd_is_produced(batch[i].event);
        if (by_time) batch[i].bucket = bucket;
    }
}

/* The thread that stands for all that have its name. */
static uint32_t first_of_name(pd_profile_builder *builder, pd_index_list *firsts, uint32_t thread) {
    uint32_t name = PD_AT(&builder->timeline.processes.named_threads, thread).name;
    if (!PD_EXTEND(builder->profile.cx, firsts, (size_t)name + 1)) return thread;
    if (!PD_AT(firsts, name)) PD_AT(firsts, name) = thread + 1;
    return PD_AT(firsts, name) - 1;
}

/* Returns how many samples it read, which is less than PD_BATCH only at the end. Until then, rows
 * have the timeline's numbers for their events. */
static size_t read_batch(pd_profile_builder *builder, pd_grouping grouping, pd_index_list *firsts,
                         pd_row *batch, uint64_t *times) {
    for (size_t count = 0; count < PD_BATCH; count++) {
        pd_row *row = &batch[count];
        const pd_timed_sample *sample = pd_builder_next(builder, &row->stack);
        if (!sample) return count;
        row->event = sample->event;
        row->thread = grouping.threads == PD_THREADS_APART ? sample->named_thread
                      : grouping.threads == PD_THREADS_BY_NAME
                          ? first_of_name(builder, firsts, sample->named_thread)
                          : 0;
        row->labels = PD_UNLIKELY(builder->profile.label_keys.count)
                          ? pd_labels_of(pd_builder_subject(builder, sample))
                          : 0;
        row->bucket = 0;
        row->weight = (pd_weight){1, sample->entry.as.sample.period};
        times[count] = sample->entry.time;
        pd_note_period(&builder->sampling, row->event, row->weight.period);
    }
    return PD_BATCH;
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

static bool is_in_replaced_file(const pd_profile *profile, uint32_t location) {
    return PD_AT(&profile->modules, PD_AT(&profile->locations, location).module).is_replaced;
}

/* That a file was replaced may show only after its stacks have been unwound, by the later file's
 * call-frame information. So such stacks are cut where they first reach the earlier file. */
static void cut_stacks_at_replaced_files(pd_profile *profile, const pd_recording *recording) {
    pd_index_list kept = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        pd_row *row = &PD_AT(&profile->rows, i);
        size_t event = row->event < recording->event_count ? row->event : 0;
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
static bool fit_periods(pd_profile *profile) {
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
    return true;
}

static bool add_up_events(pd_profile *profile, const pd_recording *recording) {
    for (size_t i = 0; i < recording->event_count; i++)
        if (!pd_list_event(profile->cx, &profile->events, recording->events[i], false))
            return false;
    size_t produced[PD_PRODUCER_COUNT] = {0}; /* 1 + the number that each has in the profile */
    for (size_t i = 0; i < profile->rows.count; i++) {
        pd_row *row = &PD_AT(&profile->rows, i);
        if (pd_is_produced(row->event) && !produced[row->event]) {
            if (!pd_list_event(profile->cx, &profile->events, &pd_producers[row->event]->event,
                               true))
                return false;
            produced[row->event] = profile->events.count;
        }
        row->event = pd_is_produced(row->event) ? (uint32_t)produced[row->event] - 1
                                                : row->event - PD_PRODUCER_COUNT;
        pd_weight_add(&PD_AT(&profile->events, row->event).weight, row->weight);
    }
    if (!pd_merge_hybrid_events(profile->cx, &profile->events, recording)) return false;
    for (size_t i = 0; i < profile->rows.count && profile->events.count > 1; i++) {
        pd_row *row = &PD_AT(&profile->rows, i);
        row->event = PD_AT(&profile->events, row->event).merged_into;
    }
    profile->shown_event = pd_busiest_event(&profile->events);
    return fit_periods(profile);
}

static bool describe_recording(pd_profile *profile, const pd_reader *reader) {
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
                                  .has_times = tally->first_time <= tally->last_time,
                                  .lacks_stacks = pd_lacks_stacks(profile, recording)};
    if (facts.has_times) facts.duration = tally->last_time - tally->first_time;
    if (facts.has_times && recording->wall_clock)
        facts.wall_time = recording->wall_clock - recording->event_clock + tally->first_time;
    return PD_APPEND(profile->cx, &profile->recordings, pd_recording_copy(profile->cx, facts));
}

pd_profile *pd_profile_collect(pd_profile_builder *builder, pd_grouping grouping) {
    if (!builder) return NULL;
    pd_profile *profile = &builder->profile;
    const pd_reader *reader = builder->timeline.reader;
    struct row_index index = {0};
    pd_index_list firsts = {0};
    for (size_t count = PD_BATCH; count == PD_BATCH;) {
        pd_row batch[PD_BATCH];
        uint64_t times[PD_BATCH];
        count = read_batch(builder, grouping, &firsts, batch, times);
        if (grouping.by_time || grouping.counts_activity)
            choose_buckets(profile, &index, grouping.by_time, batch, times, count);
        add_batch(profile, &index, batch, count);
    }
    pd_hash_index_release(profile->cx, &index.latest);
    pd_builder_finish(builder);
    if (profile->cx->stopped) return NULL;
    if (grouping.threads != PD_THREADS_TOGETHER)
        apply_later_names(profile, &builder->timeline.processes);
    if (!add_up_events(profile, pd_reader_recording(reader)) ||
        !describe_recording(profile, reader))
        return NULL;
    if (builder->locations.withdrawn != PD_UNKNOWN_MODULE &&
        builder->options.depth != PD_DEPTH_ADDRESS)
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
