// The three ways to compile, through the public headers alone.
#include "support/test.h"

#include <string.h>

#include "base/files.h"
#include "base/writer.h"
#include "wick/commands.h"
#include "wick/compile.h"
#include "wick/model.h"
#include "wick/pass.h"

static const char digits[] = FIXTURES "/../../examples/digits/digits.pt2";
static const char digits_data[] = FIXTURES "/../../examples/digits/calibration.npy";

static wick_options *options_of(Pool *pool, const char *const *pairs) {
    wick_options *options = wick_options_new(pool->cx);
    for (; *pairs; pairs += 2) assert_true(wick_options_set(options, pairs[0], pairs[1]));
    return options;
}

static void assert_folder_holds(Pool *pool, const char *folder, const wick_build *build) {
    assert_non_null(build);
    const void *data;
    size_t size;
    int count = 0;
    for (const char *name; (name = wick_build_file(build, count, &data, &size)); count++) {
        Bytes file = file_read(pool, path_join(pool, folder, name));
        if (file.size != size || memcmp(file.data, data, size) != 0) fail_msg("%s differs", name);
    }
    assert_true(count > 4);
}

static void check_entry_points(Pool *pool, const char *model, const char *const *settings) {
    const char *folder = folder_temporary(pool);
    wick_options *options = options_of(pool, settings);
    assert_true(wick_options_set(options, "target", "cortex-m55") &&
                wick_options_set(options, "output", folder));
    if (!wick_compile(model, options)) fail_msg("%s", wick_error(pool->cx));

    wick_pass_manager *manager = wick_pass_manager_new(pool->cx, (wick_target){"cortex-m55"});
    wick_program *program = wick_program_load(pool->cx, model);
    const char *before = wick_program_text(program);
    assert_folder_holds(pool, folder, wick_transform_and_lower(manager, program, options, NULL));
    assert_folder_holds(pool, folder,
                        wick_lower(manager, wick_transform(manager, program, options), options));
    assert_string_equal(wick_program_text(program), before);
}

static void contiguous_inputs_give_the_same_bytes(void **state) {
    check_entry_points(*state, digits, (const char *[]){"calibrate", digits_data, NULL});
}

static void channels_last_inputs_give_the_same_bytes(void **state) {
    check_entry_points(
        *state, digits,
        (const char *[]){"calibrate", digits_data, "io-layout", "channels-last", NULL});
    check_entry_points(
        *state, FIXTURES "/pt2/layers.pt2",
        (const char *[]){"precision", "float32", "io-layout", "channels-last", NULL});
}

static void methods_with_state_give_the_same_bytes(void **state) {
    check_entry_points(*state, FIXTURES "/tflite/signatures.tflite",
                       (const char *[]){"name", "pair", NULL});
}

static bool count_methods(void *count, wick_graph *graph) {
    return ++*(int *)count < 3 || wick_pass_fail(graph, "no room");
}

static void a_partitioner_sees_each_method_and_may_fail(void **state) {
    Context *cx = ((Pool *)*state)->cx;
    wick_pass_manager *manager = wick_pass_manager_new(cx, (wick_target){"cortex-m4"});
    wick_program *program = wick_program_load(cx, FIXTURES "/tflite/signatures.tflite");
    int methods = 0;
    wick_partitioner partitioner = {count_methods, &methods};
    assert_non_null(wick_transform_and_lower(manager, program, NULL, &partitioner));
    assert_int_equal(methods, 2);
    assert_null(wick_transform_and_lower(manager, program, NULL, &partitioner));
    assert_contains(wick_error(cx), "no room");
}

static void lowering_needs_a_transformed_program(void **state) {
    Context *cx = ((Pool *)*state)->cx;
    wick_pass_manager *manager = wick_pass_manager_new(cx, (wick_target){"cortex-m4"});
    assert_null(wick_lower(manager, wick_program_load(cx, digits), NULL));
    assert_true(wick_error_is_usage(cx));
    assert_contains(wick_error(cx), "wick_transform()");
}

