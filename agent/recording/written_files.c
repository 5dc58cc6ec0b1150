#include "agent/recording/written_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/minmax.h"

/* We leave the application a tenth of its disk's space and of its inodes, up to these. */
#define MAX_RESERVE_BYTES (UINT64_C(1) << 30)
enum { MAX_RESERVE_INODES = 10000, RESERVE_DIVISOR = 10 };

struct written_file {
    struct written_file *newer;
    dev_t device;
    ino_t inode;
    off_t bytes;
    struct timespec modified;
    int64_t written_ns; /* monotonic */
    uint64_t set_number;
    char path[];
};

static size_t bytes_in_list(const char *path)
{
    return sizeof(struct written_file) + strlen(path) + 1;
}

static void forget_oldest(struct written_files *files)
{
    struct written_file *file = files->oldest;
    files->oldest = file->newer;
    if (!files->oldest)
        files->newest = NULL;
    files->list_bytes -= bytes_in_list(file->path);
    files->listed_bytes -= (uint64_t)file->bytes;
    free(file);
}

void written_files_clear(struct written_files *files)
{
    while (files->oldest)
        forget_oldest(files);
}

/* A new file can get the inode of one that was removed, so the inode alone proves nothing. */
static bool is_unchanged(const struct written_file *file)
{
    struct stat now;
    if (lstat(file->path, &now) != 0 || !S_ISREG(now.st_mode))
        return false;
    return now.st_dev == file->device && now.st_ino == file->inode && now.st_size == file->bytes &&
           now.st_mtim.tv_sec == file->modified.tv_sec && now.st_mtim.tv_nsec == file->modified.tv_nsec;
}

static void delete_oldest(struct written_files *files)
{
    const struct written_file *file = files->oldest;
    struct error err;
    if (is_unchanged(file)) {
        if (unlink(file->path) == 0) {
            files->deleted++;
        } else if (errno != ENOENT) {
            fail_errno(&err, "retain cannot delete %s", file->path);
            log_message("error: %s", err.message);
        }
    }
    forget_oldest(files);
}

void written_files_begin_set(struct written_files *files)
{
    files->set_number++;
    files->set_has_files = false;
}

struct disk_space {
    uint64_t free_bytes, reserve_bytes;
    uint64_t missing_bytes, missing_inodes; /* of the reserve */
};

/* Nothing is missing on a file system that does not tell its size. */
static struct disk_space read_space(int file, uint64_t more_bytes)
{
    struct statvfs disk;
    if (fstatvfs(file, &disk) != 0 || disk.f_blocks == 0)
        return (struct disk_space){0};
    struct disk_space space = {
        .free_bytes = disk.f_bavail * disk.f_frsize,
        .reserve_bytes = min_u64(disk.f_blocks / RESERVE_DIVISOR * disk.f_frsize, MAX_RESERVE_BYTES),
    };
    uint64_t needed_bytes = space.reserve_bytes + more_bytes;
    uint64_t needed_inodes = min_u64(disk.f_files / RESERVE_DIVISOR, MAX_RESERVE_INODES);
    space.missing_bytes = needed_bytes - min_u64(space.free_bytes, needed_bytes);
    space.missing_inodes = needed_inodes - min_u64(disk.f_favail, needed_inodes);
    return space;
}

static bool lacks_room(const struct disk_space *space)
{
    return space->missing_bytes > 0 || space->missing_inodes > 0;
}

/* How many of the oldest files must go to make up what is missing. 0 if not even all earlier sets would. */
static size_t count_to_delete(const struct written_files *files, int file, const struct disk_space *space)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return 0;
    uint64_t bytes = 0;
    uint64_t inodes = 0;
    size_t count = 0;
    for (const struct written_file *old = files->oldest; old && old->set_number != files->set_number;
         old = old->newer) {
        count++;
        if (old->device != status.st_dev)
            continue;
        bytes += (uint64_t)old->bytes;
        inodes++;
        if (bytes >= space->missing_bytes && inodes >= space->missing_inodes)
            return count;
    }
    return 0;
}

