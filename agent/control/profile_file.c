#include "agent/control/profile_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "output/atomic_file.h"
#include "profile/small_pools.h"

struct file_writer {
    struct profile_file *file;
    const struct profile *profile;
    struct stat status; /* of what was written */
};

/* The size of a file is known only once it is written, so the room is checked before and after. */
static bool write_contents(void *context, int descriptor, struct error *err)
{
    struct file_writer *writer = context;
    struct profile_file *file = writer->file;
    if (file->written &&
        !written_files_make_room(file->written, descriptor, file->written->latest_bytes, err))
        return false;
    if (!profile_write_fd(descriptor, writer->profile, file->option->format, &file->warning) ||
        fstat(descriptor, &writer->status) != 0)
        return fail(err, "%s", strerror(errno));
    if (!file->written || written_files_make_room(file->written, descriptor, 0, err))
        return true;
    file->written->latest_bytes =
        (uint64_t)writer->status.st_size; /* so the next is refused before it is written */
    return false;
}

/* Another JVM with the same pattern may take the name while we write. */
static char *write_under_free_name(struct file_writer *writer, struct error *err)
{
    enum { MAX_ATTEMPTS = 100 };
    const struct profile_file *file = writer->file;
    bool is_taken = true;
    for (int attempt = 0; is_taken && attempt < MAX_ATTEMPTS; attempt++) {
        char *path = file_option_path(file->option, file->number, file->unix_ns, err);
        path = file_path_avoid_replacing(file->option->pattern, path, err);
        if (!path)
            return NULL;
        is_taken = false;
        bool is_written;
        if (file_pattern_makes_new_names(file->option->pattern))
            is_written = atomic_file_create(path, write_contents, writer, &is_taken, err);
        else
            is_written = atomic_file_write(path, write_contents, writer, err);
        if (is_written)
            return path;
        free(path);
    }
    return NULL;
}

char *profile_file_write(struct profile_file *file, struct profile *profile, struct error *err)
{
    /* A pprof file keeps the small pools, which the command joins when it reads the file. */
    struct pool_joins *joins = NULL;
    if (file->option->format != FORMAT_PPROF) {
        joins = pool_joins_find(profile, err);
        if (!joins)
            return NULL;
    }
    struct file_writer writer = {.file = file, .profile = profile};
    profile_use_joins(profile, joins);
    char *path = write_under_free_name(&writer, err);
    profile_use_joins(profile, NULL);
    pool_joins_free(joins);
    if (path && file->written)
        written_files_add(file->written, path, &writer.status);
    return path;
}
