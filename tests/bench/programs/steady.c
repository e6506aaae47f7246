/* Prints its pid, and makes 5,000 calls every 10 ms until its input ends. */
#include <perfregion/perfregion.h>

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (poll(&input, 1, 10) == 0)
        for (int call = 0; call < 5000; call++) {
            PERFREGION_SCOPE("tick");
        }
    return 0;
}
