// Which copies the lowering avoids. tests/device checks the results.
#include "support/test.h"

#include "support/networks.h"
#include "support/text.h"

static int copies_in(Pool *pool, const char *text) {
    const Lowered *lowered = lower_for_host(pool, parse_text(pool, text));
    const LoweredMethod *method = lowered->methods.items;
    int copies = 0;
    for (int i = 0; i < method->layers.count; i++) {
        Op op = method->layers.items[i]->node->op;
        copies += op == OP_PERMUTE || op == OP_CONCAT;
    }
    return copies;
}

static void attention_splits_and_joins_heads_by_strides(void **state) {
    assert_int_equal(copies_in(*state, "input \"x\" %x : i8[2,5,3,8] scale=0.1\n"
                                       "%q = permute %x perm=0,2,1,3\n"
                                       "%k = permute %x perm=0,2,3,1\n"
                                       "%s = matmul %q %k\n"
                                       "%m = matmul %s %q\n"
                                       "%y = permute %m perm=0,2,1,3\n"
                                       "output \"y\" %y\n"),
                     0);
}

static void a_matmul_needs_dense_rows(void **state) {
    assert_int_equal(copies_in(*state, "input \"x\" %x : i8[5,8] scale=0.1\n"
                                       "%t = permute %x perm=1,0\n"
                                       "%m = matmul %t %x\n"
                                       "%y = permute %m perm=1,0\n"
                                       "output \"y\" %y\n"),
                     2);
}

static void parts_with_other_readers_are_written_in_place(void **state) {
    assert_int_equal(copies_in(*state, "input \"x\" %x : i8[1,6,6,4] scale=0.1\n"
                                       "%a = clamp %x min=0\n"
                                       "%b = max_pool %a window=3,3 padding=1,1,1,1\n"
                                       "%ab = concat %a %b axis=3\n"
                                       "%c = max_pool %ab window=3,3 padding=1,1,1,1\n"
                                       "%y = concat %a %b %c axis=3\n"
                                       "output \"y\" %y\n"),
                     0);
}

static void a_skip_over_another_resolution_is_copied(void **state) {
    assert_int_equal(copies_in(*state, "input \"x\" %x : i8[1,6,6,4] scale=0.1\n"
                                       "%a = clamp %x min=0\n"
                                       "%b = max_pool %a window=2,2 stride=2,2\n"
                                       "%c = resize_nearest %b shape=1,6,6,4\n"
                                       "%y = concat %a %c axis=3\n"
                                       "output \"y\" %y\n"),
                     1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(attention_splits_and_joins_heads_by_strides),
        TEST(a_matmul_needs_dense_rows),
        TEST(parts_with_other_readers_are_written_in_place),
        TEST(a_skip_over_another_resolution_is_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
