/* What a process can do to itself while it is sampled; argv[1] chooses. */
#include "burn.h"

#include <fcntl.h>
#include <perfregion/perfregion.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE void before(void) {
    burn_ms(300);
}

NOINLINE void after(void) {
    burn_ms(150);
}

NOINLINE void in_child(void) {
    PERFREGION_SCOPE("child");
    burn_ms(200);
}

/* Each side works twice: the kernel can take 20 ms at a stretch, and a normal user has no samples
 * of that. */
static void fork_a_child(void) {
    if (fork() == 0) {
        in_child();
        in_child();
        exit(0);
    }
    wait(NULL);
    after();
    KEEP_FRAME();
}

static void crash(void) {
    raise(SIGSEGV);
}

static void get_killed(void) {
    raise(SIGKILL);
}

static void exit_at_once(void) {
    _exit(0);
}

static void exec_busy_shell(void) {
    execl("/bin/sh", "sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done", NULL);
}

static void *outlive_main(void *unused) {
    in_child();
    puts("last thread");
    return unused;
}

static void end_main_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

static void reuse_descriptors(void) {
    int own = open("own-file", O_WRONLY | O_CREAT, 0600);
    for (int fd = own + 1; fd < 600; fd++)
        dup2(own, fd);
}

static void stall_launcher(void) {
    kill(getppid(), SIGSTOP);
    burn_ms(900);
    kill(getppid(), SIGCONT);
}

static void read_zeros(void) {
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (struct stopwatch watch = stopwatch_start(); watch.ns < 300 * NS_PER_MS;
         stopwatch_read(&watch))
        for (int i = 0; i < 16; i++)
            if (read(fd, zeros, sizeof zeros) < 0)
                abort();
}

static void wait_for_input(void) {
    puts("waiting");
    fflush(stdout);
    getchar();
}

static void print_what_it_holds(void) {
    struct stat tasks;
    stat("/proc/self/task", &tasks);
    printf("threads %d, next descriptor %d\n", (int)tasks.st_nlink - 2, dup(0));
}

static const struct {
    const char *name;
    void (*function)(void);
} actions[] = {
    {"fork", fork_a_child},         {"crash", crash},          {"kill", get_killed},
    {"_exit", exit_at_once},        {"exec", exec_busy_shell}, {"pthread_exit", end_main_thread},
    {"dup2", reuse_descriptors},    {"stall", stall_launcher}, {"kernel", read_zeros},
    {"holds", print_what_it_holds}, {"wait", wait_for_input}};

int main(int argc, char **argv) {
    PERFREGION_SCOPE("main");
    before();
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
        if (argc > 1 && strcmp(argv[1], actions[i].name) == 0)
            actions[i].function();
    after();
    return 0;
}
