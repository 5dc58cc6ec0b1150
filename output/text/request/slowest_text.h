/* The summary's list of the slowest requests. */
#pragma once

#include "analysis/request/request_findings.h"
#include "output/text/text_out.h"

/* Puts a blank line and the list. Without a top it puts nothing unless a request was slow. */
void summary_put_slowest(struct text_out *out, const struct profile *profile,
                         const struct request_findings *findings);

/* Where a stretch was, in the words of a cause. */
struct text_line stretch_where_text(const struct request_detail *detail, const struct stretch *stretch);
