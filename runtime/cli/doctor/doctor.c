/* perfregion doctor: what works for this user on this machine, and what would fix the rest. */
#include "base/warn.h"
#include "cli/commands.h"
#include "cli/doctor/checks.h"
#include "cli/options/parse.h"
#include "report/util/text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { VERDICT_WIDTH = 9, SUBJECT_WIDTH = 18 };

static void print_row(const char *verdict, const char *subject, const char *label,
                      const char *text) {
    printf("  %-*s%-*s %s", VERDICT_WIDTH, verdict, SUBJECT_WIDTH, subject, label);
    text_write(stdout, text, TEXT_VISIBLE);
    putchar('\n');
}

void print_finding(enum verdict verdict, const char *subject, const char *format, ...) {
    static const char *const words[] = {[WORKS] = "ok", [LIMITED] = "limited", [MISSING] = "no"};
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *cure = strstr(text, "; ");
    if (cure)
        *cure = '\0';
    print_row(words[verdict], subject, "", text);
    if (cure)
        print_row("", "", "fix: ", cure + strlen("; "));
    fflush(stdout);
}

static int doctor_main(int argc, char **argv) {
    char **operands = options_parse(&doctor_command, NULL, argc, argv);
    if (operands && *operands)
        usage_error(&doctor_command, "doctor takes no argument such as '%s'", *operands);
    if (!operands || *operands)
        return EXIT_ERROR;
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, commands leave no status */
    puts("Compilers");
    check_compilers();
    puts("\nperf, for 'perfregion stat' and 'perfregion record'");
    check_perf();
    puts("\nEvents, for 'perfregion run' and the counter API");
    check_events();
    puts("\nSampling, for 'perfregion run --sample' and the profiler API");
    check_sampling();
    puts("\nValgrind, for 'perfregion run --simulate'");
    check_valgrind();
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    warn_always("cannot write to stdout: %s", errno_text(errno));
    return EXIT_ERROR;
}

const struct command doctor_command = {
    "doctor",
    doctor_main,
    .summary = "check what works on this machine, and how to fix the rest",
    .description =
        "Tries the compilers on PATH, perf, the events and sampling as this user, and says how to "
        "fix each gap. It changes nothing. Gaps do not affect the exit status.",
    .examples = "  perfregion doctor",
};
