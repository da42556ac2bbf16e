#include "commands/inputs.h"

#include <inttypes.h>
#include <stdio.h>

#include "commands/merged_problems.h"
#include "profile/add.h"

static const char *const sides[PD_SIDES] = {"before", "after"};

static void open_input(const pd_running_job *run, const pd_input *host, uint64_t number) {
    const pd_settings *settings = run->settings;
    pd_command command = run->job->command;
    bool holds_both = !run->host->next_input && pd_can_compare(command);
    pd_wanted wanted = settings->merges                                     ? PD_ALL_RECORDINGS
                       : !holds_both                                        ? PD_ONE_RECORDING
                       : command == PD_COMMAND_DIFF || settings->after.size ? PD_PAIR_NEEDED
                                                                            : PD_PAIR_IF_TIED;
    pd_bytes entry = number ? settings->after : settings->before;
    pd_job_input_open(run->input, run->cx, host, entry.size ? entry : pd_string(run->job->entry),
                      wanted);
    if (holds_both && settings->after.size) pd_job_input_add(run->input, settings->after);

    char unnamed[32];
    (void)snprintf(unnamed, sizeof unnamed, "input %" PRIu64, number + 1);
    const char *name = host->name ? host->name : number ? "" : run->job->input_name;
    run->input->name = pd_keep(run->cx, pd_string(*name ? name : unnamed));
    run->input->number = number;
}

void pd_open_first_input(const pd_running_job *run) {
    if (run->host->next_input && !run->settings->merges && pd_can_compare(run->job->command))
        pd_change_subject(run->cx, sides[PD_BEFORE]);
    open_input(run, &run->host->input, 0);
}

/* The shortest name that tells it from the job's other recordings: the member's in a lone input,
 * the input's if that holds only one, and else both. */
static pd_bytes name_of_recording(const pd_running_job *run) {
    const pd_job_input *input = run->input;
    if (!input->chosen || input->bundle.trailer.is_lone) return input->name;
    if (!run->host->next_input) return pd_recording_name(input->chosen);
    if (input->recordings.count == 1) return input->name;
    pd_buffer both = {0};
    PD_IGNORE(pd_buffer_add(run->cx, &both, input->name) &&
              pd_buffer_add(run->cx, &both, pd_string("/")) &&
              pd_buffer_add(run->cx, &both, pd_recording_name(input->chosen)));
    return pd_buffer_bytes(&both);
}

static pd_profile_builder *start(const pd_running_job *run, pd_reader *reader, pd_symbols *symbols,
                                 pd_profile_options options) {
    options.inlines = !run->settings->hides_inlines ||
                      (options.inlines && run->job->inlining == PD_INLINE_DEFAULT);
    options.lines |= run->job->lines;
    pd_profile_sources sources = {reader, run->input, &run->host->files, name_of_recording(run),
                                  symbols};
    return pd_builder_open(run->cx, sources, run->job, run->settings, options);
}

pd_profile_builder *pd_start_profile_of(const pd_running_job *run, pd_reader *reader,
                                        pd_profile_options options) {
    return start(run, reader, NULL, options);
}

pd_profile_builder *pd_start_profile(const pd_running_job *run, pd_profile_options options) {
    if (!pd_out_enlarge(run->out, PD_OUT_BLOCK)) return NULL;
    return start(run, pd_reader_open(run->cx, &run->input->recording), NULL, options);
}

/* A merge keeps only the sum and the symbol files. All else goes to the region of the input or of
 * the recording in hand, which is freed before the next. */
struct merge {
    pd_profile_sum sum;
    pd_merged_problems problems;
    pd_symbols *symbols;
    pd_region of_symbols, of_input, of_recording;
};

struct walk {
    pd_running_job run; /* with the input in hand */
    pd_profile_options options;
    pd_grouping grouping;
    pd_profiles profiles;
    struct merge *merge; /* or NULL */
};

static pd_profile *read_profile(const struct walk *walk, pd_symbols *symbols) {
    const pd_running_job *run = &walk->run;
    pd_reader *reader = pd_reader_open(run->cx, &run->input->recording);
    return pd_profile_collect(start(run, reader, symbols, walk->options), walk->grouping);
}

static void merge_recording(const struct walk *walk) {
    const pd_running_job *run = &walk->run;
    struct merge *merge = walk->merge;
    pd_context *cx = run->cx;
    pd_region *outer = pd_enter_region(cx, &merge->of_recording);
    pd_bytes name = name_of_recording(run);
    bool has_symbols =
        pd_symbols_share(cx, &merge->symbols, &merge->of_symbols, &run->host->files, run->input);
    const pd_profile *profile = has_symbols ? read_profile(walk, merge->symbols) : NULL;
    pd_enter_region(cx, NULL);
    if (profile) PD_IGNORE(pd_profile_add(&merge->sum, profile));
    pd_take_problems(cx, &merge->problems, name);
    pd_wait_for_tasks(cx);
    pd_release_region(cx, &merge->of_recording);
    pd_enter_region(cx, outer);
}

