#include "cli/commands.h"

int exec_helper_command(int argc, char **argv) {
    (void)argc, (void)argv;
    return EXIT_ERROR;
}
