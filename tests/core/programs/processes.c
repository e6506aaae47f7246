/* Forks, start-up, exit and death. */
#include "scenario.h"

#include <fcntl.h>
#include <grp.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>

extern char **environ;

/* The child leaves the region that its parent entered. */
static NOINLINE pid_t fork_in_region(pid_t (*how)(void)) {
    PERFREGION_SCOPE("outer");
    CALL_REGION("before", 2);
    pid_t child = how();
    if (child == 0) {
        CALL_REGION("child", 3);
    } else {
        wait_for(child);
        inside();
    }
    return child;
}

static void forks_with(pid_t (*how)(void)) {
    if (fork_in_region(how) == 0) {
        CALL_REGION("child", 1);
        exit(0);
    }
    outside();
    CALL_REGION("after", 5);
}

static void forks(void) {
    forks_with(fork);
}

static void forks_without_handlers(void) {
    forks_with(_Fork);
}

static void spawned(void) {
    CALL_REGION("child", 3);
    exit(0);
}

static void spawns(void) {
    PERFREGION_SCOPE("outer");
    char *self = program_invocation_name, command[4096];
    pid_t child;
    CHECK(posix_spawn(&child, self, NULL, NULL, (char *[]){self, "spawned", NULL}, environ) == 0);
    wait_for(child);
    snprintf(command, sizeof command, "'%s' spawned", self);
    CHECK(system(command) == 0);
    inside();
}

static void execs(void) {
    CALL_REGION("before", 2);
    PERFREGION_SCOPE("outer");
    execv(program_invocation_name, (char *[]){program_invocation_name, "spawned", NULL});
}

static void drops_privileges(void) {
    if (geteuid() == 0)
        CHECK(setgroups(0, NULL) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
    pid_t child = fork();
    CALL_REGION("worker", 2);
    if (child == 0)
        exit(0);
    wait_for(child);
}

static void changes_directory(void) {
    CHECK(chdir("/") == 0);
    CALL_REGION("elsewhere", 2);
}

static int with_edges;

__attribute__((constructor)) static void before_main(int argc, char **argv) {
    with_edges = argc > 1 && strcmp(argv[1], "edges_of_life") == 0;
    CALL_REGION("constructor", with_edges);
}

__attribute__((destructor)) static void after_main(void) {
    CALL_REGION("destructor", with_edges);
}

static void exit_handler(void) {
    CALL_REGION("atexit", 1);
}

static void *stay_in_region(void *entered) {
    CALL_REGION("detached", 4);
    PERFREGION_SCOPE("forever");
    sem_post(entered);
    for (;;)
        pause();
    return NULL;
}

static void edges_of_life(void) {
    static sem_t entered;
    sem_init(&entered, 0, 0);
    atexit(exit_handler);
    pthread_detach(start_thread(stay_in_region, &entered));
    sem_wait(&entered);
}

static void dies(void) {
    CALL_REGION("finished", 100);
    PERFREGION_SCOPE("outer");
    CALL_REGION("finished", 10);
    PERFREGION_SCOPE("inner");
    if (strcmp(*arguments, "exit") == 0)
        exit(3);
    if (strcmp(*arguments, "_exit") == 0)
        _exit(3);
    if (strcmp(*arguments, "abort") == 0)
        abort();
    if (strcmp(*arguments, "segfault") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    if (strcmp(*arguments, "wait") == 0) {
        CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
        pause();
    }
    raise(SIGKILL);
}

/* Every descriptor becomes one file of the program's, which must stay empty. */
static void reuses_descriptors(void) {
    enum { LAST = 1023 };
    CALL_REGION("before", 2);
    closefrom(STDERR_FILENO + 1);
    int own = open("own.txt", O_RDWR | O_CREAT, 0600);
    for (int fd = own + 1; fd < LAST - 64; fd++)
        CHECK(dup2(own, fd) == fd);
    CALL_REGION("after", 60000);
    pid_t child = fork();
    if (child == 0) {
        CALL_REGION("child", 3);
    } else {
        wait_for(child);
    }
    for (int fd = own; fd < LAST - 64; fd++)
        CHECK(lseek(fd, 0, SEEK_END) == 0);
    if (child == 0)
        exit(0);
}

/* Prints the numbers that the program's own files get, and those that a new program inherits. */
static void lists_descriptors(void) {
    CALL_REGION("first", 1);
    printf("%d\n", open("/dev/null", O_RDONLY | O_CLOEXEC));
    fflush(stdout);
    PERFREGION_SCOPE("second");
    execlp("ls", "ls", "/proc/self/fd", (char *)NULL);
}

static void locks_memory(void) {
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 || errno == ENOMEM || errno == EPERM);
    CALL_REGION("locked", 2);
    CHECK(peak_kilobytes() < 32 * 1024);
}

static void overwrites_environment(void) {
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "PERF", 4) == 0)
            memset(*variable, 'x', strlen(*variable));
    CALL_REGION("wanted", 2);
    PERFREGION_SCOPE("unwanted");
    outside();
}

SCENARIO_MAIN(SCENARIO(forks), SCENARIO(forks_without_handlers), SCENARIO(spawned),
              SCENARIO(spawns), SCENARIO(execs), SCENARIO(drops_privileges),
              SCENARIO(changes_directory), SCENARIO(edges_of_life), SCENARIO(dies),
              SCENARIO(reuses_descriptors), SCENARIO(lists_descriptors), SCENARIO(locks_memory),
              SCENARIO(overwrites_environment))
