#include "base/identity.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

void identity_host(char host[IDENTITY_HOST_SIZE]) {
    struct utsname system;
    snprintf(host, IDENTITY_HOST_SIZE, "%s", uname(&system) == 0 ? system.nodename : "unknown");
}

void identity_make_file_safe(char *text) {
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    while (*(text += strspn(text, safe)))
        *text = '_';
}

uint64_t identity_nonce(void) {
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, GRND_NONBLOCK) != sizeof nonce)
        nonce = clock_ns() * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)getpid();
    return nonce ? nonce : 1;
}

uint64_t identity_pid_namespace(void) {
    struct stat status;
    return stat("/proc/thread-self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

struct job_variables {
    const char *job, *detail, *rank, *rank_count;
    bool needs_detail;
};

/* MPI comes first: under Slurm, mpirun's ranks inherit the variables of the step that runs its
 * daemons. Open MPI 4 has job numbers of 16 random bits, so its per-job key is added. A batch
 * script has a Slurm job but no step, and is not one rank of anything. */
static const struct job_variables launchers[] = {
    {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE", false},
    {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_NTASKS", true},
    {"PMIX_NAMESPACE", "PMIX_SERVER_TMPDIR", "PMIX_RANK", "PMIX_SIZE", false},
};

/* Returns what identifies the job, or 0 if these variables describe none. */
static uint64_t read_job(const struct job_variables *names, struct job *job) {
    const char *id = environment_text(names->job), *detail = environment_text(names->detail);
    if (!id || (names->needs_detail && !detail) ||
        !parse_count(environment_text(names->rank), &job->rank))
        return 0;
    parse_count(environment_text(names->rank_count), &job->rank_count);
    uint64_t hash = hash_bytes(HASH_START, id, strlen(id) + 1);
    return detail ? hash_bytes(hash, detail, strlen(detail)) : hash;
}

void identity_job(struct job *job) {
    *job = (struct job){.rank = -1};
    uint64_t id = 0;
    for (size_t i = 0; !id && i < sizeof launchers / sizeof *launchers; i++)
        id = read_job(&launchers[i], job);
    /* A step of one task is often an interactive shell, in which each run is its own. */
    if (!id || job->rank_count == 1)
        id = identity_nonce();
    snprintf(job->run_id, sizeof job->run_id, "%016" PRIx64, id);
}
