#include "base/warn.h"
#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL keeps it out of the help */
} commands[] = {
    {"run", run_command, "time and counters for each region; traces and samples on request"},
    {"report", report_command, "show a saved profile as a table, trace, flame graph, page..."},
    {"diff", diff_command, "compare two saved profiles, region by region"},
    {"stat", stat_command, "perf stat, switched on only inside regions"},
    {"record", record_command, "perf record, switched on only inside regions"},
    {"doctor", doctor_command, "check what works on this machine, and how to fix the rest"},
    {"exec-helper", exec_helper_command, NULL},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_help(FILE *out) {
    fputs("Usage: perfregion COMMAND [ARGUMENTS]\n\n"
          "Measures the marked regions of a C or C++ program, and nothing else.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (commands[i].summary)
            fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs("\nExample:\n"
          "  cc -O2 -fplugin=perfregion.so app.c -lperfregion -o app\n"
          "  perfregion run ./app\n\n"
          "'perfregion COMMAND --help' tells more; 'perfregion --version' gives the version.\n",
          out);
}

static const struct command *find_command(const char *name) {
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_ERROR;
    }
    const struct command *command = find_command(argv[1]);
    if (command)
        return command->run(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0) {
        puts("perfregion " PERFREGION_VERSION);
        return 0;
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
        strcmp(argv[1], "help") != 0) {
        warn_always("'%s' is not a command; 'perfregion --help' lists them", argv[1]);
        return EXIT_ERROR;
    }
    command = argc > 2 ? find_command(argv[2]) : NULL;
    if (command && command->summary)
        return command->run(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
    print_help(stdout);
    return 0;
}
