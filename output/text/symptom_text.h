/* Says in one line why a trigger fired. */
#pragma once

#include "analysis/trigger/symptom.h"
#include "output/text/text_line.h"

/* "spike since 2026-01-31 03:14:15 UTC: 40.0 threads of web-*, usually 1.0; blocked in Stock.reserve:55 on
 * Inventory, held by sched-*". It begins with the trigger's name. window is the profile that has the symptom.
 */
struct text_line symptom_text(const struct profile *window, const struct symptom *symptom);
