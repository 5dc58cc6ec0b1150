#include "agent/control/registry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/control/spare_fds.h"
#include "agent/engine/registry.h"
#include "base/clock.h"
#include "base/log.h"

enum { MAX_ENTRIES = 2 * MAX_FILTERS }; /* includes recordings that have ended and are not written yet */

static struct recording_entry *entries;

struct recording_entry *recording_registry_first(void)
{
    return entries;
}

static struct recording_entry *find_named(const char *name)
{
    struct recording_entry *entry = entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

static struct recording_entry *latest_unsaved(void)
{
    struct recording_entry *latest = NULL;
    for (struct recording_entry *entry = entries; entry; entry = entry->next)
        if (entry_is_unsaved(entry) && (!latest || entry->expiry_ns > latest->expiry_ns))
            latest = entry;
    return latest;
}

struct recording_entry *recording_registry_find(const char *name)
{
    struct recording_entry *found = find_named(name ? name : DEFAULT_NAME);
    if (found || name)
        return found;
    for (struct recording_entry *entry = entries; entry; entry = entry->next) {
        if (!entry->has_generated_name || entry_is_unsaved(entry))
            continue;
        if (found)
            return NULL; /* ambiguous */
        found = entry;
    }
    return found ? found : latest_unsaved();
}

/* NULL if the recording gets a generated name. */
static const char *wanted_name(const struct options *options, bool has_client)
{
    if (options->name)
        return options->name;
    return has_client ? NULL : DEFAULT_NAME;
}

bool recording_registry_check_name(const struct options *options, bool has_client, struct error *err)
{
    const char *name = wanted_name(options, has_client);
    const struct recording_entry *same = name ? find_named(name) : NULL;
    if (!same || entry_is_unsaved(same))
        return true;
    if (recording_is_finished(same->recording))
        return fail(err, "the last recording has ended but is not written yet; send stop to get it");
    return fail(
        err, "a recording is already running under the name %s; stop it first, or give this one another name",
        name);
}

static void generate_name(struct recording_entry *entry)
{
    static unsigned serial;
    char name[MAX_NAME_BYTES];
    do
        snprintf(name, sizeof name, "record-%u", ++serial);
    while (find_named(name));
    memcpy(entry->name, name, sizeof name);
    entry->has_generated_name = true;
}

/* For an entry that is not in the list yet. An unsaved recording that has this name is renamed. */
static void set_name(struct recording_entry *entry, const char *name)
{
    snprintf(entry->name, sizeof entry->name, "%s", name);
    struct recording_entry *unsaved = find_named(name);
    if (unsaved)
        generate_name(unsaved);
}

struct recording_entry *recording_registry_start(struct options *options, bool has_client, struct error *err)
{
    struct recording_entry **end = &entries;
    int count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    if (count >= MAX_ENTRIES) {
        fail(err, "too many recordings are not written yet; send stop to get them");
        return NULL;
    }
    struct recording_entry *entry = malloc(sizeof *entry);
    if (!entry) {
        fail(err, "out of memory");
        return NULL;
    }
    const char *name = wanted_name(options, has_client); /* stays valid: the recording takes it over */
    *entry = (struct recording_entry){.client_socket = NO_SOCKET};
    if (options->trigger_count > 0)
        entry->triggers = triggers_new(options, err);
    if (options->trigger_count == 0 || entry->triggers)
        entry->recording = recording_start(options, err);
    if (!entry->recording) {
        triggers_free(entry->triggers);
        free(entry);
        return NULL;
    }
    if (name)
        set_name(entry, name);
    else
        generate_name(entry);
    spare_fds_reserve();
    *end = entry;
    return entry;
}

void entry_disconnect_client(struct recording_entry *entry)
{
    if (entry_has_client(entry))
        close(entry->client_socket);
    entry->client_socket = NO_SOCKET;
}

void recording_registry_discard(struct recording_entry *entry)
{
    struct recording_entry **link = &entries;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    recording_free(entry->recording);
    triggers_free(entry->triggers);
    engine_registry_sweep();
    if (entries)
        spare_fds_reserve();
    else
        spare_fds_release();
    entry_disconnect_client(entry);
    free(entry);
}

bool recording_registry_open_log(const char *path, struct error *err)
{
    bool is_in_use = false;
    for (const struct recording_entry *entry = entries; entry; entry = entry->next) {
        if (entry_is_unsaved(entry))
            continue;
        const char *its_log = recording_options(entry->recording)->log;
        if (!path || (its_log && strcmp(its_log, path) == 0))
            return true;
        is_in_use = true;
    }
    if (is_in_use)
        return fail(err, "another recording has the log, which holds for all; leave log= out");
    return log_begin_trial(path, err);
}

void recording_registry_print_others(const struct recording_entry *except, FILE *out)
{
    bool has_printed = false;
    for (const struct recording_entry *entry = entries; entry; entry = entry->next) {
        if (entry == except)
            continue;
        fprintf(out, "%s %s", has_printed ? "," : "other recordings:", entry->name);
        has_printed = true;
    }
    if (has_printed)
        fputc('\n', out);
}

void recording_registry_print_unsaved(FILE *out)
{
    for (const struct recording_entry *entry = entries; entry; entry = entry->next) {
        if (!entry_is_unsaved(entry))
            continue;
        fprintf(out,
                "kept: for %" PRId64
                " s more, since its command has not saved it; fetch it with `wallprof stop PID --name %s`\n",
                (entry->expiry_ns - monotonic_ns()) / NS_PER_S, entry->name);
    }
}
