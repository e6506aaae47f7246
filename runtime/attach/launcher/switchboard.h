/* The sockets at which invited processes connect, and their connections. */
#ifndef PERFREGION_ATTACH_LAUNCHER_SWITCHBOARD_H
#define PERFREGION_ATTACH_LAUNCHER_SWITCHBOARD_H

#include "attach/launcher/family.h"
#include "attach/launcher/target.h"

struct switchboard {
    uint64_t address, secret;
    int events; /* readable when there is something to serve; entries with no data are left alone */
    struct socket_line *lines;
};

/* False with errno. */
bool switchboard_open(struct switchboard *board);

/* Makes sure of a socket that the target can reach. False with errno. */
bool switchboard_listen_for(struct switchboard *board, const struct target *target);

/* A connection has something to read. False hangs up. */
typedef bool connection_server(void *context, pid_t pid, int connection);

/* Takes in whoever is of the family or knows the secret, and then is of the family. */
void switchboard_serve(struct switchboard *board, struct family *family, connection_server *serve,
                       void *context);

/* From now on, nobody can connect. Those that have are served later. */
void switchboard_stop_listening(struct switchboard *board, struct family *family);

void switchboard_close(struct switchboard *board);

#endif
