#include "output/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "output/collapsed.h"
#include "output/html/html.h"
#include "output/json/summary_json.h"
#include "output/pprof/write.h"
#include "output/text/summary/summary.h"
#include "output/trace/trace.h"

enum { GZ_BUFFER_BYTES = 32768 }; /* zlib allocates three times as much */

const struct format_spec format_table[FORMAT_COUNT] = {
    [FORMAT_PPROF] = {.name = "pprof",
                      .endings = {".pb.gz", ".pprof"},
                      .gzip = true,
                      .write_and_warn = pprof_write},
    [FORMAT_COLLAPSED] = {.name = "collapsed",
                          .endings = {".collapsed", ".folded"},
                          .write = collapsed_write},
    [FORMAT_HTML] = {.name = "html", .endings = {".html"}, .write = html_write},
    [FORMAT_SUMMARY] = {.name = "summary", .endings = {".txt"}, .write = summary_write},
    [FORMAT_JSON] = {.name = "json", .endings = {".json"}, .write = summary_json_write},
    [FORMAT_TRACE] = {.name = "trace", .endings = {".trace.json"}, .write_and_warn = trace_write},
};

bool format_of_path(const char *path, enum format *format)
{
    const char *longest = NULL;
    for (int i = 0; i < FORMAT_COUNT; i++) {
        for (int j = 0; j < ENDINGS_PER_FORMAT && format_table[i].endings[j]; j++) {
            const char *ending = find_suffix(path, format_table[i].endings[j]);
            if (ending && (!longest || ending < longest)) {
                *format = (enum format)i;
                longest = ending;
            }
        }
    }
    return longest != NULL;
}

static bool write_to_fd(int file, const struct profile *profile, const struct format_spec *format,
                        const char **warning)
{
    *warning = NULL;
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0); /* zlib closes the descriptor that it is given */
    if (copy < 0)
        return false;
    /* Level 1 is the fastest. With T, zlib only buffers. */
    gzFile out = gzdopen(copy, format->gzip ? "wb1" : "wbT");
    if (!out) {
        close(copy);
        return no_memory();
    }
    gzbuffer(out, GZ_BUFFER_BYTES);
    bool written =
        format->write ? format->write(profile, out) : format->write_and_warn(profile, out, warning);
    if (written)
        return gzclose_w(out) == Z_OK;
    int cause = errno;
    gzclose_w(out);
    errno = cause;
    return false;
}

bool profile_write_fd(int file, const struct profile *profile, enum format format, const char **warning)
{
    const char *ignored;
    return write_to_fd(file, profile, &format_table[format], warning ? warning : &ignored);
}

bool profile_print_fd(int file, const struct profile *profile, enum format format, struct terminal terminal,
                      const char **warning)
{
    if (format != FORMAT_SUMMARY)
        return profile_write_fd(file, profile, format, warning);
    if (warning)
        *warning = NULL;
    char *text = summary_text_for(profile, terminal);
    if (!text)
        return no_memory();
    bool written = dprintf(file, "%s", text) >= 0;
    free(text);
    return written;
}

bool profile_write_compact_fd(int file, const struct profile *profile)
{
    const char *ignored;
    return write_to_fd(file, profile, &(struct format_spec){.gzip = true, .write = pprof_write_compact},
                       &ignored);
}
