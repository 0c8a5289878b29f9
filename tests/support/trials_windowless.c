// Random layers that have no window.
#include <math.h>
#include <string.h>

#include "support/trials.h"

static int any_bits(Trials *t) {
    return one_in(t, 3) ? 16 : 8;
}

// Scales near that of a unit range, and sometimes powers of two, which make many ties.
static Codes unit_codes(Trials *t, int bits, double range) {
    double exponent = random_real(&t->random, -1.5, 1.5) + log2(range) - bits + 1;
    return any_codes(t, bits, exp2(one_in(t, 6) ? round(exponent) : exponent));
}

static const char *shape_of(Trials *t, const int *dims, int rank) {
    const char *text = "1";
    for (int i = 0; i < rank; i++) text = pool_format(t->pool, "%s,%d", text, dims[i]);
    return text;
}

static int add_binary(Trials *t, const char *op, Codes a, Codes b, Codes y,
                      const char *attributes) {
    int dims[] = {between(t, 1, 5), between(t, 1, 9), one_in(t, 5) ? 150 : any_channels(t)};
    int narrowed[3];
    for (int i = 0; i < 3; i++) narrowed[i] = one_in(t, 3) ? 1 : dims[i];
    const char *whole = shape_of(t, dims, 3), *part = shape_of(t, narrowed, 3);
    bool first = one_in(t, 3);
    return rig_add_text(t->rig, t->kernel,
                        "input \"a\" %%a : %s\ninput \"b\" %%b : %s\n%%y = %s %%a %%b %s : %s\n"
                        "output \"y\" %%y\n",
                        type_text(t, a, first ? part : whole),
                        type_text(t, b, first ? whole : part), op, attributes,
                        type_text(t, y, whole));
}

// `rest` follows the operand %x, and `before` may define further ones.
static int add_unary(Trials *t, const char *before, const char *op, const char *rest, Codes x,
                     Codes y, int count) {
    const char *shape = shape_of(t, (int[]){between(t, 1, 4), between(t, 1, 3), count}, 3);
    return rig_add_text(t->rig, t->kernel,
                        "input \"x\" %%x : %s\n%s\n%%y = %s %%x %s : %s\noutput \"y\" %%y\n",
                        type_text(t, x, shape), before, op, rest, type_text(t, y, shape));
}

static const char *rounding_text(Trials *t) {
    return pool_format(t->pool, "rounding=%s", any_rounding(t));
}

int any_conversion(Trials *t) {
    return add_unary(t, "", "convert", rounding_text(t), unit_codes(t, any_bits(t), 1),
                     unit_codes(t, any_bits(t), 1), any_channels(t));
}

int any_arithmetic(Trials *t) {
    if (one_in(t, 6)) return any_conversion(t);
    int bits = any_bits(t);
    Codes y = unit_codes(t, one_in(t, 6) ? any_bits(t) : bits, 1);
    return add_binary(t, (const char *[]){"add", "sub", "mul"}[between(t, 0, 2)],
                      unit_codes(t, bits, 1), unit_codes(t, bits, 1), y,
                      pool_format(t->pool, "%s %s", any_clamp(t, y), rounding_text(t)));
}

int any_prelu(Trials *t) {
    int bits = any_bits(t);
    return add_binary(t, "prelu", unit_codes(t, bits, 1), unit_codes(t, bits, 0.5),
                      unit_codes(t, one_in(t, 6) ? any_bits(t) : bits, 1), rounding_text(t));
}

int any_extreme(Trials *t) {
    Codes x = unit_codes(t, any_bits(t), 1);
    if (one_in(t, 3)) return add_unary(t, "", "clamp", "min=-0.2 max=0.3", x, x, any_channels(t));
    return add_binary(t, one_in(t, 2) ? "minimum" : "maximum", x, x, x, "");
}

int any_table(Trials *t) {
    if (one_in(t, 4)) return any_conversion(t);
    Codes x = unit_codes(t, any_bits(t), 1), y = unit_codes(t, MAX(x.bits, any_bits(t)), 1);
    int count = x.bits == 8 ? 256 : 513, most = (1 << (y.bits - 1)) - 1;
    const char *table = pool_format(t->pool, "%%t = constant %s : %s",
                                    random_numbers(t->pool, &t->random, count, -most - 1, most),
                                    type_text(t, y, pool_format(t->pool, "%d", count)));
    return add_unary(t, table, "table", "%t", x, y, any_channels(t));
}

