/* Describes a call site in a few words, for the summary and the diff. */
#pragma once

#include "analysis/site/call_site.h"
#include "output/text/text_line.h"

/* "Orders.load:45 > HikariPool.getConnection", or "Stock.reserve:55 on Inventory" if lock_class is not NULL.
 * A last_line after the site's own line makes a range, as in "Stock.reserve:55-56". */
struct text_line call_site_text(const struct profile *profile, const struct call_site *site,
                                uint32_t last_line, const char *lock_class);

/* Adds only what follows the method and its line, such as " > HikariPool.getConnection", if anything. */
void line_add_callee(struct text_line *line, const struct profile *profile, const struct call_site *site);

/* Adds a Java method without its package, as "Orders.load". */
void line_add_method(struct text_line *line, const char *function);

/* Adds a lock's class without its package, as "Inventory". */
void line_add_lock(struct text_line *line, const char *lock_class);
