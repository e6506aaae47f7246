/* Names that tell hosts, processes and jobs apart. Safe in a signal handler. */
#ifndef PERFREGION_OS_IDENTITY_H
#define PERFREGION_OS_IDENTITY_H

#include <stdint.h>

enum { IDENTITY_HOST_SIZE = 65, IDENTITY_JOB_SIZE = 160 };

struct job {
    char id[IDENTITY_JOB_SIZE]; /* empty outside an MPI job or Slurm step */
    int rank;                   /* or -1 */
    int rank_count;             /* or 0 */
};

void identity_host(char host[IDENTITY_HOST_SIZE]);

/* Replaces all but letters, digits, `-` and `_`. */
void identity_make_file_safe(char *text);

/* Random, and never 0. */
uint64_t identity_nonce(void);

/* From the variables that mpirun and srun set. */
void identity_job(struct job *job);

#endif
