#include "support/host/memory_host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/checks/require.h"

test_source test_source_over(pd_bytes file) {
    return (test_source){.parts = {file}, .part_count = 1};
}

test_source test_source_of(const tw_image *image) {
    test_source source = {.part_count = image->part_count, .is_directory = image->is_directory};
    for (uint32_t i = 0; i < image->part_count; i++) {
        source.parts[i] = tw_view(&image->parts[i]);
        source.part_numbers[i] = i;
    }
    return source;
}

int64_t test_read_at(pd_bytes file, uint64_t offset, void *buffer, size_t size) {
    if (offset >= file.size) return 0;
    size = tw_least(file.size - offset, size);
    memcpy(buffer, file.data + offset, size);
    return (int64_t)size;
}

static int64_t read_part(void *context, uint32_t part, uint64_t offset, void *buffer, size_t size) {
    test_source *source = context;
    REQUIRE(part < source->part_count, "a read names a part that exists");
    REQUIRE(offset <= INT64_MAX && size <= INT64_MAX - offset, "a read stays below INT64_MAX");
    REQUIRE(!source->stream || source->spooled || offset == source->bytes_read,
            "a stream is read in order");
    if (++source->reads == source->fail_at) return -1;
    if (source->chunk) size = tw_least(source->chunk, size);
    int64_t count = test_read_at(source->parts[part], offset, buffer, size);
    source->bytes_read += (uint64_t)count;
    return count;
}

static bool spool(void *context, pd_bytes consumed) {
    test_source *source = context;
    REQUIRE(source->stream && !source->spooled, "only a stream is spooled, and only once");
    REQUIRE(consumed.size == source->bytes_read &&
                (!consumed.size || !memcmp(consumed.data, source->parts[0].data, consumed.size)),
            "the spool gets back all that was read");
    source->spooled = ++source->reads != source->fail_at;
    return source->spooled;
}

pd_input test_source_input(test_source *source) {
    return (pd_input){.context = source,
                      .read = read_part,
                      .seekable = !source->stream,
                      .spool = source->no_spool ? NULL : spool,
                      .is_directory = source->is_directory,
                      .part_count = (uint32_t)source->part_count - 1,
                      .part_numbers = source->part_numbers};
}

static bool collect_bytes(void *context, pd_bytes bytes) {
    test_result *result = context;
    if (result->write_limit && result->output.size + bytes.size > result->write_limit) return false;
    tw_append(&result->output, bytes.data, bytes.size);
    return true;
}

static void collect_problem(void *context, const pd_problem *problem) {
    test_result *result = context;
    size_t count = result->problem_count++;
    if ((count & (count - 1)) == 0)
        result->problems = tw_resize(result->problems, (count * 2 + 1) * sizeof *problem);
    result->problems[count] = *problem;
}

pd_output test_result_sink(test_result *result) {
    return (pd_output){.context = result, .write = collect_bytes, .problem = collect_problem};
}

bool test_source_again(void *context, pd_input *next) {
    test_source *source = context;
    if (source->was_repeated) return false;
    source->was_repeated = true;
    source->bytes_read = 0;
    source->spooled = false;
    if (source->second.size) source->parts[0] = source->second;
    *next = test_source_input(source);
    return true;
}

test_result test_run(const pd_job *job, test_source *source, test_heap *heap,
                     const pd_files *files) {
    test_heap own_heap = {0};
    if (!heap) heap = &own_heap;
    test_result result = {0};
    pd_host host = {.memory = test_heap_memory(heap),
                    .input = test_source_input(source),
                    .output = test_result_sink(&result),
                    .files = files ? *files : (pd_files){0},
                    .next_input = source->twice ? test_source_again : NULL};
    result.status = pd_run(job, &host);
    REQUIRE(heap->held == 0, "a job frees all that it allocated");
    return result;
}

const char *test_output(test_result *result) {
    tw_uint(&result->output, 1, 0);
    result->output.size--;
    return (const char *)result->output.data;
}

const pd_problem *test_problem(const test_result *result, const char *code) {
    for (size_t i = 0; i < result->problem_count; i++)
        if (!strcmp(result->problems[i].code, code)) return &result->problems[i];
    return NULL;
}

const pd_problem *test_problem_saying(const test_result *result, const char *words) {
    for (size_t i = 0; i < result->problem_count; i++)
        if (strstr(result->problems[i].message, words)) return &result->problems[i];
    return NULL;
}

void test_result_free(test_result *result) {
    tw_release(&result->output);
    free(result->problems);
    *result = (test_result){0};
}

bool test_load(tw_buffer *out, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    uint8_t space[4096];
    for (size_t size; (size = fread(space, 1, sizeof space, file));) tw_append(out, space, size);
    bool whole = !ferror(file);
    return fclose(file) == 0 && whole;
}
