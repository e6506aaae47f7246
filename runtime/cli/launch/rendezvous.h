/* The socket at which measured processes find their launcher, in a directory no one else can enter.
 */
#ifndef PERFREGION_CLI_LAUNCH_RENDEZVOUS_H
#define PERFREGION_CLI_LAUNCH_RENDEZVOUS_H

#include "base/channel.h"

struct rendezvous {
    int socket; /* non-blocking and close-on-exec; listening, unless it is a datagram socket */
    char path[CHANNEL_PATH_SIZE];
};

/* Says why and returns false on failure. */
bool rendezvous_open(struct rendezvous *rendezvous, int socket_type);

/* Leaves nothing behind. */
void rendezvous_close(struct rendezvous *rendezvous);

#endif
