/* Slow work inside the program runs behind a shield: no signal handler can enter the runtime or
 * jump out of it, the thread cannot be cancelled, and errno comes back as it was. Shields nest. */
#ifndef PERFREGION_OS_SHIELD_H
#define PERFREGION_OS_SHIELD_H

#include <signal.h>

struct shield {
    sigset_t program_mask;
    int cancel_state;
    int program_errno;
};

void shield_raise(struct shield *shield);

/* For work too long to keep signals waiting: holds back only those that a write can raise. */
void shield_raise_for_writing(struct shield *shield);

void shield_lower(const struct shield *shield);

/* Behind a shield, takes back the signal that came with a write's EPIPE or EFBIG. */
void shield_absorb(int cause);

#endif
