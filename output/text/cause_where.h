/* Says in a few words where a cause's time was spent. */
#pragma once

#include "analysis/cause/causes.h"
#include "output/text/text_line.h"

/* The WHERE column. For a cause that is spread over a method, that is "Parser.parse:12" if one line has
 * nearly all of the time, "Parser.parse (40% at line 12)" if one line has much of it, and otherwise
 * "Parser.parse". */
struct text_line cause_where_text(const struct profile *profile, const struct cause *cause);
