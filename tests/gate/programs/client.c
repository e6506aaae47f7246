/* Speaks perf's protocol without libperfregion: client none|newline|nul bytes|line */
#include "scenario.h"

static void ask(const char *command) {
    const char *ending = arguments[0], *commands = getenv("PERF_CTL_FD");
    const char *acks = getenv("PERF_CTL_ACK_FD");
    CHECK(commands && acks);
    char text[16];
    int length = snprintf(text, sizeof text, "%s\n", command);
    length += (strcmp(ending, "nul") == 0) - (strcmp(ending, "none") == 0);
    CHECK(write(atoi(commands), text, length) == length);

    if (strcmp(arguments[1], "bytes") == 0) {
        CHECK(read(atoi(acks), text, 5) == 5 && memcmp(text, "ack\n", 5) == 0);
        return;
    }
    do
        CHECK(read(atoi(acks), text, 1) == 1);
    while (*text != '\n');
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    arguments = argv + 1;
    ask("disable");
    for (int i = 0; i < 200; i++) {
        outside();
        ask("enable");
        inside();
        ask("disable");
    }
    outside();
    return 0;
}
