#include "output/text/diff_numbers.h"

#include <string.h>

double larger_total(const struct diff *diff)
{
    return diff->totals[AFTER] > diff->totals[BEFORE] ? diff->totals[AFTER] : diff->totals[BEFORE];
}

bool shows_microseconds(const struct diff *diff)
{
    return diff->unit == DIFF_MS_PER_REQUEST && larger_total(diff) < 1;
}

double shown_value(const struct diff *diff, double value)
{
    return shows_microseconds(diff) ? 1000 * value : value;
}

int decimals_for(const struct diff *diff)
{
    double largest = shown_value(diff, larger_total(diff));
    if (largest >= 10000)
        return 0;
    if (largest >= 100)
        return 1;
    return largest >= 1 ? 2 : 3;
}

struct number_text signed_text(bool grew, double size, int decimals, const char *unit)
{
    struct number_text number = number_text_of(size, decimals, unit);
    if (size == 0 || *number.text == '<')
        return number_text_of(0, decimals, unit);
    memmove(number.text + 1, number.text, sizeof number.text - 1);
    *number.text = grew ? '+' : '-';
    return number;
}

struct number_text relative_change_text(const double values[SIDES])
{
    if (values[AFTER] == 0)
        return (struct number_text){"gone"};
    if (values[BEFORE] == 0)
        return (struct number_text){"new"};
    double ratio = values[AFTER] / values[BEFORE];
    if (ratio >= 10)
        return number_text_of(ratio, 0, "x");
    double percent = 100 * size_of_change(values) / values[BEFORE];
    if (ratio < 1 && percent > 99)
        percent = 99; /* -100% would mean gone */
    return signed_text(ratio > 1, percent, 0, "%");
}

struct text_line values_text(const struct diff *diff, const double values[SIDES])
{
    int decimals = decimals_for(diff);
    double change = shown_value(diff, size_of_change(values));
    struct text_line line = {0};
    line_format(&line, VALUES_ROW, number_text_of(shown_value(diff, values[BEFORE]), decimals, "").text,
                number_text_of(shown_value(diff, values[AFTER]), decimals, "").text,
                signed_text(values[AFTER] > values[BEFORE], change, decimals, "").text,
                relative_change_text(values).text);
    return line;
}

void diff_put_titles(struct text_out *out, const char *last_titles)
{
    struct text_line line = {0};
    line_format(&line, VALUES_ROW "%s", "BEFORE", "AFTER", "CHANGE", "", last_titles);
    text_out_put(out, "");
    text_out_put_styled(out, STYLE_QUIET, line.text);
}
