/* Takes a file through all that `report` and `diff` do with it. */
#include <stdlib.h>
#include <string.h>

#include "analysis/diff.h"
#include "base/clock.h"
#include "input/combine/combine.h"
#include "input/read.h"
#include "output/format.h"
#include "output/json/diff_json.h"
#include "output/text/diff_text.h"
#include "profile/model.h"
#include "tests/fuzz/fuzz.h"

#define INTERVAL_NS (10 * NS_PER_MS)

static struct scratch given, written;
static struct error err;

static void write_as(const struct profile *profile, enum format format)
{
    scratch_fill(&written, (const uint8_t *)"", 0);
    require(profile_write_fd(written.file, profile, format, NULL), "what was read can be written");
}

static size_t count_requests(const struct profile *profile)
{
    size_t count = 0;
    struct request request;
    for (enum request_list list = 0; list < REQUEST_LISTS; list++)
        for (size_t cursor = 0; profile_next_request(profile, list, &cursor, &request);)
            count++;
    return count;
}

static size_t count_hangs(const struct profile *profile)
{
    size_t count = 0;
    struct hang hang;
    for (size_t cursor = 0; profile_next_hang(profile, &cursor, &hang);)
        count++;
    return count;
}

static void check_read_back(const struct profile *profile, enum format format)
{
    uint64_t ticks = profile_totals(profile).ticks;
    if (format == FORMAT_COLLAPSED && (profile->drops_idle || ticks == 0))
        return;
    struct profile *back = profile_read(written.path, profile_times(profile).interval_ns, &err);
    require(back, err.message);
    require(profile_totals(back).ticks == ticks, "the total is read back");
    if (format == FORMAT_PPROF) {
        require(count_requests(back) == count_requests(profile), "the requests are read back");
        require(count_hangs(back) == count_hangs(profile), "the hangs are read back");
    }
    profile_free(back);
}

static void compare(const struct profile *before, const struct profile *after, size_t choices)
{
    int64_t requests = choices & 1 ? 1000 : 0;
    struct comparison comparison = {.sides = {{"a", before, requests}, {"b", after, requests}},
                                    .with_idle = choices & 2};
    struct diff diff;
    require(diff_find(&diff, &comparison), "profiles can be compared");
    char *text = diff_text_for(&diff, (struct terminal){.columns = choices & 4 ? MIN_TERMINAL_COLUMNS : 0});
    require(text && is_strict_utf8(text) && !has_control_character(text, true), "a diff is fit to print");
    free(text);
    gzFile nowhere = gzopen("/dev/null", "wT");
    require(nowhere && diff_json_write(&diff, nowhere), "a diff can be written as JSON");
    gzclose(nowhere);
    diff_clear(&diff);
}

/* The low bits of choices pick what is done. */
static void merge_and_narrow(const struct profile *profile, size_t choices)
{
    struct selection narrowing = {.interval_ns = INTERVAL_NS};
    if (choices & 1)
        narrowing.states = 1U << STATE_BLOCKED | 1U << STATE_RUNNING;
    if (choices & 2)
        narrowing.from = (struct time_spec){TIME_OFFSET, NS_PER_S};
    if (choices & 64)
        narrowing.slower_than_ns = 2 * INTERVAL_NS;
    if (choices & 128)
        narrowing.labels =
            label_filter_new(&(const char *){choices & 256 ? "trace_id=4" : "endpoint=a"}, 1, &err);
    size_t notes = 0;
    struct profile *merged =
        combine_files((const char *[]){given.path, given.path}, 2, &narrowing, &notes, &err);
    bool is_whole = !(choices & 3) && !narrowing.slower_than_ns && !narrowing.labels;
    label_filter_free(narrowing.labels);
    if (!merged)
        return;
    if (is_whole)
        require(profile_totals(merged).ticks == 2 * profile_totals(profile).ticks, "merging adds up");
    write_as(merged, choices & 4 ? FORMAT_SUMMARY : FORMAT_PPROF);
    compare(profile, merged, choices >> 3);
    profile_free(merged);
}

void try_as_profile(const uint8_t *data, size_t size)
{
    scratch_fill(&given, data, size);
    struct profile *profile = profile_read(given.path, INTERVAL_NS, &err);
    if (!profile) {
        require(strstr(err.message, given.path), "a refusal names the file");
        return;
    }
    enum format format = (enum format)(size % (FORMAT_COUNT + 1));
    if ((int)format == FORMAT_COUNT)
        merge_and_narrow(profile, size / (FORMAT_COUNT + 1));
    else
        write_as(profile, format);
    if (format == FORMAT_PPROF || format == FORMAT_COLLAPSED)
        check_read_back(profile, format);
    profile_free(profile);
}
