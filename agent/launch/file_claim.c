/* A claim is a lock on one byte of the file's folder, at an offset made from the file's name. The lock leaves
 * nothing on the disk, holds across containers that share the folder, and ends with the process. */
#include "agent/launch/file_claim.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/hash.h"
#include "base/text.h"
#include "filter/thread_set.h"

/* Open file description locks. Unlike a classic POSIX lock, such a lock survives when the application closes
 * its own descriptor of the same folder. */
#ifndef F_OFD_GETLK
#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#endif

enum { MAX_CLAIMS = MAX_FILTERS * MAX_FILES };

/* This process's claims, which must hold even where the folder cannot be locked. */
static uint64_t own_claims[MAX_CLAIMS];
static size_t own_count;

/* Returns false if another process holds the lock. A folder can be opened only for reading, so the lock must
 * be a shared one: we take it, and then look for other holders. A folder that cannot be locked counts as
 * free. */
static bool lock_unless_held(const char *folder, uint64_t name_hash)
{
    int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return true;
    struct flock ours = {.l_type = F_RDLCK, .l_start = (off_t)(name_hash >> 2), .l_len = 1};
    struct flock other = ours;
    other.l_type = F_WRLCK;
    bool is_locked = fcntl(file, F_OFD_SETLK, &ours) == 0;
    bool is_shared = is_locked && fcntl(file, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
    if (!is_locked || is_shared)
        close(file);
    return !is_shared;
}

/* False if this process or another has claimed path already. Cuts the file's name off path. */
static bool claim(char *path)
{
    size_t folder_length = (size_t)(path_base_name(path) - path);
    uint64_t name_hash = XXH64(path + folder_length, strlen(path + folder_length), 0);
    path[folder_length] = '\0';
    const char *folder = folder_length > 0 ? path : ".";
    struct stat status = {0};
    stat(folder, &status);
    uint64_t key = hash_word(hash_word(name_hash, status.st_dev), status.st_ino);
    for (size_t i = 0; i < own_count; i++)
        if (own_claims[i] == key)
            return false;
    if (!lock_unless_held(folder, name_hash))
        return false;
    if (own_count < MAX_CLAIMS)
        own_claims[own_count++] = key;
    return true;
}

/* For "a.pb.gz", attempt 0 is "a.pb.gz", 1 is "a-%p.pb.gz", 2 is "a-%p-2.pb.gz", and so on. NULL if memory is
 * short. */
static char *pattern_for(const char *pattern, int attempt)
{
    char suffix[32] = "";
    const char *pid = attempt == 0 || file_pattern_has(pattern, 'p') ? "" : "-%p";
    if (attempt < 2)
        snprintf(suffix, sizeof suffix, "%s", pid);
    else
        snprintf(suffix, sizeof suffix, "%s-%d", pid, attempt);
    const char *name = path_base_name(pattern);
    const char *extension = strchrnul(name + (*name == '.'), '.');
    char *result = NULL;
    if (asprintf(&result, "%.*s%s%s", (int)(extension - pattern), pattern, suffix, extension) < 0)
        return NULL;
    return result;
}

static bool claim_file(struct file_option *file, bool is_inherited, struct error *err)
{
    enum { LAST_ATTEMPT = 1000 };
    for (int attempt = is_inherited ? 1 : 0; attempt <= LAST_ATTEMPT; attempt++) {
        struct file_option candidate = {.pattern = pattern_for(file->pattern, attempt),
                                        .format = file->format};
        if (!candidate.pattern)
            return fail(err, "out of memory for a file's name");
        char *path = file_option_path(&candidate, 0, 0, err);
        if (!path) {
            free(candidate.pattern);
            return false;
        }
        bool is_ours = claim(path);
        free(path);
        if (is_ours) {
            free(file->pattern);
            *file = candidate;
            return true;
        }
        free(candidate.pattern);
    }
    return true; /* another program has locked the whole folder, which says nothing about this file */
}

bool file_claim_all(struct options *options, bool is_inherited, struct error *err)
{
    if (options->loop_ns) /* a period never replaces a file */
        return true;
    for (size_t i = 0; i < options->file_count; i++)
        if (!claim_file(&options->files[i], is_inherited, err))
            return false;
    return true;
}
