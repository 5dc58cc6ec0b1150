/* An option string, or the command's list of options if it has a NUL. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "options/options.h"
#include "tests/fuzz/fuzz.h"

static void check_accepted(const struct options *options)
{
    require(is_strict_utf8(options->text), "the text for a profile's comment is strict UTF-8");
    require(options->interval_ns >= NS_PER_MS && options->interval_ns <= 3600 * NS_PER_S, "the interval");
    require(options->duration_ns == 0 || options->duration_ns >= options->interval_ns, "the duration");
    require(options->loop_ns == 0 || options->loop_ns >= options->interval_ns, "the period");
    require(options->keep_ns >= 0 && options->last_ns >= 0, "the lengths of keep and last");
    require(options->depth >= 1 && options->depth <= 65536, "the depth");
    require(options->memlimit_bytes >= 64 << 10 && options->memlimit_bytes <= (size_t)4 << 30, "the memory");
    require(options->file_count <= MAX_FILES && options->idle_count <= MAX_IDLE_RULES, "the lists");
    require(options->action != ACTION_START || options->file_count > 0, "a start has a file");
    options_hash_of_sampling(options);
    for (size_t i = 0; i < options->file_count; i++) {
        char *path = file_option_path(&options->files[i], UINT64_MAX, 0, &(struct error){0});
        require(path, "an accepted pattern gives a path");
        free(path);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    struct options options;
    struct error err = {0};
    if (strlen(text) == size ? options_parse(&options, text, &err)
                             : options_parse_list(&options, text, size, &err))
        check_accepted(&options);
    else
        require(*err.message, "a refusal says why");
    options_clear(&options);
    free(text);
    return 0;
}
