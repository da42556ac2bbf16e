#include "support/host/memory_files.h"

#include <string.h>

#include "support/checks/require.h"

static bool open_file(void *context, const pd_file_request *request, pd_file *opened) {
    test_files *files = context;
    if (request->candidate || request->place != PD_PLACE_GIVEN) return false;
    for (int32_t i = 0; i < TEST_MAX_FILES; i++) {
        const test_file *file = &files->files[i];
        if (!file->bytes.data || file->kind != request->kind ||
            (file->path && strcmp(file->path, request->path) != 0))
            continue;
        if (++files->calls == files->fail_at) return false;
        bool is_hidden = files->hides_text_sizes && file->kind != PD_FILE_ELF;
        *opened = (pd_file){.handle = i, .size = is_hidden ? 0 : file->bytes.size};
        files->open_count++;
        return true;
    }
    return false;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    test_files *files = context;
    REQUIRE(files->open_count > 0, "only an open file is read");
    if (++files->calls == files->fail_at) return -1;
    return test_read_at(files->files[handle].bytes, offset, buffer, size);
}

static void close_file(void *context, int32_t handle) {
    (void)handle;
    test_files *files = context;
    REQUIRE(files->open_count > 0, "only an open file is closed");
    files->open_count--;
}

pd_files test_files_provider(test_files *files) {
    return (pd_files){.context = files, .open = open_file, .read = read_file, .close = close_file};
}

test_result test_run_with_files(const tw_recording *r, pd_job job, test_files *files) {
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    pd_files provider = test_files_provider(files);
    test_result result = test_run(&job, &source, NULL, &provider);
    REQUIRE(files->open_count == 0, "every file is closed");
    tw_image_free(&image);
    return result;
}