static bool fail_for_room(const struct disk_space *space, struct error *err)
{
    if (space->missing_bytes == 0)
        return fail(err, "the disk has nearly no inodes left, and wallprof leaves those to the application");
    return fail(err,
                "the disk is nearly full, and wallprof leaves its last %" PRIu64 " KB to the application",
                space->reserve_bytes / 1024);
}

bool written_files_check_room(const char *path, struct error *err)
{
    char *copy = strdup(path);
    int folder = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    free(copy);
    if (folder < 0)
        return true;
    struct disk_space space = read_space(folder, 0);
    close(folder);
    return lacks_room(&space) ? fail_for_room(&space, err) : true;
}

bool written_files_make_room(struct written_files *files, int file, uint64_t bytes, struct error *err)
{
    struct disk_space space = read_space(file, bytes);
    if (lacks_room(&space)) {
        for (size_t count = count_to_delete(files, file, &space); count > 0 && files->oldest; count--)
            delete_oldest(files);
        space = read_space(file, bytes);
    }
    if (!lacks_room(&space))
        return true;
    files->refused++;
    files->refused_in_a_row++;
    return fail_for_room(&space, err);
}

static void add_to_list(struct written_files *files, const char *path, const struct stat *status)
{
    struct written_file *file = malloc(bytes_in_list(path));
    if (!file) {
        log_message("error: memory is short, so retain will not delete %s", path);
        return;
    }
    *file = (struct written_file){
        .device = status->st_dev,
        .inode = status->st_ino,
        .bytes = status->st_size,
        .modified = status->st_mtim,
        .written_ns = monotonic_ns(),
        .set_number = files->set_number,
    };
    memcpy(file->path, path, strlen(path) + 1);
    if (files->newest)
        files->newest->newer = file;
    else
        files->oldest = file;
    files->newest = file;
    files->list_bytes += bytes_in_list(path);
    files->listed_bytes += (uint64_t)file->bytes;
}

void written_files_add(struct written_files *files, const char *path, const struct stat *status)
{
    if (files->refused_in_a_row > 0 && !files->set_has_files)
        log_message("the disk has room again, after %" PRIu64 " files were left out",
                    files->refused_in_a_row);
    files->refused_in_a_row = 0;
    files->written++;
    files->latest_bytes = max_u64((uint64_t)status->st_size, files->set_has_files ? files->latest_bytes : 0);
    files->set_has_files = true;
    if (files->retention.age_ns || files->retention.bytes)
        add_to_list(files, path, status);
    written_files_prune(files);
}

int64_t written_files_expiry_ns(const struct written_files *files)
{
    if (!files->oldest || !files->retention.age_ns)
        return INT64_MAX;
    return files->oldest->written_ns + files->retention.age_ns;
}

static bool has_earlier_set(const struct written_files *files)
{
    return files->oldest && files->oldest->set_number != files->newest->set_number;
}

void written_files_prune(struct written_files *files)
{
    while (files->oldest && written_files_expiry_ns(files) <= monotonic_ns())
        delete_oldest(files);
    while (has_earlier_set(files) && files->retention.bytes && files->listed_bytes > files->retention.bytes)
        delete_oldest(files);
    while (has_earlier_set(files) && files->list_bytes > files->max_list_bytes) {
        if (!files->has_logged_full_list)
            log_message("retain cannot list more files within memlimit, so it deletes the oldest early");
        files->has_logged_full_list = true;
        delete_oldest(files);
    }
}

void written_files_print(const struct written_files *files, FILE *out)
{
    fprintf(out, "files: %" PRIu64 " written, %" PRIu64 " deleted\n", files->written, files->deleted);
    written_files_print_warning(files, out);
}

void written_files_print_warning(const struct written_files *files, FILE *out)
{
    if (files->refused > 0)
        fprintf(out, "left out: %" PRIu64 " files, because the disk %s nearly full\n", files->refused,
                files->refused_in_a_row > 0 ? "is" : "was");
}
