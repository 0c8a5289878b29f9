// The integer reference against the float one: on the same codes, within a step or so of each
// other.
#include "eval/eval.h"
#include "ir/arithmetic.h"
#include "support/rewrites.h"
#include "support/samples.h"

static void rescales_keep_their_promised_bits(void **state) {
    (void)state;
    Random random = {1};
    for (int trial = 0; trial < 20000; trial++) {
        double factor = exp2(random_real(&random, -30, 10));
        Rescale full = rescale_of(factor, ROUND_NEAREST, false);
        assert_in_range(full.multiplier, 1 << 30, INT32_MAX);
        assert_true(fabs(ldexp(full.multiplier, -full.shift) / factor - 1) <= 0x1p-31);

        Rescale wide = rescale_of(factor, trial % 3, true);
        assert_int_equal(wide.multiplier & 0xffff, 0);
        assert_true(fabs(ldexp(wide.multiplier, -wide.shift) / factor - 1) <= 0x1p-15);

        if (factor >= 1) continue;
        Rescale brief = rescale_of(factor, ROUND_SHORT, false);
        int64_t x = (int32_t)random_bits(&random), high = brief.multiplier >> (brief.shift - 31);
        assert_int_equal(rescale_apply(x, brief, ROUND_SHORT, false), (x * high + (1 << 30)) >> 31);
    }
}

static void ties_go_as_each_rounding_says(void **state) {
    (void)state;
    Rescale quarter = rescale_of(0.25, ROUND_DOUBLE, false);
    assert_int_equal(rescale_apply(-2, quarter, ROUND_NEAREST, false), 0);
    assert_int_equal(rescale_apply(-2, quarter, ROUND_DOUBLE, false), -1);
    assert_int_equal(rescale_apply(1, quarter, ROUND_NEAREST, false), 0);
    assert_int_equal(rescale_apply(1, quarter, ROUND_DOUBLE, false), 1);
    assert_int_equal(code_of(2.5, I8, 1, 0, ROUND_NEAREST), 2);
    assert_int_equal(code_of(2.5, I8, 1, 0, ROUND_DOUBLE), 3);
    assert_int_equal(code_of(NAN, I8, 1, 7, ROUND_NEAREST), 7);
    assert_int_equal(code_of(-INFINITY, I16, 1, 0, ROUND_NEAREST), INT16_MIN);
    assert_int_equal(code_of(-1.9, I32, 0, 0, ROUND_NEAREST), -1);
}

static void extreme_factors_saturate(void **state) {
    (void)state;
    assert_int_equal(rescale_of(1e-30, ROUND_NEAREST, false).multiplier, 0);
    assert_int_equal(rescale_of(1e300, ROUND_NEAREST, false).shift, 1);
    assert_int_equal(rescale_of(INFINITY, ROUND_SHORT, true).shift, 17);
}

// An operand's real numbers. A filter's bias has no scale, and is in the units of its sum.
static float *real_numbers(Pool *pool, const Node *node, int index, const void *codes) {
    const Value *value = node_input(node, index);
    double scale = value->quant.scale;
    if (scale == 0) {
        bool recurrent = node->op == OP_LSTM || node->op == OP_GRU;
        scale = (double)node_input(node, recurrent ? 3 : 0)->quant.scale *
                node_input(node, 1)->quant.scale;
    }
    float *reals = NEW_ARRAY(pool, float, value_elements(value));
    for (int i = 0; i < value_elements(value); i++)
        reals[i] = (float)((element_get(value->type, codes, i) - value->quant.zero_point) * scale);
    return reals;
}

static Value **as_floats(Pool *pool, Value *const *values, int count) {
    Value **floats = NEW_ARRAY(pool, Value *, count);
    for (int i = 0; i < count; i++)
        floats[i] =
            pool_copy(pool, &(Value){.type = F32, .shape = values[i]->shape}, sizeof(Value));
    return floats;
}

// The greatest distance in steps between the node's first result and the exact one.
static double worst_error(Pool *pool, Random *random, const Node *node) {
    enum { MOST = 5 };
    const void *codes[MOST], *reals[MOST];
    void *results[MOST], *exact[MOST];
    for (int i = 0; i < node->inputs.count; i++) {
        const Value *input = node_input(node, i);
        codes[i] = input->data ? input->data : random_value(pool, random, input);
        reals[i] = real_numbers(pool, node, i, codes[i]);
    }
    for (int i = 0; i < MOST; i++) {
        results[i] = NEW_ARRAY(pool, float, value_elements(node_result(node)));
        exact[i] = NEW_ARRAY(pool, float, value_elements(node_result(node)));
    }
    Node twin = *node;
    twin.inputs.items = as_floats(pool, node->inputs.items, node->inputs.count);
    twin.outputs.items = as_floats(pool, node->outputs.items, node->outputs.count);
    evaluate_node(pool->cx, node, codes, results);
    evaluate_node(pool->cx, &twin, reals, exact);
    const Value *y = node_result(node);
    double worst = 0;
    for (int i = 0; i < value_elements(y); i++) {
        double wanted = ((float *)exact[0])[i] / (double)y->quant.scale + y->quant.zero_point;
        wanted = CLAMP(wanted, type_info[y->type].min, type_info[y->type].max);
        worst = fmax(worst, fabs(element_get(y->type, results[0], i) - wanted));
    }
    return worst;
}

