#include "support/test.h"

#include "base/process.h"
#include "formats/flatbuffer_builder.h"

static const char schema[] =
    "file_identifier \"TEST\";\n"
    "table Leaf { name: string; weight: double; }\n"
    "table Tree { small: byte = 7; wide: long; ratio: float; missing: Leaf; leaves: [Leaf];\n"
    "             shorts: [short]; words: [string]; last: ushort; }\n"
    "root_type Tree;";
enum { SMALL, WIDE, RATIO, MISSING, LEAVES, SHORTS, WORDS, LAST };

static Bytes build_tree(Pool *pool) {
    FlatBuilder builder = {pool}, *b = &builder;
    FlatRef leaves[] = {
        flat_add_table(b, {0, FLAT_OFFSET, flat_add_string(b, "oak")}, {1, FLAT_F64, .real = 2.25}),
        flat_add_fields(b, NULL, 0),
    };
    int16_t shorts[301] = {-3, [300] = 9};
    FlatRef words[] = {flat_add_string(b, ""), flat_add_string(b, "bark")};
    FlatRef tree = flat_add_table(b, {WIDE, FLAT_I64, -5000000000}, {LAST, FLAT_U16, 65535},
                                  {RATIO, FLAT_F32, .real = 0.5}, {MISSING, FLAT_OFFSET, 0},
                                  {LEAVES, FLAT_OFFSET, flat_add_vector(b, FLAT_OFFSET, leaves, 2)},
                                  {SHORTS, FLAT_OFFSET, flat_add_vector(b, FLAT_I16, shorts, 301)},
                                  {WORDS, FLAT_OFFSET, flat_add_vector(b, FLAT_OFFSET, words, 2)});
    return flat_finish(b, tree, "TEST");
}

static const char *describe_tree(Pool *pool, Bytes buffer) {
    FlatTable tree = flat_root(pool->cx, buffer);
    FlatVector leaves = flat_vector(tree, LEAVES, FLAT_OFFSET);
    FlatVector shorts = flat_vector(tree, SHORTS, FLAT_I16);
    FlatTable oak = flat_table_at(leaves, 0);
    return pool_format(
        pool, "%d %lld %g [%s] %s %g %g %d %d %d %d", (int)flat_int(tree, SMALL, FLAT_I8, 7),
        (long long)flat_int(tree, WIDE, FLAT_I64, 0), flat_real(tree, RATIO, FLAT_F32, 0),
        flat_string(flat_table(tree, MISSING), 0), flat_string(oak, 0),
        flat_real(oak, 1, FLAT_F64, 0), flat_real(flat_table_at(leaves, 1), 1, FLAT_F64, -1),
        (int)flat_int_at(shorts, 0), (int)flat_int_at(shorts, 300),
        flat_vector(tree, WORDS, FLAT_OFFSET).count, (int)flat_int(tree, LAST, FLAT_U16, 0));
}

static void flatc_reads_the_builder_and_the_reader_reads_flatc(void **state) {
    Pool *pool = *state;
    const char *folder = folder_temporary(pool), *binary = path_join(pool, folder, "tree.bin");
    file_write_text(pool->cx, path_join(pool, folder, "tree.fbs"), schema);
    file_write(pool->cx, binary, build_tree(pool));
    Command decode = {.package = "flatbuffers-compiler", .folder = folder}, encode = decode;
    command_add(pool, &decode, "flatc", "--json", "tree.fbs", "--", "tree.bin");
    command_add(pool, &encode, "flatc", "--binary", "tree.fbs", "tree.json");
    command_output(pool, &decode);
    file_write_text(pool->cx, binary, "");
    command_output(pool, &encode);
    assert_true(flat_has_identifier(file_read(pool, binary), "TEST"));
    assert_string_equal(describe_tree(pool, file_read(pool, binary)),
                        "7 -5000000000 0.5 [] oak 2.25 -1 -3 9 2 65535");
}

static bool is_refused(Pool *pool, Bytes buffer) {
    Guard guard;
    if (CATCH(pool->cx, &guard)) return true;
    describe_tree(pool, buffer);
    guard_leave(pool->cx);
    return false;
}

static void damage_is_refused_or_stays_in_bounds(void **state) {
    Pool *pool = *state;
    Bytes whole = build_tree(pool);
    for (size_t size = 0; size < whole.size; size++)
        assert_true(is_refused(pool, (Bytes){pool_copy(pool, whole.data, size), size}));
    Random random = {1};
    int refused = 0;
    for (int i = 0; i < 3000; i++) {
        uint8_t *copy = pool_copy(pool, whole.data, whole.size);
        copy[random_int(&random, 0, (int)whole.size - 1)] = (uint8_t)random_bits(&random);
        refused += is_refused(pool, (Bytes){copy, whole.size});
    }
    assert_true(refused > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(flatc_reads_the_builder_and_the_reader_reads_flatc),
        TEST(damage_is_refused_or_stays_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
