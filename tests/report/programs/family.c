/* Enters a region, and starts itself to enter it once more. */
#include <perfregion/perfregion.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc == 1 && fork() == 0)
        execl(argv[0], argv[0], "child", (char *)NULL);
    wait(NULL);
    PERFREGION_SCOPE("work");
    return 0;
}
