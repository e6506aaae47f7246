/* A thread enters its first region while the write of the samples so far hangs. */
#include "burn.h"

#include <perfregion/perfregion.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_bool disk_is_slow, write_hangs;

ssize_t writev(int fd, const struct iovec *iovec, int count) {
    while (disk_is_slow) {
        write_hangs = true;
        usleep(1000);
    }
    return syscall(SYS_writev, fd, iovec, count);
}

static void *come_late(void *unused) {
    PERFREGION_SCOPE("late");
    disk_is_slow = false;
    burn_ms(50);
    return unused;
}

int main(void) {
    {
        PERFREGION_SCOPE("early");
        disk_is_slow = true;
        while (!write_hangs)
            burn_ms(1);
    }
    pthread_t thread;
    return pthread_create(&thread, NULL, come_late, NULL) || pthread_join(thread, NULL);
}
