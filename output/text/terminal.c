#include "output/text/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/minmax.h"
#include "base/text.h"

enum { USUAL_COLUMNS = 80, MAX_COLUMNS = 65535 };

/* Only the terminal's own palette, so that they suit a light and a dark background. */
static const char *const escapes[STYLES] = {
    [STYLE_PLAIN] = "\033[0m",      [STYLE_STRONG] = "\033[0;1m", [STYLE_QUIET] = "\033[0;2m",
    [STYLE_ALERT] = "\033[0;1;31m", [STYLE_NOTE] = "\033[0;33m",  [STYLE_POOL] = "\033[0;36m",
};

/* 0 if COLUMNS is not a width. */
static size_t columns_from_environment(void)
{
    const char *text = getenv("COLUMNS");
    if (!text)
        return 0;
    char *end;
    long columns = strtol(text, &end, 10);
    return *end == '\0' && columns > 0 && columns <= MAX_COLUMNS ? (size_t)columns : 0;
}

static size_t columns_of_file(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0 || S_ISREG(status.st_mode))
        return 0;
    size_t columns = columns_from_environment();
    if (columns > 0 || !isatty(file))
        return columns;
    struct winsize size;
    if (ioctl(file, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) /* as on a serial line */
        return USUAL_COLUMNS;
    return size.ws_col;
}

bool terminal_takes_escapes(int file)
{
    const char *type = getenv("TERM");
    return isatty(file) && !(type && strcmp(type, "dumb") == 0);
}

struct terminal terminal_of_file(int file)
{
    const char *no_colour = getenv("NO_COLOR");
    size_t columns = columns_of_file(file);
    return (struct terminal){
        .columns = columns > 0 ? max_u64(columns, MIN_TERMINAL_COLUMNS) : 0,
        .has_colour = terminal_takes_escapes(file) && !(no_colour && *no_colour),
    };
}

const char *style_escape(enum text_style style)
{
    return escapes[style];
}

/* The first sequence of style_escape in text, or else the end of text. */
static char *find_style(char *text, size_t *length)
{
    for (text = strchrnul(text, '\033'); *text; text = strchrnul(text + 1, '\033')) {
        for (int style = 0; style < STYLES; style++) {
            *length = strlen(escapes[style]);
            if (starts_with(text, escapes[style]))
                return text;
        }
    }
    *length = 0;
    return text;
}

char *text_printable_styled(char *text)
{
    char *out = text;
    for (char *plain = text; *plain;) {
        size_t style_length;
        char *style = find_style(plain, &style_length);
        char first = *style;
        *style = '\0';
        size_t plain_length = strlen(text_printable_lines(plain));
        *style = first;
        memmove(out, plain, plain_length);
        memmove(out + plain_length, style, style_length);
        out += plain_length + style_length;
        plain = style + style_length;
    }
    *out = '\0';
    return text;
}