static void keep_recording(struct walk *walk, bool compares) {
    pd_context *cx = walk->run.cx;
    if (compares && cx->subject != sides[walk->profiles.count])
        pd_change_subject(cx, sides[walk->profiles.count]);
    pd_profile *profile = read_profile(walk, NULL);
    if (profile && PD_APPEND(cx, &walk->profiles, profile) && compares)
        pd_report_missing_symbols(profile);
}

static void read_recordings(struct walk *walk, bool compares, pd_status *worst) {
    pd_context *cx = walk->run.cx;
    pd_job_input *input = walk->run.input;
    size_t count = cx->stopped ? 0 : (size_t)pd_max(input->recordings.count, 1);
    /* What is wrong with an archive that holds several recordings belongs to none of them. */
    if (walk->merge && count != 1) pd_take_problems(cx, &walk->merge->problems, input->name);
    for (size_t i = 0; i < count && !cx->stopped; i++) {
        if (i) pd_job_input_choose(input, PD_AT(&input->recordings, i));
        if (walk->merge)
            merge_recording(walk);
        else
            keep_recording(walk, compares);
        /* The reader goes by the status, so the next recording starts with a clean one. */
        if (cx->status != PD_DAMAGED) continue;
        *worst = PD_DAMAGED;
        cx->status = PD_COMPLETE;
    }
}

/* Makes the host's next input the one in hand. False if the job has no more. */
static bool open_next_input(struct walk *walk, pd_job_input *place) {
    const pd_host *host = walk->run.host;
    pd_context *cx = walk->run.cx;
    uint64_t number = walk->run.input->number + 1;
    if (cx->stopped || !host->next_input || walk->profiles.count == PD_SIDES) return false;
    if (walk->merge) {
        pd_release_region(cx, &walk->merge->of_input);
        pd_enter_region(cx, &walk->merge->of_input);
    } else {
        pd_change_subject(cx, sides[walk->profiles.count]);
    }
    pd_input next = {0};
    if (!host->next_input(host->input.context, &next)) {
        if (!walk->merge)
            pd_report(cx, PD_CODE_NOTHING_TO_COMPARE, pd_at(0), "it cannot be opened");
        return false;
    }
    walk->run.input = place;
    cx->reached = pd_at(0);
    open_input(&walk->run, &next, number);
    return true;
}

/* pprof has a label for every key of a thread. The others show no more of one than its name. */
static struct merge *start_merge(const struct walk *walk) {
    pd_context *cx = walk->run.cx;
    struct merge *merge = pd_allocate(cx, 1, sizeof *merge);
    if (!merge) return NULL;
    merge->sum = (pd_profile_sum){{cx, .is_merged = true},
                                  walk->options.keys,
                                  .keeps_positions = walk->options.detail == PD_DETAIL_ADDRESS,
                                  .chosen_event = pd_string(walk->run.job->filter.event)};
    pd_command command = walk->run.job->command;
    if (command != PD_COMMAND_REPORT) pd_key_list_add(&merge->sum.keys, PD_KEY_thread);
    for (size_t key = 0; key < PD_KEY_COUNT && command == PD_COMMAND_PPROF; key++)
        if (pd_keys[key].label) pd_key_list_add(&merge->sum.keys, (uint8_t)key);
    /* Only a later input may show that there are symbol files. */
    if (!cx->options.stack_size && (walk->run.host->input.unpack || walk->run.host->files.open))
        cx->options.stack_size = PD_FULL_STACK;
    return merge;
}

static void finish_merge(struct walk *walk) {
    struct merge *merge = walk->merge;
    pd_context *cx = walk->run.cx;
    pd_enter_region(cx, NULL);
    pd_symbols_unshare(&merge->symbols);
    pd_release_region(cx, &merge->of_input);
    pd_return_problems(cx, &merge->problems);
    if (!merge->sum.profile.recordings.count)
        pd_report(cx, PD_CODE_NOTHING_TO_MERGE, pd_at(0), "no input has a valid recording");
    if (!cx->stopped && pd_profile_sum_finish(&merge->sum))
        PD_IGNORE(PD_APPEND(cx, &walk->profiles, &merge->sum.profile));
}

pd_profiles pd_collect_inputs(const pd_running_job *run, pd_profile_options options,
                              pd_grouping grouping) {
    pd_context *cx = run->cx;
    struct walk walk = {*run, options, grouping, .merge = NULL};
    bool compares = pd_compares(run);
    if (run->settings->merges && !(walk.merge = start_merge(&walk))) return (pd_profiles){0};
    pd_job_input later;
    pd_status worst = PD_COMPLETE;
    do read_recordings(&walk, compares, &worst);
    while ((walk.merge || compares) && open_next_input(&walk, &later));
    if (!cx->stopped) cx->status = worst;
    if (walk.merge) finish_merge(&walk);
    if (compares) pd_change_subject(cx, NULL);
    return !cx->stopped && pd_out_enlarge(run->out, PD_OUT_BLOCK) ? walk.profiles
                                                                  : (pd_profiles){0};
}
