/* The endpoints that stacks give. */
#include "agent/request/stack_endpoint.h"
#include "tests/unit/support/fixtures.h"

#define POOL "java.lang.Thread.run:1 java.util.concurrent.ThreadPoolExecutor.runWorker:1 "
#define TOMCAT "org.apache.catalina.core.ApplicationFilterChain.doFilter:1 shop.Auth.doFilter:1 "
#define SERVLET TOMCAT "jakarta.servlet.http.HttpServlet.service:1 "

static const struct {
    bool is_http;
    const char *frames;
    const char *name;
} examples[] = {
    {false, POOL "java.util.concurrent.FutureTask.run:1 shop.Export$Job.call:1 shop.Db.read:1", "Export$Job"},
    {false, POOL "shop.Orders$$Lambda.run:0 shop.Orders.lambda$submit$0:1", "Orders.lambda$submit$0"},
    {false, "shop.NamedThread.run:1 " POOL "shop.Mail.send:1", "Mail.send"},
    {false, POOL "x.shaded.io.opentelemetry.context.Context.lambda$wrap$1:1 shop.Job.run:1", "Job"},
    {false, "java.lang.VirtualThread.run:1 Main.serve:1", "Main.serve"},
    {false, POOL "java.util.concurrent.FutureTask.run:1", NULL},
    {false, POOL "com.sun.net.httpserver.Filter$Chain.doFilter:1 shop.Api.orders:1", "Api.orders"},
    {false, POOL "sun.net.httpserver.Request.headers:1 com.sun.net.httpserver.Headers.add:1", NULL},
    {false, "[truncated]:0 shop.Db.read:1", NULL},
    {true, SERVLET "shop.OrdersServlet.doGet:1 shop.Db.read:1", "OrdersServlet.doGet"},
    {true,
     SERVLET "org.springframework.web.method.support.InvocableHandlerMethod.doInvoke:1 "
             "java.lang.reflect.Method.invoke:1 shop.Orders.list:1",
     "Orders.list"},
    {true, "org.eclipse.jetty.server.Server.handle:1 shop.Api.handle:1 shop.Db.read:1", "Api.handle"},
    {true, TOMCAT "shop.Users.find:1", NULL},
    {true, POOL "org.apache.coyote.http11.Http11Processor.service:1", NULL},
};

START_TEST(a_stack_names_its_task_or_handler)
{
    struct profile *profile = new_profile(1 << 20);
    uint32_t stack = push_frames(profile, examples[_i].frames);
    char buffer[JVM_ENDPOINT_BYTES];
    const char *name = examples[_i].is_http ? handler_name_in_stack(profile_tree(profile), stack, buffer)
                                            : task_name_in_stack(profile_tree(profile), stack, buffer);
    ck_assert_pstr_eq(name, examples[_i].name);
    profile_free(profile);
}
END_TEST

static Suite *stack_endpoint_suite(void)
{
    Suite *suite = suite_create("stack_endpoint");
    TCase *tests = tcase_create("stack_endpoint");
    tcase_add_loop_test(tests, a_stack_names_its_task_or_handler, 0, COUNT_OF(examples));
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(stack_endpoint_suite);
}