#define X8 "input \"x\" %x : i8[1,5,7,24] scale=0.031 zero=-9\n"
#define X16 "input \"x\" %x : i16[1,5,7,24] scale=0.00013\n"
#define Y8 "input \"y\" %y : i8[7,24] scale=0.017 zero=20\n"
#define Y16 "input \"y\" %y : i16[7,24] scale=0.00021\n"
#define FILTER(shape, bias)                                                                        \
    "%w = constant 90,-3,127,-77,15,-127,41 : i8" shape " scale=0.002\n"                           \
    "%b = constant 1234,-777,5 : " bias "\n"
#define NORM                                                                                       \
    "%w = constant 20000,-32767,900 : i16[24] scale=0.00004\n"                                     \
    "%b = constant 5000,-300 : i32[24] scale=0.0001\n"
#define GATES(rows, bias, h)                                                                       \
    "input \"x\" %x : i16[3,2," rows "] scale=0.0001\ninput \"h\" %h : " h "\n"                    \
    "input \"c\" %c : i16[2,4] scale=0.0005\n" FILTER("[" rows ",4]", bias "[" rows "]")

static const struct {
    const char *node, *results;
    double steps;
} cases[] = {
    {X8 FILTER("[6,3,3,12]", "i32[6]") "%z = conv %x %w %b groups=2 padding=1,0,2,1 min=-1",
     "i8[1,6,6,6] scale=0.05 zero=3", 0.51},
    {X16 FILTER("[6,3,3,24]", "i64[6]") "%z = conv %x %w %b", "i16[1,3,5,6] scale=0.0005", 1.5},
    {X8 FILTER("[24,3,3,1]", "i32[24]") "%z = conv %x %w %b groups=24",
     "i16[1,3,5,24] scale=0.0002", 0.52},
    {X8 Y8 "%z = matmul %x %y transposed=1", "i8[1,5,7,7] scale=0.4", 0.51},
    {X16 Y16 "%z = matmul %x %y transposed=1", "i16[1,5,7,7] scale=0.01", 1.5},
    {X8 Y8 "%z = add %x %y", "i8[1,5,7,24] scale=0.04 zero=5", 0.52},
    {X16 Y16 "%z = sub %x %y", "i16[1,5,7,24] scale=0.0003", 1.5},
    {X8 Y8 "%z = mul %x %y", "i8[1,5,7,24] scale=0.07 zero=5", 0.51},
    {X16 Y16 "%z = mul %x %y", "i16[1,5,7,24] scale=0.0009", 0.8},
    {X8 "%y = constant 3,-100,50,127 : i8[24] scale=0.02\n%z = div %x %y",
     "i8[1,5,7,24] scale=0.07", 0.51},
    {X16 "%y = constant 300,-10000,32767 : i16[24] scale=0.0002\n%z = div %x %y",
     "i16[1,5,7,24] scale=0.001", 0.55},
    {X8 Y8 "%z = prelu %x %y", "i8[1,5,7,24] scale=0.05", 0.51},
    {X8 "%z = convert %x", "i16[1,5,7,24] scale=0.0002", 0.51},
    {X8 "%z = mean %x reduced=0,1,1,0", "i8[1,1,1,24] scale=0.01", 0.51},
    {X16 "%z = sum %x reduced=0,0,0,1", "i16[1,5,7,1] scale=0.002", 0.51},
    {X8 "%z = average_pool %x window=3,3 padding=1,1,1,1", "i8[1,5,7,24] scale=0.031 zero=-9",
     0.51},
    {X16 "%z = average_pool %x window=2,3", "i16[1,4,5,24] scale=0.0001", 0.51},
    {X8 "%z = resize_bilinear %x shape=1,13,9,24 grid=half_pixel",
     "i8[1,13,9,24] scale=0.031 zero=-9", 0.51},
    {X16 "%z = resize_bilinear %x shape=1,13,9,24 grid=corners", "i16[1,13,9,24] scale=0.00013",
     1.5},
    {X8 "%z = softmax %x", "i8[1,5,7,24] scale=0.003 zero=-128", 0.55},
    {X16 "%z = softmax %x alpha=2", "i16[1,5,7,24] scale=0.00003", 4},
    {X8 NORM "%z = layer_norm %x %w %b alpha=0.00001", "i8[1,5,7,24] scale=0.03 zero=4", 0.52},
    {X16 NORM "%z = layer_norm %x %w %b alpha=0.00001", "i16[1,5,7,24] scale=0.0002", 2},
    {X8 NORM "%z = rms_norm %x %w %b alpha=0.01", "i8[1,5,7,24] scale=0.03 zero=4", 0.52},
    {GATES("16", "i32", "i8[2,4] scale=0.008 zero=2") "%z %h1 %c1 = lstm %x %w %b %h %c", NULL,
     0.8},
    {GATES("16", "i64",
           "i16[2,4] scale=0.00004") "%z %h1 %c1 = lstm %x %w %b %h %c reversed=1 alpha=3",
     NULL, 25},
    {GATES("12", "i32", "i8[2,4] scale=0.008 zero=2") "%z %h1 = gru %x %w %b %h", NULL, 1.6},
    {GATES("12", "i64", "i16[2,4] scale=0.00004") "%z %h1 = gru %x %w %b %h", NULL, 12},
};

