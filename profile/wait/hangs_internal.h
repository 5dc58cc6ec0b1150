/* The inside of a hang_list. Only for hangs.c and hang_store.c. */
#pragma once

#include "profile/wait/hangs.h"

/* One block, in which the texts follow the rows. */
struct stored_hang {
    struct stored_hang *next;
    size_t bytes;
    struct hang hang;
    struct hang_row rows[];
};

size_t hang_stored_bytes(const struct hang *hang);

/* Copies the hang. False if memory is short. */
bool hang_list_append(struct hang_list *list, const struct hang *hang);
void hang_list_remove(struct hang_list *list, struct stored_hang **link);
