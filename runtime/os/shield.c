#include "os/shield.h"

#include <errno.h>
#include <pthread.h>

static void raise_against(struct shield *shield, const sigset_t *blocked) {
    shield->program_errno = errno;
    pthread_sigmask(SIG_BLOCK, blocked, &shield->program_mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield->cancel_state);
}

void shield_raise(struct shield *shield) {
    /* The kernel kills a thread that raises one of these while it is blocked. */
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(&blocked, synchronous[i]);
    raise_against(shield, &blocked);
}

void shield_raise_for_writing(struct shield *shield) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    raise_against(shield, &blocked);
}

void shield_lower(const struct shield *shield) {
    errno = shield->program_errno;
    pthread_setcancelstate(shield->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &shield->program_mask, NULL);
}

void shield_absorb(int cause) {
    if (cause != EPIPE && cause != EFBIG)
        return;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, cause == EPIPE ? SIGPIPE : SIGXFSZ);
    sigtimedwait(&raised, NULL, &(struct timespec){0});
}
