// The quantiser's choices and refusals.
#include <stdlib.h>
#include <string.h>

#include "base/writer.h"
#include "quant/compare.h"
#include "support/calibration.h"
#include "support/rewrites.h"

static const char network[] =
    "input \"x\" %x : f32[1,8,8,4] named \"x\"\n"
    "%w1 = constant ? : f32[8,3,3,4]\n%b1 = constant ? : f32[8]\n"
    "%w2 = constant ? : f32[8,3,3,8]\n%b2 = constant ? : f32[8]\n"
    "%w3 = constant ? : f32[6,8]\n%b3 = constant ? : f32[6]\n"
    "%a = conv %x %w1 %b1 min=0 : f32[1,6,6,8] named \"a\" from \"conv\" \"body.0.conv\" "
    "\"Block,Conv2d\"\n"
    "%b = conv %a %w2 %b2 min=0 : f32[1,4,4,8] named \"b\" from \"conv_1\" \"body.1.conv\" "
    "\"Block,Conv2d\"\n"
    "%y = linear %b %w3 %b3 : f32[1,4,4,6] named \"y\" from \"linear\" \"head\" \"Linear\"\n"
    "output \"y\" %y\n";

static Program *parse(Pool *pool, const char *text) {
    return parse_with_random_constants(pool, text);
}

static const Graph *first_method(const Program *program) {
    return program->methods.items[0];
}

// The type that each layer but a convert takes.
static const char *input_types(Pool *pool, const Program *program) {
    Writer out = {pool};
    FOR_EACH_NODE (node, first_method(program))
        if (node->op != OP_CONVERT)
            write_text(&out, out.size ? " %s" : "%s", type_info[node_input(node, 0)->type].name);
    return written_text(&out);
}

