#include "input/combine/name_list.h"

#include <stdio.h>

#include "base/text.h"

#define MORE_NAMES ", and more"

enum { NAME_BYTES = 200 };

void name_list_add(struct name_list *list, const char *name)
{
    if (find_suffix(list->text, MORE_NAMES))
        return;
    char entry[NAME_BYTES + 16];
    snprintf(entry, sizeof entry, ", '%.*s%s'", NAME_BYTES, name, strlen(name) > NAME_BYTES ? "..." : "");
    if (strstr(list->text, text_printable(entry)))
        return;
    size_t used = strlen(list->text);
    bool fits = used + strlen(entry) + sizeof MORE_NAMES <= sizeof list->text;
    snprintf(list->text + used, sizeof list->text - used, "%s", fits ? entry : MORE_NAMES);
}
