/* Prints how many samples each event of a recording has.
 *
 *     cc count_samples.c $(pkg-config --cflags --libs perfdecode) -o count_samples
 */
#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include <perfdecode/perfdecode.h>

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    (void)context, (void)old_size;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static int64_t read_at(void *fd, uint32_t part, uint64_t offset, void *buffer, size_t size) {
    (void)part; /* only a directory has more than one */
    return pread(*(int *)fd, buffer, size, (off_t)offset);
}

/* Text from a recording can hold terminal escapes. */
static void print_text(pd_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        putchar(text.data[i] >= ' ' && text.data[i] <= '~' ? text.data[i] : '?');
}

int main(int argc, char **argv) {
    int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    pd_options options = {.limits = PD_DEFAULT_LIMITS};
    if (fd < 0 || getentropy(&options.seed, sizeof options.seed) != 0) {
        fputs("usage: count_samples FILE\n", stderr);
        return 2;
    }
    pd_memory memory = {.resize = resize};
    pd_input input = {.context = &fd, .read = read_at, .seekable = true};
    pd_reader *reader = pd_open(&memory, &input, &options);
    if (!reader) return PD_LIMIT;

    uint64_t in_kernel = 0;
    for (const pd_record *record; (record = pd_next(reader));)
        if (record->type == PD_RECORD_SAMPLE &&
            (record->misc & PD_MISC_CPUMODE) == PD_CPUMODE_KERNEL)
            in_kernel++;

    const pd_recording *recording = pd_reader_recording(reader);
    for (size_t i = 0; i < recording->event_count; i++) {
        printf("%" PRIu64 " ", recording->events[i]->samples);
        print_text(recording->events[i]->name);
        putchar('\n');
    }
    printf("%" PRIu64 " in the kernel\n", in_kernel);

    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_reader_problem(reader, i)); i++)
        fprintf(stderr, "%s: %s\n", pd_severity_name(problem->severity), problem->message);
    pd_status status = pd_reader_status(reader);
    pd_close(reader);
    close(fd);
    return (int)status;
}
