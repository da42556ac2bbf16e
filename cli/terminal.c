#include "cli/terminal.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/digits.h"
#include "common/escape.h"
#include "job/arguments.h"
#include "job/quantities.h"
#include "sandbox/os/files.h"

enum { LINE_SIZE = PD_MAX_PATH + 2 * PD_MAX_MESSAGE };

static volatile sig_atomic_t progress_is_shown;

static void put(const char *text) {
    PD_IGNORE(file_write_all(STDERR_FILENO, pd_string(text))); /* nobody is left to tell */
}

void terminal_clear_progress(void) {
    if (progress_is_shown) put("\r\033[K");
    progress_is_shown = false;
}

__attribute__((format(printf, 1, 0))) static void put_line(const char *format, va_list list) {
    char raw[LINE_SIZE], escaped[4 * LINE_SIZE];
    (void)vsnprintf(raw, sizeof raw, format, list);
    pd_escape_into(escaped, sizeof escaped, pd_string(raw));
    terminal_clear_progress();
    (void)dprintf(STDERR_FILENO, "perfdecode: %s\n", escaped);
}

void terminal_error(const char *format, ...) {
    va_list list;
    va_start(list, format);
    put_line(format, list);
    va_end(list);
}

void terminal_usage_error(const char *format, ...) {
    va_list list;
    va_start(list, format);
    put_line(format, list);
    va_end(list);
    put("Try 'perfdecode --help'.\n");
    exit(EXIT_USAGE);
}

void terminal_problem(const char *input_name, const pd_problem *problem) {
    static const char *const labels[] = {
        [PD_WARNING] = "warning: ", [PD_DAMAGE] = "damage: ", [PD_FATAL] = ""};
    /* pack's list of files comes as problems, and tells of nothing wrong. */
    if (strcmp(problem->code, "packed") == 0) {
        terminal_error("%s", problem->message);
        if (problem->count > 1)
            terminal_error("packed %s more files", pd_group_digits(problem->count - 1).text);
        return;
    }
    char part[24] = "", times[48] = "";
    if (*input_name && problem->part != PD_MAIN_PART)
        (void)snprintf(part, sizeof part, "/data.%u", problem->part);
    if (problem->count > 1)
        (void)snprintf(times, sizeof times, " (%s times)", pd_group_digits(problem->count).text);
    terminal_error("%s%s%s%s%s%s [%s]", input_name, part, *input_name ? ": " : "",
                   labels[problem->severity], problem->message, times, problem->code);
}

bool terminal_shows_progress(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

void terminal_progress(uint64_t done, uint64_t total) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground >= 0 && foreground != getpgrp()) return;
    char share[16] = "";
    if (total)
        (void)snprintf(share, sizeof share, " (%d%%)",
                       (int)(100 * (double)pd_min(done, total) / (double)total));
    progress_is_shown = true;
    (void)dprintf(STDERR_FILENO, "\rperfdecode: read %s%s\033[K", quantity_show_size(done).text,
                  share);
}