int any_softmax(Trials *t) {
    const char *rounding = any_rounding(t);
    Codes x = unit_codes(t, any_bits(t), PICK(t, 1, 8, 30)), y = unit_codes(t, any_bits(t), 0.5);
    if (!strcmp(rounding, "double")) {
        y = (Codes){16, x.bits == 8 ? -32768 : 0, x.bits == 8 ? 0x1p-16 : 0x1p-15};
        if (x.bits == 8 && !one_in(t, 3)) y = (Codes){8, -128, 0x1p-8};
    }
    return add_unary(t, "", "softmax", pool_format(t->pool, "rounding=%s", rounding), x, y,
                     between(t, 1, 70));
}

int any_norm(Trials *t) {
    int count = between(t, 1, 70);
    const char *constants = pool_format(
        t->pool, "%%w = constant %s : i16[%d] scale=1e-4\n%%b = constant %s : i32[%d] scale=1e-4",
        random_numbers(t->pool, &t->random, count, -20000, 20000), count,
        random_numbers(t->pool, &t->random, count, -9000, 9000), count);
    return add_unary(t, constants, one_in(t, 3) ? "rms_norm" : "layer_norm", "%w %b alpha=1e-5",
                     unit_codes(t, any_bits(t), 1), unit_codes(t, any_bits(t), 3), count);
}

int any_reduction(Trials *t) {
    int dims[] = {between(t, 1, 20), between(t, 1, 20), any_channels(t)}, kept[3], reduced[3];
    int axes = PICK(t, 3, 3, 2, 4, 7), count = 1;
    for (int i = 0; i < 3; i++) {
        reduced[i] = axes >> i & 1;
        kept[i] = reduced[i] ? 1 : dims[i];
        count *= dims[i] / kept[i];
    }
    Codes x = unit_codes(t, any_bits(t), 1), y = x;
    const char *op = "reduce_max %x";
    const char *axes_text =
        pool_format(t->pool, "reduced=0,%d,%d,%d", reduced[0], reduced[1], reduced[2]);
    if (!one_in(t, 5)) {
        bool pool = axes == 3 && one_in(t, 2), sum = !pool && one_in(t, 4);
        op = pool_format(t->pool, "%s %%x %s",
                         pool  ? "average_pool"
                         : sum ? "sum"
                               : "mean",
                         rounding_text(t));
        if (pool) axes_text = pool_format(t->pool, "window=%d,%d", dims[0], dims[1]);
        if (!pool) y = unit_codes(t, any_bits(t), sum ? count : 1);
    }
    return rig_add_text(t->rig, t->kernel,
                        "input \"x\" %%x : %s\n%%y = %s %s : %s\noutput \"y\" %%y\n",
                        type_text(t, x, shape_of(t, dims, 3)), op, axes_text,
                        type_text(t, y, shape_of(t, kept, 3)));
}

int any_matmul(Trials *t) {
    int batches = between(t, 1, 3), rows = between(t, 1, 20), columns = between(t, 1, 20);
    int depth = between(t, 1, 130), transposed = one_in(t, 2), bits = one_in(t, 5) ? 16 : 8;
    int left[] = {one_in(t, 4) ? 1 : batches, rows, depth};
    int right[] = {one_in(t, 4) ? 1 : batches, transposed ? columns : depth,
                   transposed ? depth : columns};
    int result[] = {MAX(left[0], right[0]), rows, columns};
    return rig_add_text(t->rig, t->kernel,
                        "input \"a\" %%a : %s\ninput \"b\" %%b : %s\n"
                        "%%y = matmul %%a %%b transposed=%d %s : %s\noutput \"y\" %%y\n",
                        type_text(t, unit_codes(t, bits, 1), shape_of(t, left, 3)),
                        type_text(t, unit_codes(t, bits, 1), shape_of(t, right, 3)), transposed,
                        rounding_text(t),
                        type_text(t, unit_codes(t, any_bits(t), depth), shape_of(t, result, 3)));
}

int any_permutation(Trials *t) {
    int dims[4], perm[] = {1, 2, 3, 4};
    for (int i = 0; i < 4; i++) {
        dims[i] = i == 3 ? any_channels(t) : between(t, 1, 5);
        int other = between(t, 0, i), axis = perm[other];
        if (i < 3 || one_in(t, 2)) perm[other] = perm[i], perm[i] = axis;
    }
    return rig_add_text(t->rig, t->kernel,
                        "input \"x\" %%x : i%d[%s]\n%%y = permute %%x perm=0,%d,%d,%d,%d\n"
                        "output \"y\" %%y\n",
                        PICK(t, 8, 8, 16, 32), shape_of(t, dims, 4), perm[0], perm[1], perm[2],
                        perm[3]);
}
