#include "gate/launcher/perf_output.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const false_times[] = {"  0.000000000 seconds user", "  0.000000000 seconds sys",
                                          "  0,000000000 seconds user",
                                          "  0,000000000 seconds sys"};

size_t perf_output_correct(char *text, size_t size, const char *helper) {
    for (size_t i = 0; i < sizeof false_times / sizeof *false_times; i++)
        for (char *at = text;
             (at = memmem(at, text + size - at, false_times[i], strlen(false_times[i])));)
            at = mempcpy(at, "<not counted>", strlen("<not counted>"));
    char ours[PATH_MAX + sizeof EXEC_HELPER_COMMAND + 2];
    size_t length = snprintf(ours, sizeof ours, "%s " EXEC_HELPER_COMMAND " ", helper);
    for (char *at = text; (at = memmem(at, text + size - at, ours, length)); size -= length)
        memmove(at, at + length, text + size - at - length);
    return size;
}

void perf_output_correct_file(const char *path, const char *helper) {
    struct stat status;
    int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    char *text = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (text != MAP_FAILED) {
        size_t size = perf_output_correct(text, status.st_size, helper);
        munmap(text, status.st_size);
        if (size < (size_t)status.st_size)
            (void)!ftruncate(fd, (off_t)size);
    }
    close(fd);
}
