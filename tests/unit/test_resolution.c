// Small numbers beside large ones, which one signal-to-noise ratio does not see.
#include "quant/encoding.h"
#include "quant/sampling.h"
#include "support/calibration.h"
#include "support/rewrites.h"

#define FEATURES                                                                                   \
    "input \"x\" %x : f32[1,8]\n%w = constant ? : f32[4,8]\n%b = constant ? : f32[4]\n"            \
    "%a = linear %x %w %b : f32[1,4] from \"linear\" \"body\" \"\"\n"

static const float *result_of(Pool *pool, const Program *program, const Dataset *data, int index) {
    const Graph *graph = program->methods.items[0];
    Runner *runner = runner_new(pool, program);
    run_sample(pool->cx, runner, graph, &(Sample){.inputs = read_inputs(pool, graph, data, index)},
               NULL, NULL);
    float *result = NEW_ARRAY(pool, float, value_elements(graph->outputs.items[0].value));
    port_decode(pool->cx, &graph->outputs.items[0], runner_output(runner, 0, 0), result);
    return result;
}

typedef struct {
    Type type;    // of the output
    double worst; // of its elements' errors, as a share of how much each varies
} Outcome;

static Outcome outcome_of(Pool *pool, const char *text, QuantOptions options) {
    enum { SAMPLES = 32 };
    const Program *source = parse_with_random_constants(pool, text);
    const Program *program = quantised_copy(pool, source, options);
    const Dataset *data = noise_data(pool, source->methods.items[0], SAMPLES, 2, 0.7);
    const Value *output = program->methods.items[0]->outputs.items[0].value;
    Outcome outcome = {output->type};
    for (int at = 0; at < value_elements(output); at++) {
        Range seen = {INFINITY, -INFINITY};
        double error = 0;
        for (int i = 0; i < SAMPLES; i++) {
            float exact = result_of(pool, source, data, i)[at];
            float found = result_of(pool, program, data, i)[at];
            if (exact < MASK_LEVEL) {
                assert_true(found < MASK_LEVEL);
                continue;
            }
            seen = range_hull(seen, (Range){exact, exact});
            error = fmax(error, fabsf(found - exact));
        }
        if (seen.high > seen.low)
            outcome.worst = fmax(outcome.worst, error / (seen.high - seen.low));
    }
    return outcome;
}

static void assert_resolved(Pool *pool, const char *text, Type type) {
    Outcome outcome = outcome_of(pool, text, (QuantOptions){.min_sqnr = DEFAULT_MIN_SQNR});
    assert_int_equal(outcome.type, type);
    assert_true(outcome.worst < 0.05);
}

static const char detector[] = FEATURES
    "%k = constant 40 : f32[]\n%boxes = mul %a %k\n%scores = function %a function=sigmoid\n"
    "%both = concat %boxes %scores axis=1\n%y = reshape %both shape=8\noutput \"y\" %y\n";

static void scores_beside_boxes_take_int16(void **state) {
    assert_resolved(*state, detector, I16);
    assert_true(outcome_of(*state, detector, (QuantOptions){.min_sqnr = -INFINITY}).worst > 0.3);
}

static void the_users_precision_stands(void **state) {
    QuantOptions options = {PRECISIONS("int8"), .min_sqnr = DEFAULT_MIN_SQNR};
    assert_int_equal(outcome_of(*state, detector, options).type, I8);
}

static void quantities_in_different_units_survive(void **state) {
    assert_resolved(
        *state, FEATURES "%k = constant 100,1 : f32[4]\n%y = mul %a %k\noutput \"y\" %y\n", I16);
    assert_resolved(
        *state, FEATURES "%k = constant 500,0.01 : f32[4]\n%y = mul %a %k\noutput \"y\" %y\n", F32);
}

static void an_offset_does_not_hide_the_signal(void **state) {
    assert_resolved(*state, FEATURES "%k = constant 400 : f32[]\n%y = add %a %k\noutput \"y\" %y\n",
                    I16);
    assert_resolved(
        *state, FEATURES "%k = constant 400,0 : f32[4]\n%y = add %a %k\noutput \"y\" %y\n", I16);
}

static void an_offset_after_a_table_does_not_either(void **state) {
    assert_resolved(*state,
                    FEATURES "%t = function %a function=tanh\n%k = constant 400 : f32[]\n"
                             "%y = add %t %k\noutput \"y\" %y\n",
                    I16);
}

static void an_input_that_joins_the_output_survives(void **state) {
    assert_resolved(*state,
                    FEATURES "%k = constant 100 : f32[]\n%large = mul %a %k\n"
                             "%y = concat %large %x axis=1\noutput \"y\" %y\n",
                    I16);
}

