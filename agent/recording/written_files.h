/* The files that a recording's loop and triggers have written. It deletes them as retain= says, and refuses
 * more when the disk is nearly full. It knows a file by its inode, size and time of change, and so never
 * deletes one that has taken its name. Functions that touch the disk say so; see disk_run. */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "options/members.h"

/* Starts zeroed but for the first two members. */
struct written_files {
    struct retention retention; /* zeros to delete nothing */
    size_t max_list_bytes;      /* if the list would take more memory, the oldest files are deleted early */

    struct written_file *oldest, *newest; /* listed only with a retention */
    size_t list_bytes;
    uint64_t listed_bytes; /* the sum of the listed files' sizes */
    uint64_t set_number;   /* of the current set of files */
    uint64_t latest_bytes; /* the size of the largest file of the latest set that had any */
    bool set_has_files;
    bool has_logged_full_list;
    uint64_t written, deleted, refused;
    uint64_t refused_in_a_row;
};

/* Forgets the files, and deletes none. */
void written_files_clear(struct written_files *files);

/* Begins the files of one period or incident. A limit on the size never deletes those of the latest set. */
void written_files_begin_set(struct written_files *files);

/* False if the disk on which path would be is known to be down to its reserve. Touches the disk. */
bool written_files_check_room(const char *path, struct error *err);

/* Whether the disk of the open file would keep its reserve after so many more bytes. With a retention, it
 * deletes the oldest files if that makes enough room. Touches the disk. */
bool written_files_make_room(struct written_files *files, int file, uint64_t bytes, struct error *err);

/* Lists a file that has been written, and deletes those that retain= no longer allows. status is from the
 * descriptor through which it was written. Touches the disk. */
void written_files_add(struct written_files *files, const char *path, const struct stat *status);

/* The monotonic time at which the oldest file expires, or INT64_MAX. */
int64_t written_files_expiry_ns(const struct written_files *files);

/* Deletes the files that retain= no longer allows. Touches the disk. */
void written_files_prune(struct written_files *files);

/* Prints a line for `status`. */
void written_files_print(const struct written_files *files, FILE *out);

/* Prints a line if any file was refused. */
void written_files_print_warning(const struct written_files *files, FILE *out);
