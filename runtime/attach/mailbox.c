#include "attach/mailbox.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

socklen_t invitation_address(const struct invitation *invitation, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                          "perfregion-%016" PRIx64, invitation->address);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}
