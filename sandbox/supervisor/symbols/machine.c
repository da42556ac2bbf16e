#include "sandbox/supervisor/symbols/machine.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/build_id.h"
#include "common/elf_notes.h"
#include "sandbox/os/files.h"

pd_build_id machine_kernel_id(void) {
    uint8_t content[4096];
    int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, content, sizeof content);
    file_close(&fd);

    pd_bytes notes = pd_bytes_at(content, size < 0 ? 0 : (size_t)size);
    return pd_build_id_from(pd_find_build_id_note(pd_cursor_over(notes, PD_HOST_BIG_ENDIAN)));
}

int machine_vdso(void) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!image) return -1;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd >= 0 && !file_write_all(fd, pd_bytes_at(image, size))) file_close(&fd);
    return fd;
}

static int open_kallsyms(void) {
    return open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
}

static void give_up_copy(kallsyms_copy *k) {
    file_close(&k->source);
    file_close(&k->copy);
}

void machine_kallsyms_begin(kallsyms_copy *k) {
    k->source = open_kallsyms();
    k->copy = memfd_create("kallsyms", MFD_CLOEXEC);
    if (k->source < 0 || k->copy < 0) give_up_copy(k);
}

void machine_kallsyms_step(kallsyms_copy *k) {
    uint8_t text[16 << 10]; /* little enough that the worker's requests hardly wait */
    size_t size = 0;
    ssize_t got = 1;
    while (size < sizeof text && (got = read(k->source, text + size, sizeof text - size)) > 0)
        size += (size_t)got;
    if (got < 0 || !file_write_all(k->copy, pd_bytes_at(text, size))) give_up_copy(k);
    if (got == 0) file_close(&k->source);
}

int machine_kallsyms_open(kallsyms_copy *k) {
    while (k->source >= 0) machine_kallsyms_step(k);
    return k->copy >= 0 ? fcntl(k->copy, F_DUPFD_CLOEXEC, 0) : open_kallsyms();
}
