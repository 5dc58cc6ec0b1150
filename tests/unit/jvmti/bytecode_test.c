/* The decoder of bytecode, which may be given memory that the JVM has reused. */
#include <stdlib.h>

#include "jvmti/bytecode/decode.h"
#include "tests/unit/support/suites.h"

START_TEST(a_loop_with_rewritten_instructions_and_a_switch)
{
    static const uint8_t code[] = {
        222, 203,  5,    0,                /* fast_aaccess_0, fast_agetfield 5 */
        227, 2,    1,                      /* fast_invokevfinal 258 */
        228, 0,    0,    0, 9, 0, 0, 0, 0, /* a lookupswitch with no case */
        196, 132,  0,    1, 0, 1,          /* wide iinc */
        167, 0xff, 0xee,                   /* goto 4 */
    };
    struct instruction found[sizeof code];
    ck_assert_uint_eq(bytecode_decode(code, sizeof code, found), 6);
    ck_assert(found[1].op == OP_LOAD_FIELD && found[1].operand == 5);
    ck_assert(found[2].op == OP_CALL && found[2].operand == 258);
    ck_assert(found[3].op == OP_SWITCH && found[4].bci == 16);
    ck_assert(found[5].op == OP_GOTO && found[5].operand == 2);
    ck_assert_uint_eq(bytecode_decode(code, sizeof code - 1, found), 0);
}
END_TEST

START_TEST(any_bytes_are_refused_or_give_jumps_within_the_method)
{
    unsigned seed = 1;
    size_t accepted = 0;
    for (int round = 0; round < 100000; round++) {
        size_t size = 1 + (size_t)rand_r(&seed) % 24;
        uint8_t *code = malloc(size);
        struct instruction *found = malloc(size * sizeof *found);
        for (size_t i = 0; i < size; i++)
            code[i] = (uint8_t)(rand_r(&seed) % 2 ? rand_r(&seed) : 0);
        size_t count = bytecode_decode(code, size, found);
        for (size_t i = 0; i < count; i++)
            if (op_is_jump(found[i].op) && found[i].operand >= count)
                ck_abort_msg("a jump leaves the method in round %d", round);
        accepted += count > 0;
        free(code);
        free(found);
    }
    ck_assert_uint_gt(accepted, 1000);
}
END_TEST

static Suite *make_suite(void)
{
    Suite *suite = suite_create("bytecode");
    TCase *tests = tcase_create("bytecode");
    tcase_add_test(tests, a_loop_with_rewritten_instructions_and_a_switch);
    tcase_add_test(tests, any_bytes_are_refused_or_give_jumps_within_the_method);
    suite_add_tcase(suite, tests);
    return suite;
}
__attribute__((constructor)) static void register_suite(void)
{
    suite_register(make_suite);
}
