/* Names an endpoint from a stack, for requests that have no route and no span. */
#pragma once

#include "jvmti/jvm.h"
#include "profile/stack/call_tree.h"

/* The first of the application's methods that an executor or a new thread calls. "com.shop.ExportTask.run"
 * gives "ExportTask", and a lambda's "com.shop.Orders.lambda$submit$0" gives "Orders.lambda$submit$0". NULL
 * if there is none. The result is in `name`. */
const char *task_name_in_stack(const struct call_tree *tree, uint32_t stack,
                               char name[static JVM_ENDPOINT_BYTES]);

/* Likewise, the method to which a server has passed an HTTP request, as "OrdersServlet.doGet". */
const char *handler_name_in_stack(const struct call_tree *tree, uint32_t stack,
                                  char name[static JVM_ENDPOINT_BYTES]);
