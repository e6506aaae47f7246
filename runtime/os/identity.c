#include "os/identity.h"

#include "os/clock.h"
#include "os/environment.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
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

void identity_job(struct job *job) {
    *job = (struct job){.rank = -1};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const struct job_variables *names = &launchers[i];
        const char *id = environment_text(names->job), *detail = environment_text(names->detail);
        if (!id || (names->needs_detail && !detail) ||
            !parse_count(environment_text(names->rank), &job->rank))
            continue;
        snprintf(job->id, sizeof job->id, "%.90s.%.60s", id, detail ? detail : "");
        parse_count(environment_text(names->rank_count), &job->rank_count);
        return;
    }
}