static void precision_selects_by_path_or_class(void **state) {
    Pool *pool = *state;
    const Program *source = parse(pool, network);
    const char *cases[][3] = {
        {"int8", "body.1=int16", "i8 i16 i8"},       {"int8", "Linear=int16", "i8 i8 i16"},
        {"int16", "*.conv=int8", "i8 i8 i16"},       {"int8", "body=float32", "f32 f32 i8"},
        {"Block=int16", "body.0=int8", "i8 i16 i8"}, {"int8", "conv,head=int16", "i16 i8 i16"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const Program *program =
            quantised_copy(pool, source, (QuantOptions){PRECISIONS(cases[i][0], cases[i][1])});
        assert_string_equal(input_types(pool, program), cases[i][2]);
        assert_true(fresh_sqnr(pool, source, program) > 30);
    }
    assert_fails(pool->cx, "'bdoy=int16' matches no layer",
                 quantised_copy(pool, source, (QuantOptions){PRECISIONS("bdoy=int16")}));
    assert_fails(pool->cx, "'haed=int16' matches no layer",
                 quantised_copy(pool, source, (QuantOptions){PRECISIONS("body,haed=int16")}));
    assert_fails(pool->cx, "int16",
                 quantised_copy(pool, source, (QuantOptions){PRECISIONS("int17")}));
}

static void outputs_that_no_layer_makes_follow_the_model(void **state) {
    Pool *pool = *state;
    const Program *source = parse(pool, "input \"x\" %x : f32[8]\n%k = constant ? : f32[8]\n"
                                        "output \"x\" %x\noutput \"k\" %k\n");
    const Program *wide = quantised_copy(pool, source, (QuantOptions){PRECISIONS("int16")});
    const Program *floats = quantised_copy(pool, source, (QuantOptions){PRECISIONS("float32")});
    for (int i = 0; i < 2; i++) {
        assert_int_equal(first_method(wide)->outputs.items[i].value->type, I16);
        assert_int_equal(first_method(floats)->outputs.items[i].value->type, F32);
    }
}

static void bad_data_is_refused(void **state) {
    Pool *pool = *state;
    const Program *source = parse(pool, network);
    const Dataset *data = NULL;
    assert_fails(pool->cx, "--calibrate", quantised_copy(pool, source, (QuantOptions){&data}));
    assert_string_equal(
        input_types(pool,
                    quantised_copy(pool, source, (QuantOptions){&data, PRECISIONS("float32")})),
        "f32 f32 f32");
    data = noise_data(pool, first_method(source), 4, 1, 0);
    assert_fails(pool->cx, "constant", quantised_copy(pool, source, (QuantOptions){&data}));
    data = noise_data(pool, first_method(source), 4, 1, NAN);
    assert_fails(pool->cx, "'x' has a number that is not finite",
                 quantised_copy(pool, source, (QuantOptions){&data}));
    source = parse(pool, "input \"x\" %x : f32[8]\n%y = function %x function=log : f32[8] from "
                         "\"log\" \"mel\" \"\"\noutput \"y\" %y\n");
    assert_fails(pool->cx, "mel: the float model's result is not finite",
                 quantised_copy(pool, source, (QuantOptions){0}));
    source = parse(pool, "input \"x\" %x : f32[8]\n%w = constant nan : f32[1,8]\n%b = constant : "
                         "f32[1]\n%y = linear %x %w %b\noutput \"y\" %y\n");
    assert_fails(pool->cx, "a weight or a bias is not finite",
                 quantised_copy(pool, source, (QuantOptions){0}));
}

static void threads_change_no_byte(void **state) {
    Pool *pool = *state;
    const Program *source = parse(pool, network);
    Writer one = {pool}, five = {pool};
    assert_string_equal(
        program_text(pool, quantised_copy(pool, source, (QuantOptions){.threads = 1}), &one),
        program_text(pool, quantised_copy(pool, source, (QuantOptions){.threads = 5}), &five));
    assert_memory_equal(one.data, five.data, one.size);
}

static void a_quantised_program_passes_through(void **state) {
    Pool *pool = *state;
    const Program *once = quantised_copy(pool, parse(pool, network), (QuantOptions){0});
    assert_int_equal(first_method(once)->inputs.items[0].source_type, F32);
    assert_string_equal(program_text(pool, quantised_copy(pool, once, (QuantOptions){0}), NULL),
                        program_text(pool, once, NULL));
}

static bool has_one_scale_for_both(Pool *pool, double second_spread) {
    static const char method[] =
        "input \"x\" %x : f32[4,3]\n%w = constant 1,-2,0.3 : f32[1,3]\n"
        "%b = constant 0.5 : f32[1]\n%y = linear %x %w %b\noutput \"y\" %y\n";
    const Program *source =
        parse(pool, pool_format(pool, "method \"a\"\n%smethod \"b\"\n%s", method, method));
    const Dataset *data[] = {noise_data(pool, first_method(source), 32, 1, 1),
                             noise_data(pool, first_method(source), 32, 2, second_spread)};
    const Program *program = quantised_copy(pool, source, (QuantOptions){data});
    const Node *a = first_method(program)->first, *b = program->methods.items[1]->first;
    return quant_equal(&node_input(a, 0)->quant, &node_input(b, 0)->quant) &&
           quant_equal(&node_result(a)->quant, &node_result(b)->quant) &&
           !memcmp(node_input(a, 2)->data, node_input(b, 2)->data, sizeof(int32_t));
}

static void methods_share_a_layers_scales_if_that_costs_little(void **state) {
    assert_true(has_one_scale_for_both(*state, 1.2));
    assert_false(has_one_scale_for_both(*state, 10));
}

static void layers_are_compared_by_name(void **state) {
    Pool *pool = *state;
    const Program *source = parse(pool, network);
    Comparison comparison =
        compare_programs(pool, source, quantised_copy(pool, source, (QuantOptions){0}), 0,
                         noise_data(pool, first_method(source), 8, 5, 1));
    assert_int_equal(comparison.layers.count, 4);
    for (int i = 0; i < 4; i++) assert_in_range((int)sqnr_of(&comparison.layers.items[i]), 30, 45);
    assert_true(sqnr_of(&comparison.outputs.items[0]) == sqnr_of(&comparison.layers.items[3]));
}

static void accumulators_cannot_overflow(void **state) {
    Pool *pool = *state;
    const Program *source =
        parse(pool, "input \"x\" %x : f32[1,70000]\n%w = constant 1e-9 : f32[2,70000]\n"
                    "%b = constant 0,1e-3 : f32[2]\n%y = linear %x %w %b\noutput \"y\" %y\n");
    const Dataset *data = noise_data(pool, first_method(source), 4, 1, 1);
    const Node *node = first_method(quantised_copy(pool, source, (QuantOptions){&data}))->first;
    const int8_t *weights = node_input(node, 1)->data;
    for (int filter = 0; filter < 2; filter++) {
        int64_t reach = llabs(((const int32_t *)node_input(node, 2)->data)[filter]);
        for (int i = 0; i < 70000; i++) reach += 255 * abs(*weights++);
        assert_in_range(reach, 1, INT32_MAX);
    }
}

static void a_small_input_of_concat_keeps_its_own_scale(void **state) {
    Pool *pool = *state;
    const Program *source =
        parse(pool, "input \"x\" %x : f32[4,8]\n%k = constant 100 : f32[]\n%big = mul %x %k\n"
                    "%y = concat %x %big axis=0\n%z = function %x function=tanh\noutput \"y\" "
                    "%y\noutput \"z\" %z\n");
    const Program *program = quantised_copy(pool, source, (QuantOptions){0});
    assert_string_equal(operator_names(pool, first_method(program)), "mul convert concat table");
    assert_true(fresh_sqnr(pool, source, program) > 33);
}

static void state_has_one_scale_and_carries_over(void **state) {
    Pool *pool = *state;
    const Program *source = parse(
        pool,
        "method \"step\"\ninput \"x\" %x : f32[16]\n%zero = constant : f32[16]\ninput \"sum\" %s : "
        "f32[16] state %zero\n"
        "%k = constant 0.8 : f32[]\n%kept = mul %s %k\n%y = add %kept %x\noutput \"y\" %y\noutput "
        "\"sum\" %y state\n"
        "method \"read\"\n%zero = constant : f32[16]\ninput \"sum\" %s : f32[16] state %zero\n"
        "%y = function %s function=tanh\noutput \"y\" %y\n");
    const Program *program = quantised_copy(pool, source, (QuantOptions){0});
    const Value *state_input = program->methods.items[1]->inputs.items[0].value;
    assert_int_equal(state_input->type, I8);
    assert_true(
        quant_equal(&state_input->quant, &first_method(program)->outputs.items[1].value->quant));
    assert_string_equal(operator_names(pool, first_method(program)), "mul add");
    assert_true(fresh_sqnr(pool, source, program) > 30);
}

// The offset leaves int8 few codes for the signal, until it is taken away again.
static const char offset_network[] =
    "input \"x\" %x : f32[4,8]\n%w = constant ? : f32[8,8]\n%b = constant ? : f32[8]\n"
    "%k = constant 300,301 : f32[8]\n"
    "%a = linear %x %w %b : f32[4,8] from \"a\" \"stem\" \"\"\n%up = add %a %k : f32[4,8] from "
    "\"b\" \"lift\" \"\"\n"
    "%down = sub %up %k : f32[4,8] from \"c\" \"drop\" \"\"\n%t = function %down function=sin : "
    "f32[4,8] from \"d\" \"wave\" \"\"\n"
    "%y = linear %t %w %b : f32[4,8] from \"e\" \"head\" \"\"\noutput \"y\" %y\n";

static void only_sensitive_layers_are_raised(void **state) {
    Pool *pool = *state;
    const Program *source = parse(pool, offset_network);
    assert_true(fresh_sqnr(pool, source,
                           quantised_copy(pool, source, (QuantOptions){.min_sqnr = -INFINITY})) <
                15);
    const Program *program = quantised_copy(pool, source, (QuantOptions){.min_sqnr = 20});
    assert_string_equal(input_types(pool, program), "i8 i16 i16 i8 i8");
    assert_true(fresh_sqnr(pool, source, program) > 20);
    assert_fails(pool->cx, "are: lift",
                 quantised_copy(pool, source, (QuantOptions){PRECISIONS("int8"), .min_sqnr = 20}));
    assert_fails(pool->cx, "even with 16-bit activations",
                 quantised_copy(pool, source, (QuantOptions){.min_sqnr = 90}));
}

static double gain_from(Pool *pool, const char *text, Refinement refinement, unsigned without,
                        const char *precision) {
    const Program *source = parse(pool, text);
    QuantOptions options = {PRECISIONS(precision), .min_sqnr = -INFINITY, .without = without};
    double with = fresh_sqnr(pool, source, quantised_copy(pool, source, options));
    options.without |= refinement;
    return with - fresh_sqnr(pool, source, quantised_copy(pool, source, options));
}

static void each_refinement_helps(void **state) {
    Pool *pool = *state;
    const char *saturating =
        "input \"x\" %x : f32[64]\n%k = constant -40,0 : f32[64]\n%m = add %x %k\n"
        "%y = function %m function=tanh\noutput \"y\" %y\n";
    const char *uneven = "input \"x\" %x : f32[1,8,8,2]\n%b = constant : f32[2]\n%w = constant "
                         "1,0.02 : f32[2,1,1,1]\n"
                         "%v = constant 1,50 : f32[2,1,1,1]\n%a = conv %x %w %b groups=2 min=0\n%y "
                         "= conv %a %v %b groups=2\noutput \"y\" %y\n";
    const char *pooled =
        "input \"x\" %x : f32[256,64]\n%w = constant ? : f32[16,64]\n%b = constant : f32[16]\n"
        "%a = clamp %x min=0\n%l = linear %a %w %b\n%y = mean %l reduced=1,0\noutput \"y\" %y\n";
    const char *correlated =
        "input \"x\" %x : f32[32,1]\n%w = constant ? : f32[16,64]\n%b = constant : f32[16]\n"
        "%a = broadcast %x shape=32,64\n%y = linear %a %w %b\noutput \"y\" %y\n";
    assert_true(gain_from(pool, saturating, REFINE_RANGES, 0, "int8") > 8);
    assert_true(gain_from(pool, uneven, REFINE_EQUALISATION, 0, "int8") > 8);
    assert_true(gain_from(pool, pooled, REFINE_BIAS, REFINE_ROUNDING, "int16") > 8);
    assert_true(gain_from(pool, correlated, REFINE_ROUNDING, 0, "int16") > 8);
}

static const char fake_quantised[] =
    "input \"x\" %x : f32[2,4]\n%q = convert %x : u8[2,4] scale=0.03 zero=120\n%d = convert %q : "
    "f32[2,4]\n"
    "%codes = constant 1,-127,64,3,9 : i8[4,3] scales=0.01,0.02,0.03 along=1\n%wt = convert %codes "
    ": f32[4,3]\n"
    "%w = permute %wt perm=1,0\n%b = constant 0.5 : f32[3]\n%l = linear %d %w %b min=0\n"
    "%r = convert %l : i8[2,3] scale=0.05 zero=-128\n%c = clamp %r min=0.05\n%f = convert %c : "
    "f32[2,3]\n"
    "%s = softmax %f : f32[2,3] from \"softmax\" \"head\" \"\"\noutput \"f\" %f\noutput \"s\" %s\n";

static void given_scales_are_kept(void **state) {
    Pool *pool = *state;
    const Program *source = parse(pool, fake_quantised);
    const Program *program = quantised_copy(pool, source, (QuantOptions){&(const Dataset *){NULL}});
    const Node *linear = first_method(program)->first;
    assert_string_equal(operator_names(pool, first_method(program)), "linear convert softmax");
    assert_string_equal(input_types(pool, program), "i8 f32");
    assert_int_equal(node_input(linear, 0)->quant.zero_point, -8);
    assert_true(node_input(linear, 1)->quant.scales[2] == 0.03f &&
                node_result(linear)->quant.scale == 0.05f);
    assert_int_equal(linear->attributes.rounding, ROUND_NEAREST);
    assert_true(fresh_sqnr(pool, source, program) > 45);
    assert_string_equal(input_types(pool, quantised_copy(pool, source, (QuantOptions){0})),
                        "i8 i8");
}

static void a_value_that_is_quantised_twice_fits_both(void **state) {
    Pool *pool = *state;
    const Program *source = parse(
        pool,
        "input \"x\" %x : f32[64]\n%q = convert %x : i8[64] scale=0.03\n%d = convert %q : f32[64]\n"
        "%k = constant ? : f32[64]\n%s = add %d %k\n%c = clamp %s min=0 max=1\n"
        "%a = convert %c : i8[64] scale=0.0041 zero=-128\n%b = convert %s : i8[64] scale=0.043\n"
        "output \"a\" %a\noutput \"b\" %b\n");
    const Program *program = quantised_copy(pool, source, (QuantOptions){&(const Dataset *){NULL}});
    assert_string_equal(input_types(pool, program), "i16 i8");
    assert_true(fresh_sqnr(pool, source, program) > 45);
}

static void ports_round_as_pytorch_does_and_move_channels(void **state) {
    Pool *pool = *state;
    const Program *program = parse(
        pool,
        "input \"x\" %x : i8[1,3,2] scale=0.5 zero=1 source=f32 channels_last\noutput \"y\" %x\n");
    const Port *port = &first_method(program)->inputs.items[0];
    float source[] = {0.25f, 0.75f, 1000, -1, -2, -3}, decoded[6];
    int8_t codes[6];
    port_encode(pool->cx, port, source, codes);
    assert_memory_equal(codes, ((int8_t[]){1, -1, 3, -3, 127, -5}), sizeof codes);
    port_decode(pool->cx, port, codes, decoded);
    assert_memory_equal(decoded, ((float[]){0, 1, 63, -1, -2, -3}), sizeof decoded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(precision_selects_by_path_or_class),
        TEST(outputs_that_no_layer_makes_follow_the_model),
        TEST(bad_data_is_refused),
        TEST(threads_change_no_byte),
        TEST(a_quantised_program_passes_through),
        TEST(layers_are_compared_by_name),
        TEST(methods_share_a_layers_scales_if_that_costs_little),
        TEST(accumulators_cannot_overflow),
        TEST(a_small_input_of_concat_keeps_its_own_scale),
        TEST(state_has_one_scale_and_carries_over),
        TEST(only_sensitive_layers_are_raised),
        TEST(each_refinement_helps),
        TEST(given_scales_are_kept),
        TEST(a_value_that_is_quantised_twice_fits_both),
        TEST(ports_round_as_pytorch_does_and_move_channels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
