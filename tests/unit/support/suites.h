/* How a file of tests joins the test program. */
#pragma once

#include <check.h>

/* Call it from a constructor, so that no shared list names the suite:
 *
 *     __attribute__((constructor)) static void register_suite(void)
 *     {
 *         suite_register(text_suite);
 *     }
 */
void suite_register(Suite *(*make)(void));
