/* Prints each sample's thread, period and stack, with names from the ELF files in a folder.
 *
 *     cc print_stacks.c $(pkg-config --cflags --libs perfdecode) -o print_stacks
 *     ./print_stacks perf.data [FOLDER]
 */
#define _DEFAULT_SOURCE
#define _FILE_OFFSET_BITS 64

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <perfdecode/perfdecode.h>

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    (void)context, (void)old_size;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static int64_t read_recording(void *fd, uint32_t part, uint64_t offset, void *buffer, size_t size) {
    (void)part; /* only a directory has more than one */
    return pread(*(int *)fd, buffer, size, (off_t)offset);
}

/* The path comes from the recording, so only its last name is used. The library then compares build
 * ids, and refuses a file of another build. */
static bool open_symbols(void *folder, const pd_file_request *request, pd_file *file) {
    const char *slash = strrchr(request->path, '/');
    if (request->kind != PD_FILE_ELF || request->place != PD_PLACE_GIVEN) return false;
    if (request->candidate > 0 || !slash) return false;
    int fd = openat(*(int *)folder, slash + 1, O_RDONLY | O_NONBLOCK);
    struct stat status;
    if (fd < 0) return false;
    *file = (pd_file){.handle = fd, .size = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0};
    return true;
}

static int64_t read_symbols(void *folder, int32_t fd, uint64_t offset, void *buffer, size_t size) {
    (void)folder;
    return pread(fd, buffer, size, (off_t)offset);
}

static void close_symbols(void *folder, int32_t fd) {
    (void)folder;
    close(fd);
}

/* Text from a recording can hold terminal escapes. */
static void print_text(pd_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        putchar(text.data[i] >= ' ' && text.data[i] <= '~' ? text.data[i] : '?');
}

static void print_sample(const pd_samples *samples, const pd_named_sample *sample) {
    print_text(sample->thread_name);
    printf(" %" PRIu64 "\n", sample->period);
    for (size_t i = 0; i < sample->frame_count; i++) {
        const pd_stack_frame *frame = pd_samples_frame(samples, i);
        putchar('\t');
        print_text(frame->function.size ? frame->function : frame->module);
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    int recording = argc > 1 ? open(argv[1], O_RDONLY) : -1;
    int folder = open(argc > 2 ? argv[2] : ".", O_RDONLY | O_DIRECTORY);
    pd_options options = {0};
    if (recording < 0 || folder < 0 || getentropy(&options.seed, sizeof options.seed) != 0) {
        fputs("usage: print_stacks FILE [FOLDER]\n", stderr);
        return 2;
    }
    pd_host host = {.memory = {.resize = resize},
                    .input = {.context = &recording, .read = read_recording, .seekable = true},
                    .files = {.context = &folder,
                              .open = open_symbols,
                              .read = read_symbols,
                              .close = close_symbols}};
    pd_samples *samples = pd_samples_open(&host, &options, NULL);
    if (!samples) return PD_LIMIT;
    for (const pd_named_sample *sample; (sample = pd_samples_next(samples));)
        print_sample(samples, sample);

    const pd_reader *reader = pd_samples_reader(samples);
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_reader_problem(reader, i)); i++)
        fprintf(stderr, "%s: %s\n", pd_severity_name(problem->severity), problem->message);
    pd_status status = pd_reader_status(reader);
    pd_samples_close(samples);
    return (int)status;
}
