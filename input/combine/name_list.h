/* Collects names for an error message, as many as fit. */
#pragma once

/* Starts zeroed. Each name follows ", ", and the end says if there are more. */
struct name_list {
    char text[800];
};

void name_list_add(struct name_list *list, const char *name);
