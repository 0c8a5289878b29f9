// Holds every scalar and DSP kernel against the integer reference, on random shapes, scales and
// roundings. The Cortex-M0's firmware faults on an unaligned access.
#include <math.h>
#include <string.h>

#include "backends/cortex_m/job.h"
#include "support/trials.h"

static bool is_named(const Trials *t, const char *part) {
    return strstr(t->kernel, part);
}

static void resize_window(Geometry *g, int axis, int taps, int stride) {
    g->in[axis] += MAX(taps - g->taps[axis], 0) * g->dilation[axis];
    g->taps[axis] = taps, g->stride[axis] = stride;
    int span = (taps - 1) * g->dilation[axis] + 1;
    g->out[axis] = (g->in[axis] + g->padding[axis] + g->padding[axis + 2] - span) / stride + 1;
}

// Kernels skip zeros only where the layer before has a ReLU, which here lets few or most through.
static int any_rectified(Trials *t) {
    int depth = is_named(t, "linear") ? 4 * between(t, 1, 64) : between(t, 1, 40),
        filters = between(t, 1, 30);
    int size = is_named(t, "linear") ? 1 : between(t, 1, 3), bias = between(t, -3, 3) * 8000;
    return rig_add_text(
        t->rig, t->kernel,
        "input \"x\" %%x : i8[1,5,%d,3] scale=1\n"
        "%%v = constant %s : i8[%d,1,1,3] scale=0.005\n%%a = constant %d : i32[%d]\n"
        "%%h = conv %%x %%v %%a min=0 : i8[1,5,%d,%d] scale=1 zero=-128\n"
        "%%w = constant %s : i8[%d,%d,%d,%d] scale=%g\n%%b = constant 900 : i32[%d]\n"
        "%%y = conv %%h %%w %%b padding=%d,%d,0,0 rounding=%s : i8[1,5,%d,%d] scale=1 zero=3\n"
        "output \"y\" %%y\n",
        size, random_numbers(t->pool, &t->random, 3 * depth, -127, 127), depth, bias, depth, size,
        depth, random_numbers(t->pool, &t->random, filters * depth, -127, 127), filters, size, size,
        depth, 0.004 / (size * sqrt(depth)), filters, size - 1, size - 1, any_rounding(t), size,
        filters);
}

static int any_dense(Trials *t) {
    if (is_named(t, "skipping") || (is_named(t, "scalar") && one_in(t, 3))) return any_rectified(t);
    if (is_named(t, "general") && !one_in(t, 4)) {
        Geometry g = any_geometry(t, 3, 2, true);
        return add_conv(t, &g, 1, any_channels(t), between(t, 1, 20), 16);
    }
    if (!is_named(t, "winograd"))
        return is_named(t, "linear") || one_in(t, 8) ? any_linear(t) : any_conv(t);
    Geometry g = any_geometry(t, 3, 1, true);
    for (int axis = 0; axis < 2; axis++) resize_window(&g, axis, 3, 1);
    return add_conv(t, &g, 1, any_channels(t), between(t, 2, 14), 8);
}

static int any_depthwise(Trials *t) {
    Geometry g = any_geometry(t, 7, 3, true);
    int size = is_named(t, "3x3") ? 3 : is_named(t, "5x5") ? 5 : 0;
    if (size) {
        for (int axis = 0; axis < 2; axis++)
            resize_window(&g, axis, size, is_named(t, "stride2") ? 2 : 1);
    }
    if (is_named(t, "1x")) {
        bool sequence = g.out[1] == 1;
        resize_window(&g, sequence, 1, 1);
        resize_window(&g, !sequence, is_named(t, "1x3") ? 3 : 5, 1);
    }
    int channels = is_named(t, "conv") ? 1 : MAX(any_channels(t), 2);
    return add_conv(t, &g, channels, 1, channels * PICK(t, 1, 1, 1, 2, 5),
                    is_named(t, "int16") ? 16 : 8);
}

static int any_pool(Trials *t) {
    return add_pool(t, is_named(t, "average"));
}

static int any_plain_bytes(Trials *t) {
    return rig_add_text(t->rig, t->kernel,
                        "input \"x\" %%x : %s[9,31]\n%%y = convert %%x rounding=%s : %s\n"
                        "output \"y\" %%y\n",
                        one_in(t, 2) ? "u8" : "i8", any_rounding(t),
                        type_text(t, any_codes(t, 8, between(t, 1, 30) / 8.0), "9,31"));
}

static int any_pointwise(Trials *t) {
    if (is_named(t, "prelu")) return any_prelu(t);
    if (is_named(t, "curve")) return any_table(t);
    if (is_named(t, "where")) return add_case(t, "selection");
    if (is_named(t, "table") && one_in(t, 4)) return any_plain_bytes(t);
    if (is_named(t, "table") && one_in(t, 2)) return any_table(t);
    return is_named(t, "table") || is_named(t, "convert") ? any_conversion(t) : any_arithmetic(t);
}

static int any_reduction_or_argmax(Trials *t) {
    return is_named(t, "argmax") ? add_case(t, "reduction") : any_reduction(t);
}

static int any_normalisation(Trials *t) {
    return is_named(t, "softmax") ? any_softmax(t) : any_norm(t);
}

static Generator *const generators[JOB_KIND_COUNT] = {
    [JOB_CONV] = any_dense,          [JOB_DEPTHWISE] = any_depthwise,
    [JOB_COPY] = any_permutation,    [JOB_POOL] = any_pool,
    [JOB_POINTWISE] = any_pointwise, [JOB_REDUCE] = any_reduction_or_argmax,
    [JOB_MATMUL] = any_matmul,       [JOB_NORMALISE] = any_normalisation,
    [JOB_RECURRENT] = any_recurrent, [JOB_RESIZE] = any_resize,
};

static Rig *rig_of(Pool *pool, const char *cpu, const Kernel *kernels, int count) {
    Trials t = {pool, rig_new(pool, cpu, NULL), {1}};
    for (const Kernel *kernel = kernels; kernel->name; kernel++) {
        if (kernel->job_kind == JOB_MOVE) continue;
        if (!generators[kernel->job_kind]) fail_msg("no test exercises %s", kernel->name);
        add_trials(&t, kernel->name, generators[kernel->job_kind], count);
    }
    return t.rig;
}

static void scalar_kernels_equal_the_reference(void **state) {
    Rig *rig = rig_of(*state, "cortex-m0", scalar_kernels, 40);
    rig_run(rig, NULL);
    rig_run(rig, &(FirmwareOptions){.compiler = "clang"});

    // The C that stands in for the assembly on other machines.
    FirmwareOptions plain = {.optimization = "-O0"};
    VEC_PUSH(*state, &plain.flags, "-U__ARM_ARCH_PROFILE");
    rig_run(rig, &plain);
}

static void dsp_kernels_equal_the_reference(void **state) {
    Rig *rig = rig_of(*state, "cortex-m4", dsp_kernels, 30);
    rig_run(rig, NULL);
    rig_run(rig, &(FirmwareOptions){.compiler = "clang"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(scalar_kernels_equal_the_reference),
        TEST(dsp_kernels_equal_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