static void integer_operators_follow_the_float_ones(void **state) {
    Pool *pool = *state;
    Random random = {2};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *text =
            pool_format(pool, "%s%s%s\noutput \"z\" %%z\n", cases[i].node,
                        cases[i].results ? " : " : "", cases[i].results ? cases[i].results : "");
        Node *node = parse_with_random_constants(pool, text)->methods.items[0]->last;
        for (int trial = 0; trial < 20; trial++) {
            node->attributes.rounding = trial % 2 ? ROUND_SHORT : ROUND_NEAREST;
            double error = worst_error(pool, &random, node);
            if (error > cases[i].steps) fail_msg("%g steps off in\n%s", error, text);
        }
    }
}

// The codes are near their greatest, where a float would soon drop the low bits of a sum.
static void long_integer_sums_are_exact(void **state) {
    enum { DEPTH = 1031, FILTERS = 131 };
    Pool *pool = *state;
    Random random = {3};
    for (int trial = 0; trial < 4; trial++) {
        int rows = trial % 2 ? 3 : 1;
        Type type = trial / 2 ? I16 : I8;
        Value x = {.type = type, .shape = SHAPE(rows, DEPTH), .quant.zero_point = -128};
        Value w = {.type = I8, .shape = SHAPE(FILTERS, DEPTH), .quant.zero_point = -128};
        Value b = {.type = I32, .shape = SHAPE(FILTERS)};
        Value y = {.type = I32, .shape = SHAPE(rows, FILTERS)};
        int16_t codes[3 * DEPTH];
        int8_t *weights = NEW_ARRAY(pool, int8_t, FILTERS * DEPTH);
        for (int i = 0; i < rows * DEPTH; i++)
            element_set(type, codes, i, (type == I8 ? 127 : 5000) - random_bits(&random) % 4);
        for (int i = 0; i < FILTERS * DEPTH; i++)
            weights[i] = (int8_t)(127 - random_bits(&random) % 4);
        int32_t bias[FILTERS] = {0}, sums[3 * FILTERS];
        Node node = {.op = OP_LINEAR,
                     .attributes = ATTRIBUTES(.rounding = ROUND_DOUBLE),
                     .inputs = {(Value *[]){&x, &w, &b}, 3},
                     .outputs = {(Value *[]){&y}, 1}};
        evaluate_node(pool->cx, &node, (const void *[]){codes, weights, bias}, (void *[]){sums});
        for (int at = 0; at < rows * FILTERS; at++) {
            double sum = 0;
            for (int i = 0; i < DEPTH; i++)
                sum += (element_get(type, codes, at / FILTERS * DEPTH + i) + 128) *
                       (weights[at % FILTERS * DEPTH + i] + 128);
            assert_int_equal(sums[at], (int64_t)sum);
        }
    }
}

static void the_sigmoid_is_exact_to_a_float(void **state) {
    (void)state;
    for (int i = -8000; i <= 8000; i++) {
        double x = i / 97.0;
        assert_true(fabs(function_value(FN_SIGMOID, 0, x) * (1 + exp(-x)) - 1) < 1e-14);
    }
    assert_true((float)function_value(FN_SIGMOID, 0, -INFINITY) == 0);
    assert_true(function_value(FN_SIGMOID, 0, INFINITY) == 1);
    assert_true(isnan(function_value(FN_SIGMOID, 0, NAN)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rescales_keep_their_promised_bits), TEST(ties_go_as_each_rounding_says),
        TEST(extreme_factors_saturate),          TEST(long_integer_sums_are_exact),
        TEST(the_sigmoid_is_exact_to_a_float),   TEST(integer_operators_follow_the_float_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