static Type output_type(Pool *pool, const char *text, int index) {
    const Program *program = quantised_copy(pool, parse_with_random_constants(pool, text),
                                            (QuantOptions){.min_sqnr = DEFAULT_MIN_SQNR});
    return program->methods.items[0]->outputs.items[index].value->type;
}

static void a_few_idle_features_among_many_stay_int8(void **state) {
    const char *text = "input \"x\" %%x : f32[1,24]\n%%k = constant %s : f32[24]\n"
                       "%%y = mul %%x %%k\noutput \"y\" %%y\n";
    assert_int_equal(output_type(*state, pool_format(*state, text, "1,1,1,1,1,1,1,0.01"), 0), I8);
    assert_int_equal(output_type(*state, pool_format(*state, text, "1,1,0.01"), 0), I16);
}

static void an_unlikely_event_needs_no_floats(void **state) {
    const char *text = FEATURES "%k = constant -20 : f32[]\n%s = add %a %k\n"
                                "%p = function %s function=sigmoid\n"
                                "%y = concat %a %p axis=1\noutput \"y\" %y\n";
    assert_int_equal(output_type(*state, text, 0), I16);
}

static void log_probabilities_near_zero_stay_int8(void **state) {
    const char *text =
        FEATURES "%k = constant 0.001,1 : f32[4]\n%m = mul %a %k\n"
                 "%total = constant 0.02,12 : f32[4]\n%y = sub %m %total\noutput \"y\" %y\n";
    assert_int_equal(output_type(*state, text, 0), I8);
}

static void state_is_not_an_output(void **state) {
    const char *text = "input \"x\" %x : f32[1,4]\n%zero = constant : f32[1,4]\n"
                       "input \"sum\" %s : f32[1,4] state %zero\n%k = constant 1,0.001 : f32[4]\n"
                       "%m = mul %x %k\n%next = add %s %m\n%y = function %s function=tanh\n"
                       "output \"y\" %y\noutput \"sum\" %next state\n";
    assert_int_equal(output_type(*state, text, 1), I8);
}

static void masks_outside_attention_stay_in_float(void **state) {
    Pool *pool = *state;
    const char *fillers[] = {"-1e4", "-1e9", "-inf"};
    for (int i = 0; i < COUNT_OF(fillers); i++)
        assert_resolved(pool,
                        pool_format(pool,
                                    "%s%%keep = constant 1,0 : bool[1,4]\n%%k = constant %s : "
                                    "f32[]\n%%m = where %%keep %%a %%k\n%%top = reduce_max %%m "
                                    "reduced=0,1\n%%y = sub %%m %%top\noutput \"y\" %%y\n",
                                    FEATURES, fillers[i]),
                        F32);
}

static void ordinary_outputs_stay_int8(void **state) {
    Pool *pool = *state;
    const char *endings[] = {
        "output \"y\" %a\n",
        "%k = constant 0,-20 : f32[4]\n%s = add %a %k\n%y = softmax %s\noutput \"y\" %y\n",
        "%k = constant 0,-2 : f32[4]\n%y = add %a %k min=0\noutput \"y\" %y\n",
        "%t = function %a function=tanh\n%y = concat %a %t axis=1\noutput \"y\" %y\n",
    };
    for (int i = 0; i < COUNT_OF(endings); i++)
        assert_int_equal(outcome_of(pool, pool_format(pool, "%s%s", FEATURES, endings[i]),
                                    (QuantOptions){.min_sqnr = DEFAULT_MIN_SQNR})
                             .type,
                         I8);
}

static void int16_has_room_for_louder_data(void **state) {
    Pool *pool = *state;
    const Program *source = parse_with_random_constants(pool, FEATURES "output \"y\" %a\n");
    const Dataset *quiet = noise_data(pool, source->methods.items[0], 64, 1, 0.4);
    const Program *program =
        quantised_copy(pool, source, (QuantOptions){&quiet, PRECISIONS("int16")});
    assert_true(fresh_sqnr(pool, source, program) > 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(scores_beside_boxes_take_int16),
        TEST(the_users_precision_stands),
        TEST(quantities_in_different_units_survive),
        TEST(an_offset_does_not_hide_the_signal),
        TEST(masks_outside_attention_stay_in_float),
        TEST(ordinary_outputs_stay_int8),
        TEST(int16_has_room_for_louder_data),
        TEST(an_offset_after_a_table_does_not_either),
        TEST(an_input_that_joins_the_output_survives),
        TEST(a_few_idle_features_among_many_stay_int8),
        TEST(an_unlikely_event_needs_no_floats),
        TEST(state_is_not_an_output),
        TEST(log_probabilities_near_zero_stay_int8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
