// Holds every Helium kernel against the integer reference, on random shapes, scales and roundings.
#include <string.h>

#include "backends/cortex_m/job.h"
#include "support/trials.h"

static int add_depthwise(Trials *t, int most_taps, int multiplier, int bits) {
    Geometry g = any_geometry(t, most_taps, 3, true);
    int channels = any_channels(t);
    return add_conv(t, &g, channels, 1, channels * multiplier, bits);
}

static int small_depthwise(Trials *t) {
    return add_depthwise(t, 4, 1, 8);
}

static int medium_depthwise(Trials *t) {
    return add_depthwise(t, 7, 1, 8);
}

static int large_depthwise(Trials *t) {
    return add_depthwise(t, 8, 1, 8);
}

static int sequence_depthwise(Trials *t) {
    int taps = one_in(t, 2) ? between(t, 1, 14) : between(t, 1, 23), dilation = PICK(t, 1, 1, 2);
    int span = (taps - 1) * dilation + 1, stride = between(t, 1, 2), channels = any_channels(t);
    int before = between(t, 0, span), after = between(t, 0, span);
    int length = MAX(span - before - after, 1) + between(t, 0, 60);
    Geometry g = {{length, 1},   {(length + before + after - span) / stride + 1, 1},
                  {taps, 1},     {stride, 1},
                  {dilation, 1}, {before, 0, after, 0}};
    return add_conv(t, &g, channels, 1, channels, 8);
}

// Windows long enough for the sums to be flushed several times.
static int deep_conv(Trials *t) {
    Geometry g = any_geometry(t, 3, 2, true);
    if (g.in[0] * g.in[1] > 40) return 0;
    return add_conv(t, &g, 1, between(t, 1, 1500 / g.taps[0] / g.taps[1]), between(t, 1, 20), 16);
}

static int deep_linear(Trials *t) {
    Geometry g = {{2, 1}, {2, 1}, {1, 1}, {1, 1}, {1, 1}};
    return add_conv(t, &g, 1, between(t, 1, 3000), between(t, 1, 10), 16);
}

static int linear_i16(Trials *t) {
    Geometry g = {{2, 1}, {2, 1}, {1, 1}, {1, 1}, {1, 1}};
    return add_conv(t, &g, 1, between(t, 1, 200), between(t, 1, 90), 16);
}

static int any_depthwise(Trials *t) {
    int multiplier = PICK(t, 1, 1, 2, 3, 11);
    return add_depthwise(t, 7, multiplier, one_in(t, 4) ? 16 : 8);
}

static int any_max_pool(Trials *t) {
    return add_pool(t, false);
}

static int any_average_pool(Trials *t) {
    return add_pool(t, true);
}

static int any_float_conversion(Trials *t) {
    const char *shape = pool_format(t->pool, "%d,%d", between(t, 1, 3), between(t, 1, 40));
    int bits = PICK(t, 8, 16);
    double scale = one_in(t, 3) ? 0.25 : random_real(&t->random, 0.001, 0.1);
    const char *types[] = {pool_format(t->pool, "f32[%s]", shape),
                           type_text(t, any_codes(t, bits, scale), shape)};
    int from = between(t, 0, 1);
    return rig_add_text(
        t->rig, t->kernel,
        "input \"x\" %%x : %s\n%%y = convert %%x rounding=%s : %s\noutput \"y\" %%y\n", types[from],
        any_rounding(t), types[!from]);
}

static int arithmetic_or_prelu(Trials *t) {
    return one_in(t, 2) ? any_arithmetic(t) : add_case(t, "arithmetic");
}

static const struct {
    const char *kernel;
    Generator *generate;
    int trials;
} generators[] = {
    {"helium_conv", any_conv, 150},
    {"helium_conv_i16", any_conv, 30},
    {"helium_linear", any_linear, 50},
    {"helium_depthwise_small", small_depthwise, 60},
    {"helium_depthwise_medium", medium_depthwise, 40},
    {"helium_conv_wide", deep_conv, 16},
    {"helium_linear_i16", linear_i16, 16},
    {"helium_depthwise_large", large_depthwise, 24},
    {"helium_depthwise_sequence", sequence_depthwise, 40},
    {"helium_matmul_wide", any_matmul, 24},
    {"helium_recurrent", any_recurrent, 40},
    {"helium_resize", any_resize, 16},
    {"helium_convert", any_float_conversion, 16},
    {"helium_depthwise", any_depthwise, 40},
    {"helium_max_pool", any_max_pool, 20},
    {"helium_average_pool", any_average_pool, 30},
    {"helium_add", any_arithmetic, 40},
    {"helium_any_add", any_arithmetic, 30},
    {"helium_arithmetic", arithmetic_or_prelu, 120},
    {"helium_multiply", any_arithmetic, 30},
    {"helium_extreme", any_extreme, 20},
    {"helium_table", any_table, 20},
    {"helium_reduce", any_reduction, 50},
    {"helium_matmul", any_matmul, 40},
    {"helium_softmax", any_softmax, 16},
    {"helium_any_softmax", any_softmax, 40},
    {"helium_linear_wide", deep_linear, 12},
    {"helium_norm", any_norm, 30},
    {"helium_copy", any_permutation, 30},
};

static void every_kernel_has_a_generator(void **state) {
    (void)state;
    for (const Kernel *kernel = helium_kernels; kernel->name; kernel++) {
        bool found = kernel->job_kind == JOB_MOVE;
        for (int i = 0; i < COUNT_OF(generators); i++)
            found |= !strcmp(generators[i].kernel, kernel->name);
        if (!found) fail_msg("no test exercises %s", kernel->name);
    }
}

static void kernels_equal_the_reference(void **state) {
    Trials t = {*state, rig_new(*state, "cortex-m55", NULL), {1}};
    for (int i = 0; i < COUNT_OF(generators); i++)
        add_trials(&t, generators[i].kernel, generators[i].generate, generators[i].trials);
    rig_run(t.rig, NULL);
}

// With no kernel named, each row of the list that a plan could choose is run, at its own tile size.
static void every_variant_is_exact_from_clang_with_soft_floats(void **state) {
    Trials t = {*state, rig_new(*state, "cortex-m55", NULL), {2}};
    for (int i = 0; i < COUNT_OF(generators); i++)
        add_trials(&t, NULL, generators[i].generate, generators[i].trials / 4);
    rig_run(t.rig,
            &(FirmwareOptions){.compiler = "clang", .optimization = "-Os", .float_abi = "soft"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_kernel_has_a_generator),
        TEST(kernels_equal_the_reference),
        TEST(every_variant_is_exact_from_clang_with_soft_floats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
