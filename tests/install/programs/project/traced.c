/* Writes a trace of one region, with no launcher. */
#include <perfregion/profile.h>

int main(void) {
    if (perfregion_trace_start(NULL, NULL) != 0)
        return 1;
    perfregion_end(perfregion_begin("traced"));
    return perfregion_trace_write("trace.json", NULL);
}
