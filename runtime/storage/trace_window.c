#include "storage/trace_window.h"

#include "base/clock.h"
#include "base/directory.h"
#include "format/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static void name_file(char name[FORMAT_FILE_NAME_SIZE], const struct trace_window *window,
                      uint64_t number) {
    char kind[17];
    snprintf(kind, sizeof kind, FORMAT_WINDOW_KIND "%08" PRIx32, (uint32_t)number);
    format_file_name(name, window->pid, window->process_nonce, kind);
}

static int open_in(int directory, struct trace_window *window, uint64_t length_ns) {
    char name[FORMAT_FILE_NAME_SIZE];
    const uint64_t now = clock_ns();
    if (window->newest && now - window->began_ns < length_ns) {
        name_file(name, window, window->newest);
        return openat(directory, name, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    }
    name_file(name, window, window->newest - 1);
    unlinkat(directory, name, 0);
    name_file(name, window, ++window->newest);
    window->began_ns = now;
    return format_create_file(directory, name, window->process_nonce);
}

int trace_window_open(struct trace_window *window, uint64_t length_ns) {
    const int directory = directory_make_and_open(window->directory);
    if (directory < 0)
        return -1;
    const int file = open_in(directory, window, length_ns), cause = errno;
    close(directory);
    errno = cause;
    return file;
}
