#include "profile/request/context.h"

#include <stdio.h>
#include <string.h>

bool context_next(const char **text, struct context_entry *entry)
{
    const char *line = *text;
    if (!line || !*line)
        return false;
    const char *end = line + strcspn(line, "\n");
    size_t key_length = strcspn(line, "=\n");
    const char *value = line[key_length] == '=' ? line + key_length + 1 : end;
    *entry = (struct context_entry){
        .key = line, .key_length = key_length, .value = value, .value_length = (size_t)(end - value)};
    *text = *end ? end + 1 : end;
    return true;
}

bool context_find(const char *text, const char *key, struct context_entry *entry)
{
    while (context_next(&text, entry))
        if (entry->key_length == strlen(key) && memcmp(entry->key, key, entry->key_length) == 0)
            return true;
    return false;
}

void context_append(char *text, size_t capacity, const char *key, const char *value)
{
    if (strpbrk(key, "=\n") || strchr(value, '\n'))
        return;
    size_t used = strlen(text);
    if (used + strlen(key) + strlen(value) + sizeof "\n=" <= capacity)
        snprintf(text + used, capacity - used, "%s%s=%s", used ? "\n" : "", key, value);
}
