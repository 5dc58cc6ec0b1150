#include "options/regex_hints.h"

#include "base/text.h"
#include "filter/pasted_name.h"

bool regex_warning(const struct option_spec *spec, const char *value, struct error *warning)
{
    if (spec->kind != VALUE_REGEX || !value)
        return false;
    struct name_hint hint = name_hint_of(spec->name, value, true);
    if (!*hint.text)
        return false;
    fail(warning, "%s=%.400s is read as a regex; %s", spec->name, value, hint.text);
    text_printable(warning->message);
    return true;
}

void options_print_regex_warnings(const struct options *options, FILE *out)
{
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (spec->kind != VALUE_REGEX)
            continue;
        const char *base = (const char *)options;
        char *const *values = (char *const *)(base + spec->member.offset);
        size_t count = spec->repeats ? *(const size_t *)(base + spec->member.count_offset) : 1;
        struct error warning;
        for (size_t i = 0; i < count; i++)
            if (regex_warning(spec, values[i], &warning))
                fprintf(out, "warning: %s\n", warning.message);
    }
}