static void an_edit_or_a_foreign_context_is_refused(void **state) {
    Context *cx = ((Pool *)*state)->cx, *other = wick_context_new();
    wick_pass_manager *manager = wick_pass_manager_new(cx, (wick_target){"cortex-m4"});
    wick_program *program = wick_program_load(cx, digits);
    assert_null(wick_transform(manager, program, wick_options_new(other)));
    assert_contains(wick_error(cx), "share a context");
    wick_context_free(other);

    program = wick_program_parse(
        cx, "input \"x\" %x : i8[3] scale=1\n%y = clamp %x min=0\noutput \"y\" %y\n");
    assert_true(wick_pass_manager_select(manager, "none"));
    program = wick_transform(manager, program, NULL);
    wick_graph *graph = wick_program_method(program, 0);
    wick_value *x = wick_graph_input(graph, 0).value;
    assert_true(wick_value_replace(graph, x, x));
    assert_true(wick_value_set_tensor(graph, x, &(wick_tensor){WICK_TYPE_INT8, 1, {2}, 1}));
    assert_null(wick_lower(manager, program, NULL));
    assert_contains(wick_error(cx), "clamp");
}

static void text_has_the_limits_of_a_file(void **state) {
    Pool *pool = *state;
    Writer constants = {pool}, inputs = {pool};
    for (int i = 0; i < 9; i++) {
        write_text(&constants, "%%c%d = constant : i64[268435456]\n", i);
        write_text(&inputs, "input \"x%d\" %%x%d : f32[268435456]\n", i, i);
    }
    assert_null(wick_program_parse(pool->cx, written_text(&constants)));
    assert_contains(wick_error(pool->cx), "limit of 16 times");
    assert_null(wick_program_parse(pool->cx, written_text(&inputs)));
    assert_contains(wick_error(pool->cx), "limit of 8 GB");
}

static void evaluate_flip(void *user, const wick_node *node, const void *const *inputs,
                          void *const *outputs) {
    (void)user;
    for (int i = 0, count = wick_value_elements(wick_node_output(node, 0)); i < count; i++)
        ((float *)outputs[0])[i] = ((const float *)inputs[0])[count - 1 - i];
}

static bool flip_the_output(void *flip, wick_graph *graph) {
    wick_value *y = wick_graph_output(graph, 0).value;
    wick_tensor tensor = wick_value_tensor(y);
    wick_node *node = wick_graph_add_custom(graph, NULL, flip, (wick_value *[]){y, NULL}, &tensor);
    return node && wick_graph_set_output(graph, 0, wick_node_output(node, 0));
}

static void a_custom_operator_survives_in_a_wick_file(void **state) {
    Pool *pool = *state;
    wick_pass_manager *manager = wick_pass_manager_new(pool->cx, (wick_target){"cortex-m4"});
    wick_pass pass = {"flip", WICK_STAGE_PREPARE, .run = flip_the_output,
                      .user = wick_custom_op_new(pool->cx, "flip", "my_flip", evaluate_flip, NULL)};
    assert_true(wick_pass_manager_add(manager, &pass));
    wick_program *program = wick_program_parse(
        pool->cx, "input \"x\" %x : f32[3]\n%y = clamp %x min=0\noutput \"y\" %y\n");
    wick_options *options = options_of(pool, (const char *[]){"precision", "float32", NULL});
    const char *folder = folder_temporary(pool), *file = path_join(pool, folder, "model.wick");
    assert_true(wick_build_save(wick_transform_and_lower(manager, program, options, NULL), folder));

    wick_context *later = wick_context_new();
    float x[] = {1, -2, 3}, y[3];
    const void *inputs[] = {x};
    assert_false(wick_model_call(wick_model_open(later, file), 0, inputs, (void *[]){y}));
    assert_contains(wick_error(later), "wick_custom_op_new()");
    assert_non_null(wick_custom_op_new(later, "flip", "my_flip", evaluate_flip, NULL));
    assert_true(wick_model_call(wick_model_open(later, file), 0, inputs, (void *[]){y}));
    assert_memory_equal(y, ((float[]){3, 0, 1}), sizeof y);
    manager = wick_pass_manager_new(later, (wick_target){"cortex-m4"});
    assert_non_null(wick_transform_and_lower(manager, wick_program_load(later, file), NULL, NULL));
    wick_context_free(later);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(contiguous_inputs_give_the_same_bytes),
        TEST(channels_last_inputs_give_the_same_bytes),
        TEST(methods_with_state_give_the_same_bytes),
        TEST(a_partitioner_sees_each_method_and_may_fail),
        TEST(lowering_needs_a_transformed_program),
        TEST(an_edit_or_a_foreign_context_is_refused),
        TEST(text_has_the_limits_of_a_file),
        TEST(a_custom_operator_survives_in_a_wick_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
