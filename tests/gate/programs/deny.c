/* Runs a command in a sandbox that refuses one system call, as a container's may:
 * deny perf_event_open|pidfd_getfd|ioctl|memfd_create COMMAND... */
#include "scenario.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static unsigned number_of(const char *name) {
    if (strcmp(name, "perf_event_open") == 0)
        return SYS_perf_event_open;
    if (strcmp(name, "pidfd_getfd") == 0)
        return SYS_pidfd_getfd;
    return strcmp(name, "ioctl") == 0 ? SYS_ioctl : SYS_memfd_create;
}

int main(int argc, char **argv) {
    CHECK(argc > 2);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(argv[1]), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    execvp(argv[2], argv + 2);
    return 127;
}
