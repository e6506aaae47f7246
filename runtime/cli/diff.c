#include "cli/commands.h"

int diff_command(int argc, char **argv) {
    (void)argc, (void)argv;
    return EXIT_ERROR;
}
