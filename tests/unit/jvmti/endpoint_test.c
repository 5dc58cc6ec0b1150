/* The names of endpoints, and what they must not show. */
#include "jvmti/request/endpoint.h"

#include <string.h>

#include "jvmti/request/label_text.h"
#include "tests/unit/support/suites.h"

static const struct example {
    const char *given, *expected;
} paths[] = {
    {"/", "GET /"},
    {"/orders/42/items/7", "GET /orders/{id}/items/{id}"},
    {"/v2/oauth2/2fa/", "GET /v2/oauth2/2fa/"},
    {"/o/ord-90210", "GET /o/{id}"},
    {"/o/123e4567-e89b-12d3-a456-426614174000", "GET /o/{id}"},
    {"/o/deadbeefdeadbeef", "GET /o/{id}"},
    {"/users/ann@example.com/x", "GET /users/{id}/x"},
    {"/users/Ann%20Lee", "GET /users/{id}"},
    {"/cart;jsessionid=ABC/view;a", "GET /cart/view"},
    {"/a\nb", "GET /a_b"},
};

START_TEST(a_path_loses_its_ids_and_parameters)
{
    struct endpoint endpoint = {0};
    endpoint_from_path(&endpoint, "GET", paths[_i].given);
    ck_assert_str_eq(endpoint.text, paths[_i].expected);
}
END_TEST

static const struct example span_names[] = {
    {"orders process", "orders process"},
    {"shop.Orders/List", "shop.Orders/List"},
    {"export 1234", "export {id}"},
    {"/users/ann", ""},
    {"GET /users/ann", ""},
    {"https://shop/users/ann", ""},
    {"shop/users/ann", ""},
    {"search?q=ann", ""},
    {"HTTP GET", ""},
};

START_TEST(a_span_that_is_named_after_a_path_gives_no_endpoint)
{
    struct endpoint endpoint = {0};
    endpoint_from_span_name(&endpoint, span_names[_i].given);
    ck_assert_str_eq(endpoint.text, span_names[_i].expected);
}
END_TEST

START_TEST(a_frameworks_servlet_gives_way_to_its_first_route)
{
    struct endpoint endpoint = {0};
    endpoint_from_servlet(&endpoint, "GET", "/shop", "/api/*",
                          "org.springframework.web.servlet.DispatcherServlet");
    ck_assert_int_eq(endpoint.kind, JVM_ENDPOINT_DISPATCHER);
    ck_assert_str_eq(endpoint.text, "DispatcherServlet");
    endpoint_from_route(&endpoint, "ann", "/orders/{id}");
    endpoint_from_route(&endpoint, "GET", "/error");
    ck_assert_str_eq(endpoint.text, "OTHER /orders/{id}");
}
END_TEST

START_TEST(a_long_path_is_cut)
{
    char path[4 * JVM_ENDPOINT_BYTES] = "";
    for (size_t i = 0; i + 1 < sizeof path; i++)
        path[i] = i % 2 == 0 || i > 300 ? '/' : 'a';
    struct endpoint endpoint = {0};
    endpoint_from_path(&endpoint, "GET", path);
    ck_assert_uint_eq(strlen(endpoint.text), JVM_ENDPOINT_BYTES - 1);
}
END_TEST

START_TEST(a_text_has_only_whole_characters)
{
    const uint16_t units[] = {'a', 0, 0xd83d, 0xde00, 0xdc00, 0x20ac};
    char text[12] = "";
    append_units(text, sizeof text, units, sizeof units / sizeof *units);
    ck_assert_str_eq(text, "a_\xf0\x9f\x98\x80\xef\xbf\xbd");
}
END_TEST

static Suite *endpoint_suite(void)
{
    Suite *suite = suite_create("endpoint");
    TCase *tests = tcase_create("endpoint");
    tcase_add_loop_test(tests, a_path_loses_its_ids_and_parameters, 0, sizeof paths / sizeof *paths);
    tcase_add_loop_test(tests, a_span_that_is_named_after_a_path_gives_no_endpoint, 0,
                        sizeof span_names / sizeof *span_names);
    tcase_add_test(tests, a_frameworks_servlet_gives_way_to_its_first_route);
    tcase_add_test(tests, a_long_path_is_cut);
    tcase_add_test(tests, a_text_has_only_whole_characters);
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(endpoint_suite);
}
