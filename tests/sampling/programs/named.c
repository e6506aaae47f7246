/* Works for argv[1] milliseconds in a region, on a thread, named by each further argument. */
#include "burn.h"

#include <perfregion/perfregion.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        perfregion_name_thread(argv[i]);
        perfregion_token token = perfregion_begin(argv[i]);
        burn_ms((unsigned)atoi(argv[1]));
        perfregion_end(token);
    }
    return 0;
}
