/* script: its text column for column, since importers rely on perf's layout; and its JSON. */
#include "support/model/readers.h"

static const char *name_of(const model_frame *frame) {
    return frame->function ? model_spelled(frame->name) : "[unknown]";
}

static const char *padded(const char *text, size_t size, size_t width) {
    return size < width ? MODEL_TEXT("                                " + 32 - (width - size), text)
                        : text;
}

static const char *aligned(const char *text, size_t width) {
    return padded(text, strlen(text), width);
}

/* What follows a frame's address, without the last newline. */
static const char *frame_text(uint32_t fields, const model_frame *frame, bool is_inlined) {
    const char *text = "";
    if (fields & PD_FIELD_SYM) {
        text = MODEL_TEXT(" ", name_of(frame), frame->place.is_guess ? "_[g]" : "");
        if (fields & PD_FIELD_SYMOFF && frame->function && !frame->is_truncation)
            text = MODEL_TEXT(text, "+", model_hex(frame->place.position - frame->start));
    }
    if (is_inlined)
        text = MODEL_TEXT(text, " (inlined)");
    else if (fields & PD_FIELD_DSO)
        text = MODEL_TEXT(text, " (", model_spelled_with(frame->place.module->path, " "), ")");
    return frame->line ? MODEL_TEXT(text, "\n  ", frame->file, ":", model_decimal(frame->line))
                       : text;
}

static const char *thread_text(uint32_t fields, const model_entry *entry, bool is_one_line) {
    const char *name = entry->thread_name, *text = "";
    int pid = entry->sample->thread->pid, tid = entry->sample->thread->tid;
    if (fields & PD_FIELD_COMM) {
        text = strchr(" #{", *name) ? MODEL_TEXT(model_spelled_with(model_copy(name, 1), " #{"),
                                                 model_spelled(name + 1))
                                    : model_spelled(name);
        text = MODEL_TEXT(padded(text, strlen(name), is_one_line ? 16 : 0),
                          !name[1] && tid >= 10000 ? "  " : " ");
    }
    if (fields & PD_FIELD_PID && fields & PD_FIELD_TID)
        return model_format("%s%5d/%-5d ", text, pid, tid);
    if (!(fields & (PD_FIELD_PID | PD_FIELD_TID))) return text;
    return MODEL_TEXT(text, aligned(model_signed(fields & PD_FIELD_PID ? pid : tid), 5), " ");
}

static const char *event_text(const model_story *story, const model_event *event) {
    size_t width = 0;
    for (size_t i = 0; i < story->recorded_event_count && !event->is_produced; i++)
        if (strlen(story->events[i].name) > width) width = strlen(story->events[i].name);
    return MODEL_TEXT(padded(model_spelled_with(event->name, " "), strlen(event->name), width),
                      ": ");
}

static const char *heading(const model_case *c, uint32_t fields, const model_entry *entry,
                           bool is_one_line) {
    const model_question *q = c->question;
    const model_sample *sample = entry->sample;
    const char *text = thread_text(fields, entry, is_one_line);
    if (fields & PD_FIELD_CPU && sample->cpu >= 0)
        text = model_format("%s[%03d] ", text, (int)sample->cpu);
    if (fields & PD_FIELD_TIME)
        text = model_format("%s%5" PRIu64 ".%0*" PRIu64 ": ", text, entry->time / 1000000000,
                            q->nanoseconds ? 9 : 6,
                            entry->time % 1000000000 / (q->nanoseconds ? 1 : 1000));
    if (fields & PD_FIELD_PERIOD)
        text = MODEL_TEXT(text, aligned(model_decimal(entry->period), 10), " ");
    if (fields & PD_FIELD_EVENT)
        text = MODEL_TEXT(text, event_text(c->profile->story, sample->event));
    for (size_t i = 0; i < q->field_keys.count; i++)
        text = MODEL_TEXT(text, model_text_of(q->field_keys.items[i], entry, entry->frames), " ");
    bool has_trace = fields & PD_FIELD_TRACE && sample->event->type == PD_TYPE_TRACEPOINT;
    return has_trace ? MODEL_TEXT(text, sample->trace_text) : text;
}

static void require_next(const char **rest, const char *expected) {
    size_t size = strnlen(*rest, strlen(expected));
    REQUIRE_TEXT(model_copy(*rest, size), expected, "script prints each sample as perf would");
    *rest += size;
}

/* A tracepoint shows its period only on request, and on one line its address too. */
static void read_sample_text(const model_case *c, const char **rest, const model_entry *entry,
                             int *widest_source) {
    const model_question *q = c->question;
    uint32_t fields = q->fields;
    bool is_one_line =
        q->hides_callchains || !(fields & PD_FIELD_IP) ||
        (q->has_perfs_form && !(entry->sample->taken_by->fields & PD_SAMPLE_CALLCHAIN));
    if (entry->sample->event->type == PD_TYPE_TRACEPOINT)
        fields &= q->fields_asked_for | ~(PD_FIELD_PERIOD | (is_one_line ? PD_FIELD_IP : 0));
    require_next(rest, heading(c, fields, entry, is_one_line));
    require_next(rest, model_memory_text(fields, entry->sample, widest_source));
    if (is_one_line && fields & PD_FIELD_IP)
        require_next(rest, MODEL_TEXT(" ", aligned(model_hex(entry->frames->place.address) + 2, 16),
                                      frame_text(q->fields, entry->frames, false)));
    if (!is_one_line) require_next(rest, "\n");
    for (const model_frame *frame = entry->frames;
         !is_one_line && frame < entry->frames + entry->depth; frame++) {
        model_place place = frame->place;
        uint64_t shown = place.module->program->kind == MODEL_BPF ? place.address : place.position;
        require_next(rest, MODEL_TEXT("\t", aligned(model_hex(shown) + 2, 16),
                                      frame_text(q->fields, frame, frame->is_inlined), "\n"));
    }
    require_next(rest, MODEL_TEXT(model_branches_text(fields, entry->sample), "\n"));
}

