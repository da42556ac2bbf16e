/* Stands in for a fuzzing engine: runs a target once on each file named, and on each file in each
 * directory named. */
#include <dirent.h>

#include "harness/fuzz.h"

static bool replay_file(const char *path) {
    tw_buffer input = {0};
    if (!test_load(&input, path)) {
        perror(path);
        tw_release(&input);
        return false;
    }
    (void)fprintf(stderr, "Running: %s\n", path);
    input.data = tw_resize(input.data, input.size); /* so that a sanitizer knows where it ends */
    LLVMFuzzerTestOneInput(input.data, input.size);
    tw_release(&input);
    return true;
}

static bool replay(const char *path) {
    DIR *directory = opendir(path);
    if (!directory) return replay_file(path);
    bool all_read = true;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        char inner[PD_MAX_PATH];
        if (entry->d_type == DT_DIR) continue;
        (void)snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name);
        all_read &= replay_file(inner);
    }
    closedir(directory);
    return all_read;
}

int main(int argc, char **argv) {
    if (argc < 2) (void)fprintf(stderr, "usage: %s FILE_OR_DIRECTORY...\n", argv[0]);
    bool all_read = argc >= 2;
    for (int i = 1; i < argc; i++) all_read &= replay(argv[i]);
    return all_read ? 0 : 2;
}
