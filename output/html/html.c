/* The build assembles the page from output/html/page/. We embed it, and put the data in place of a marker. */
#include "output/html/html.h"

#include <stdlib.h>
#include <string.h>

#include "output/html/data.h"
#include "output/text/diff_text.h"
#include "output/text/summary/summary.h"

__asm__(".pushsection .rodata\n"
        ".globl html_page\n"
        ".hidden html_page\n"
        "html_page: .incbin \"build/gen/page.html\"\n"
        ".byte 0\n"
        ".popsection\n");

extern const char html_page[];

static bool put_page(const struct page_content *content, gzFile out)
{
    static const char marker[] = "@PROFILE@";
    const char *gap = strstr(html_page, marker);
    const char *rest = gap + strlen(marker);
    if (!put_bytes(out, html_page, (size_t)(gap - html_page)))
        return false;
    if (!html_data_write(content, out))
        return false;
    return put_bytes(out, rest, strlen(rest));
}

bool html_write(const struct profile *profile, gzFile out)
{
    char *summary = summary_text(profile);
    if (!summary)
        return no_memory();
    bool ok = put_page(&(struct page_content){.summary = summary, .profile = profile}, out);
    free(summary);
    return ok;
}

bool html_write_diff(const struct diff *diff, gzFile out)
{
    char *summary = diff_text(diff);
    if (!summary)
        return no_memory();
    bool ok = put_page(&(struct page_content){.summary = summary, .diff = diff}, out);
    free(summary);
    return ok;
}
