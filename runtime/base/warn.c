#include "base/warn.h"

#include "base/descriptor.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct descriptor original_stderr;
static bool guarding_stderr;

void warn_init(void) {
    descriptor_remember(&original_stderr, STDERR_FILENO);
    guarding_stderr = true;
}

void warn_always(const char *format, ...) {
    int program_errno = errno;
    char line[640] = "perfregion: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    line[length++] = '\n';
    if (!guarding_stderr || descriptor_is_intact(&original_stderr))
        write_fully(STDERR_FILENO, line, length);
    errno = program_errno;
}

bool error_set(perfregion_error *error, int kind, int os_errno, const char *format, ...) {
    if (!error)
        return false;
    error->kind = kind;
    error->os_errno = os_errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

const char *errno_text(int cause) {
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
    const char *text = strerrordesc_np(cause);
    return text ? text : "unknown error";
#else
    return strerror(cause);
#endif
}
