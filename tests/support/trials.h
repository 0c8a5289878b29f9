// Random layers for the property tests of tuned kernels.
#pragma once

#include "support/rig.h"

typedef struct {
    Pool *pool;
    Rig *rig;
    Random random;
    const char *kernel;
} Trials;

// Each adds one random graph, and returns how many of its layers the kernel took.
typedef int Generator(Trials *t);
Generator any_conv, any_linear, any_conversion, any_arithmetic, any_prelu, any_resize, any_extreme,
    any_table, any_softmax, any_norm, any_reduction, any_matmul, any_permutation, any_recurrent;
int add_case(Trials *t, const char *name); // from operator_cases.h

// Adds `count` graphs that the kernel takes. Fails the test if it declines nearly all.
void add_trials(Trials *t, const char *kernel, Generator *generate, int count);

int between(Trials *t, int low, int high);
bool one_in(Trials *t, int count);
#define PICK(t, ...) ((int[]){__VA_ARGS__}[between(t, 0, COUNT_OF(((int[]){__VA_ARGS__})) - 1)])

const char *any_rounding(Trials *t);
int any_channels(Trials *t);

typedef struct {
    int bits, zero;
    double scale;
} Codes;
Codes any_codes(Trials *t, int bits, double scale);
const char *type_text(Trials *t, Codes codes, const char *shape);
const char *any_clamp(Trials *t, Codes result);

typedef struct {
    int in[2], out[2], taps[2], stride[2], dilation[2], padding[4];
} Geometry;
Geometry any_geometry(Trials *t, int most_taps, int most_dilation, bool wide_padding);

int add_conv(Trials *t, const Geometry *g, int groups, int depth, int filters, int in_bits);
int add_pool(Trials *t, bool average);
