/* The subcommands. Each gets its own name as argv[0] and returns the exit status. */
#ifndef PERFREGION_CLI_COMMANDS_H
#define PERFREGION_CLI_COMMANDS_H

/* Of the launchers, as in env(1). */
enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Of the other subcommands. */
enum { EXIT_REGRESSION = 1, EXIT_ERROR = 2 };

int stat_command(int argc, char **argv);
int record_command(int argc, char **argv);
int run_command(int argc, char **argv);
int report_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int doctor_command(int argc, char **argv);

/* Not for users: how perf starts PROGRAM under stat and record. */
int exec_helper_command(int argc, char **argv);

#endif
