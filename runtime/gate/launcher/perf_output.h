/* Corrects what perf stat prints: its header names the exec helper in front of the user's command,
 * and under --control it gives the user and system times as 0 without having measured them. */
#ifndef PERFREGION_GATE_LAUNCHER_PERF_OUTPUT_H
#define PERFREGION_GATE_LAUNCHER_PERF_OUTPUT_H

#include <stddef.h>

#define EXEC_HELPER_COMMAND "exec-helper"

/* In place, and returns the new size. `helper` is the path of our own executable. */
size_t perf_output_correct(char *text, size_t size, const char *helper);

/* The same for the file of perf's -o, once perf has ended. Only a regular file can be corrected. */
void perf_output_correct_file(const char *path, const char *helper);

#endif
