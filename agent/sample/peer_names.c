#include "agent/sample/peer_names.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/oom.h"
#include "base/text.h"

/* A name that has been given out. */
struct row {
    uint32_t hash[2];
    uint32_t members; /* of the group that has this name */
};

/* One step from a group to its members. */
struct level {
    void (*widen)(char *text); /* turns a peer's name into its name at this level; NULL keeps it */
    uint32_t max_members;      /* of the group one level up */
    uint32_t max_rows;         /* lower for narrow names, so that wider ones always have room */
};

struct peer_names peer_names_empty(void)
{
    return (struct peer_names){.files = EMPTY_TABLE(struct row, 2), .addresses = EMPTY_TABLE(struct row, 2)};
}

void peer_names_clear(struct peer_names *names)
{
    table_clear(&names->files);
    table_clear(&names->addresses);
}

/* The length of the number that text begins with: a whole word in hex that has a digit, or else digits. */
static size_t number_length(const char *text, bool at_word_start)
{
    size_t word = at_word_start ? strspn(text, LETTERS_AND_DIGITS) : 0;
    if (word > 0 && strspn(text, HEX_DIGITS) == word && strcspn(text, DIGITS) < word)
        return word;
    return strspn(text, DIGITS);
}

static void mask_numbers(char *text)
{
    char *out = text;
    bool at_word_start = true;
    for (const char *in = text; *in;) {
        size_t length = number_length(in, at_word_start);
        at_word_start = !strchr(LETTERS_AND_DIGITS, *in);
        *out++ = (char)(length > 0 ? '*' : *in);
        in += length > 0 ? length : 1;
    }
    *out = '\0';
}

/* Replaces all that follows the separator with a star. Accepts NULL. */
static void mask_after(char *separator)
{
    if (separator && separator[1])
        memcpy(separator + 1, "*", 2);
}

static void mask_file(char *text)
{
    mask_numbers(text);
    mask_after(strrchr(text, '/'));
}

static void mask_below_top_folder(char *text)
{
    mask_file(text);
    mask_after(text[0] ? strchr(text + 1, '/') : NULL);
}

static void mask_port(char *text)
{
    mask_after(strrchr(text, ':'));
}

/* From wide to narrow. Each list ends with the peer's own name. */
static const struct level file_levels[] = {
    {.widen = mask_below_top_folder, .max_members = 64, .max_rows = MAX_PEER_NAMES},
    {.widen = mask_file, .max_members = 64, .max_rows = MAX_PEER_NAMES * 7 / 8},
    {.widen = mask_numbers, .max_members = 64, .max_rows = MAX_PEER_NAMES * 3 / 4},
    {.max_members = 16, .max_rows = MAX_PEER_NAMES / 2},
};
static const struct level address_levels[] = {
    {.widen = mask_port, .max_members = MAX_PEER_NAMES, .max_rows = MAX_PEER_NAMES},
    {.max_members = 64, .max_rows = MAX_PEER_NAMES * 3 / 4},
};

static struct row row_of(const char *text)
{
    uint64_t hash = XXH3_64bits(text, strlen(text));
    return (struct row){.hash = {(uint32_t)hash, (uint32_t)(hash >> 32)}};
}

/* The id of a member of a group, which is added if there is room. Otherwise NO_ID. */
static uint32_t admit(struct intern_table *table, uint32_t group, const struct level *level, const char *text)
{
    struct row row = row_of(text);
    uint32_t id = table_find(table, &row);
    if (id != NO_ID)
        return id;
    if (table->count >= level->max_rows ||
        ((const struct row *)table_row(table, group))->members >= level->max_members)
        return NO_ID;
    id = table_intern(table, &row, NO_BUDGET);
    if (id == NO_ID)
        oom_note();
    else
        ((struct row *)table_row(table, group))->members++;
    return id;
}

/* Replaces name with the narrowest of its groups that has room. */
static void choose(struct intern_table *table, const struct level *level, const char *widest,
                   struct peer_name *name)
{
    struct row row = row_of(name->text);
    if (table_find(table, &row) != NO_ID)
        return;
    const struct peer_name own = *name;
    snprintf(name->text, sizeof name->text, "%s", widest);
    row = row_of(widest);
    uint32_t group = table_intern(table, &row, NO_BUDGET);
    if (group == NO_ID)
        oom_note();
    for (; group != NO_ID; level++) {
        struct peer_name narrower = own;
        if (level->widen)
            level->widen(narrower.text);
        group = admit(table, group, level, narrower.text);
        if (group != NO_ID)
            *name = narrower;
        if (!level->widen)
            return;
    }
}

static bool is_continuation_byte(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void copy_shortened(const char *text, struct peer_name *name)
{
    static const char gap[] = "...";
    size_t length = strlen(text);
    if (length <= MAX_PEER_NAME_BYTES) {
        memcpy(name->text, text, length + 1);
        return;
    }
    size_t head = MAX_PEER_NAME_BYTES / 3;
    const char *tail = text + length - (MAX_PEER_NAME_BYTES - head - strlen(gap));
    while (is_continuation_byte(text[head]))
        head--;
    while (is_continuation_byte(*tail))
        tail++;
    stpcpy(stpcpy(mempcpy(name->text, text, head), gap), tail);
}

void peer_names_choose(struct peer_names *names, const struct jvm_peer *peer, int64_t now_ns,
                       struct peer_name *name)
{
    const int64_t lifetime_ns = 3600 * NS_PER_S;
    if (now_ns >= names->expiry_ns) {
        peer_names_clear(names);
        names->expiry_ns = now_ns + lifetime_ns;
    }
    if (peer->kind != JVM_PEER_PATH) {
        copy_shortened(peer->text, name);
        if (peer->kind == JVM_PEER_ADDRESS)
            choose(&names->addresses, address_levels, "[other addresses]", name);
        return;
    }
    const char *const other_files = "[other files]";
    char *path = oom_check(text_from_java(peer->text, strlen(peer->text)));
    copy_shortened(path ? path : other_files, name);
    free(path);
    choose(&names->files, file_levels, other_files, name);
}
