/* One region that touches as many fresh pages as the argument says. */
#include <perfregion/perfregion.h>

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
    size_t page = (size_t)getpagesize(), size = page * strtoul(argv[argc - 1], NULL, 10);
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    PERFREGION_SCOPE("touch");
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    return 0;
}
