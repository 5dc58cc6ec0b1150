#include "output/format.h"

#include "base/text.h"
#include "output/stream.h"

const struct format_spec format_table[FORMAT_COUNT] = {
    [FORMAT_PPROF] = {"pprof", {".pb.gz", ".pprof"}, .gzip = true, .write = pprof_write},
    [FORMAT_COLLAPSED] = {"collapsed", {".collapsed", ".folded"}, .write = collapsed_write},
    [FORMAT_HTML] = {"html", {".html"}, .write = html_write},
    [FORMAT_SUMMARY] = {"summary", {".txt"}, .write = summary_write},
};

bool format_of_path(const char *path, enum format *format)
{
    for (int i = 0; i < FORMAT_COUNT; i++) {
        for (int j = 0; j < ENDINGS_PER_FORMAT && format_table[i].endings[j]; j++) {
            if (find_suffix(path, format_table[i].endings[j])) {
                *format = (enum format)i;
                return true;
            }
        }
    }
    return false;
}
