/* Memory straight from the kernel: the program's malloc may itself be inside a region. */
#ifndef PERFREGION_BASE_MEMORY_H
#define PERFREGION_BASE_MEMORY_H

#include <stddef.h>

/* Zeroed, private, and backed only once touched. NULL if there is none. */
void *memory_map(size_t size);
void memory_unmap(void *memory, size_t size);

/* Takes the page faults now, so that no region is charged for them. Contents are kept. */
void memory_prefault(void *memory, size_t size);

#endif