static void read_header(const model_story *story, const char **rest) {
    require_next(rest, "# ========\n# hostname : testhost\n# os release : 6.12.0\n"
                       "# perf version : 6.12\n");
    require_next(rest, MODEL_TEXT("# arch : ", story->arch,
                                  "\n# nrcpus online : 3\n# nrcpus avail : 1024\n"));
    require_next(rest, MODEL_TEXT("# cpudesc : a CPU\n# total memory : 3145728 kB\n# cmdline : ",
                                  story->command, "\n"));
    for (size_t i = 0; i < story->recorded_event_count; i++)
        require_next(rest,
                     MODEL_TEXT("# event : name = ", model_spelled(story->events[i].name), "\n"));
    require_next(rest, "# ========\n#\n");
}

static void read_frames_json(const model_json *stack, const model_entry *entry) {
    REQUIRE_NUMBER(stack->count, entry->depth, "a stack has all its frames");
    const model_frame *frame = entry->frames;
    MODEL_EACH(found, stack) {
        model_place place = frame->place;
        REQUIRE_TEXT(model_members(found, "name module build_id offset file line inlined guessed"),
                     MODEL_ROW(name_of(frame), place.module->path, place.module->build_id,
                               frame->is_truncation ? "" : model_hex(place.position), frame->file,
                               frame->line ? model_decimal(frame->line) : "",
                               frame->is_inlined ? "true" : "", place.is_guess ? "true" : ""),
                     "a frame is what its address stands for");
        frame++;
    }
}

static void read_sample_json(const model_case *c, const char **rest, const model_entry *entry) {
    MODEL_REQUIRE(**rest, "script has every sample");
    const model_json *found = model_take_json(rest);
    const model_sample *sample = entry->sample;
    REQUIRE_TEXT(model_members(found, "event thread pid tid cpu time period"),
                 MODEL_ROW(model_spelled(sample->event->name), model_spelled(entry->thread_name),
                           model_signed(sample->thread->pid), model_signed(sample->thread->tid),
                           sample->cpu < 0 ? "" : model_signed(sample->cpu),
                           model_decimal(entry->time), model_decimal(entry->period)),
                 "a sample has its event, thread, time and period");
    const model_keys *keys = &c->question->field_keys;
    for (size_t i = 0; i < keys->count; i++)
        REQUIRE_TEXT(model_member(found, model_name_of(keys->items[i]))->text,
                     model_spelled(keys->items[i]->value_of(entry, entry->frames).plain),
                     "a sample has the keys that were asked for");
    const char *attached[][2] = {{"state", sample->state},
                                 {"waker", sample->waker},
                                 {"ended", sample->ended},
                                 {"syscall", sample->syscall},
                                 {"error", sample->error}};
    for (size_t i = 0; i < TW_COUNT(attached); i++)
        if (attached[i][1])
            REQUIRE_TEXT(model_member(found, attached[i][0])->text, model_spelled(attached[i][1]),
                         "a sample that is worked out has what is known of it");
    if (sample->trace_json)
        REQUIRE_TEXT(model_members(model_member(found, "fields"), sample->trace_keys),
                     sample->trace_json, "a sample has its tracepoint's fields");
    model_read_record_fields(c->question, found, sample);
    read_frames_json(model_member(found, "stack"), entry);
}

/* Steps over the lines of other records, and returns their number. */
static uint64_t skip_records(const model_question *q, const char **rest) {
    uint64_t count = 0;
    for (const char *next = *rest; *next && (q->shows_maps || q->shows_tasks); count++) {
        if (!strstr(model_take(&next, '\n'), q->json ? "{\"type\": " : "PERF_RECORD_")) break;
        *rest = next;
    }
    return count;
}

void model_read_script(const model_case *c) {
    const char *rest = c->output;
    if (c->question->header && !c->question->json) read_header(c->profile->story, &rest);
    if (model_equal(c->question->event, "timehist")) {
        model_read_timehist(c, rest);
        return;
    }
    const model_question *q = c->question;
    const model_story *story = c->profile->story;
    uint64_t records = skip_records(q, &rest);
    int widest_source = 0;
    for (size_t i = 0; i < c->profile->count; i++) {
        const model_entry *entry = &c->profile->entries[i];
        if (model_lacks_memory_field(q->fields, entry->sample)) continue;
        if (q->json)
            read_sample_json(c, &rest, entry);
        else
            read_sample_text(c, &rest, entry, &widest_source);
        records += skip_records(q, &rest);
    }
    REQUIRE_NUMBER(records,
                   q->shows_maps * story->map_records + q->shows_tasks * story->task_records,
                   "script shows each record that was asked for, once");
    REQUIRE_TEXT(rest, "", "script has no other samples");
}
