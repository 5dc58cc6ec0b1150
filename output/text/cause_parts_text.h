/* Describes the pools, peers and callers of a cause, for the summary and the diff. */
#pragma once

#include "analysis/cause/cause_parts.h"
#include "output/text/text_line.h"

/* "web-*", "web-* 70%, api-* 30%" or "tenant-a and 29 other pools". */
struct text_line pools_text(const struct label_parts *pools);

/* The same without the shares, for a diff. */
struct text_line pool_names_text(const struct label_parts *pools);

/* "Orders.load:45 > ... > Db.query:7" */
struct text_line caller_text(const struct caller *caller);

/* Adds the peer to the text of its call site: " 10.0.0.7:5432" after "socket read", or else " on
 * 10.0.0.7:5432". */
void line_add_peer(struct text_line *line, const struct call_site *site, const char *peer);

/* "socket read 10.0.0.7:5432", or "on 10.0.0.7:5432". */
struct text_line peer_text(const struct call_site *site, const char *peer);
