/* A process that outlives the launcher, so that the programs are left idle even if that is killed.
 */
#ifndef PERFREGION_ATTACH_LAUNCHER_GUARDIAN_H
#define PERFREGION_ATTACH_LAUNCHER_GUARDIAN_H

#include "attach/launcher/arrivals.h"
#include "attach/launcher/family.h"

#include <stdint.h>

/* Starts zeroed. */
struct guardian {
    pid_t pid;
    int lifeline;
};

/* It keeps copies of our descriptors, and so of our locks, until it is done. False with errno. */
bool guardian_post(struct guardian *guardian, uint64_t secret, struct arrivals *arrivals);

/* The processes that it would send away, with their descendants. */
void guardian_add(const struct guardian *guardian, pid_t pid);
void guardian_remove(const struct guardian *guardian, pid_t pid);

void guardian_relieve(struct guardian *guardian);

/* What it would do: ends the measuring in all of the family that hold this secret. */
void send_family_away(struct family *family, uint64_t secret);

#endif
