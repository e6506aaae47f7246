/* `perf stat -I` prints its last interval only if its child ends while it sleeps in poll, and
 * otherwise drops those counts. So its child is then a stand-in, which ends at a good moment. */
#ifndef PERFREGION_CLI_PERF_STAND_IN_H
#define PERFREGION_CLI_PERF_STAND_IN_H

/* Forks, and returns only in the process that is to become PROGRAM. The stand-in leaves PROGRAM
 * unreaped, so the launcher inherits its status. */
void stand_in_start(const char *socket_path);

#endif
