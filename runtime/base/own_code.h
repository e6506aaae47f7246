/* The pages of libperfregion.so's own code and constants. */
#ifndef PERFREGION_BASE_OWN_CODE_H
#define PERFREGION_BASE_OWN_CODE_H

/* Takes their faults now, so that no region is charged for them. Being weak, it is not taken from
 * an archive, and is NULL in a static link: there those pages would be the whole program's. */
__attribute__((weak, visibility("hidden"))) void perfregion_prefault_own_code(void);

#endif
