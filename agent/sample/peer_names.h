/* Turns peers into values of the label `peer`, and bounds their number and length.
 *
 * Each peer belongs to ever wider groups: "/tmp/up/part-17.dat" to "/tmp/up/part-*.dat", then to all files of
 * its folder, to all under /tmp, and to "[other files]". "10.0.0.7:5432" belongs to "10.0.0.7:*", and then to
 * "[other addresses]". The first few members of a group keep their names, and later ones get the group's. So
 * an endless series of temporary files cannot take the names of other files. Not thread-safe. */
#pragma once

#include "base/memory/intern_table.h"
#include "jvmti/jvm.h"

enum {
    MAX_PEER_NAME_BYTES = 200, /* a longer path loses its middle */
    MAX_PEER_NAMES = 2048,     /* for files, and again for addresses */
};

struct peer_names {
    struct intern_table files;
    struct intern_table addresses;
    int64_t expiry_ns;
};

struct peer_name {
    char text[MAX_PEER_NAME_BYTES + 1]; /* strict UTF-8 */
};

struct peer_names peer_names_empty(void);
void peer_names_clear(struct peer_names *names);

/* All names are given out afresh after an hour, since a long-running process's peers come and go. */
void peer_names_choose(struct peer_names *names, const struct jvm_peer *peer, int64_t now_ns,
                       struct peer_name *name);
