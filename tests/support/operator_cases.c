#include "support/operator_cases.h"

#include <math.h>

#include "support/samples.h"

#define PICK(random, ...)                                                                          \
    ((const char *[]){                                                                             \
        __VA_ARGS__})[random_int(random, 0, COUNT_OF(((const char *[]){__VA_ARGS__})) - 1)]
#define INT(low, high) random_int(random, low, high)
#define TEXT(...) pool_format(pool, __VA_ARGS__)

static const char *rounding(Random *random) {
    return PICK(random, "short", "nearest", "double");
}

// A tensor whose codes span about `range` in real numbers.
static const char *coded(Pool *pool, Random *random, bool sixteen, const char *dims, double range) {
    double scale = range * random_real(random, 0.5, 2) / (sixteen ? 65536 : 256);
    return TEXT("%s[%s] scale=%.9g zero=%d", sixteen ? "i16" : "i8", dims, scale,
                sixteen ? 0 : INT(-100, 100));
}

static const char *weights(Pool *pool, Random *random, bool sixteen, const char *dims, int filters,
                           int depth) {
    double scale = 0.01 / sqrt(depth);
    return TEXT("%%w = constant %s : i8[%s] scales=%g%s along=0\n%%b = constant %s : %s[%d]\n",
                random_numbers(pool, random, filters * depth, -127, 127), dims, scale,
                filters > 1 ? TEXT(",%g", scale * 1.7) : "",
                random_numbers(pool, random, filters, -3000, 3000), sixteen ? "i64" : "i32",
                filters);
}

static const char *graph(Pool *pool, const char *input, const char *body) {
    return TEXT("input \"x\" %%x : %s\n%s\noutput \"y\" %%y\n", input, body);
}

static const char *convolution(Pool *pool, Random *random, bool transposed) {
    bool sixteen = !INT(0, 3);
    int groups = INT(0, 1) ? 1 : INT(2, 4), depth = INT(1, 4), filters = groups * INT(1, 3),
        batch = INT(1, 5) / 5 + 1;
    int in[2], size[2], stride[2], dilation[2], padding[4], out[2];
    for (int i = 0; i < 2; i++) {
        size[i] = INT(1, 4), stride[i] = INT(1, 3), dilation[i] = INT(1, 2);
        padding[i] = INT(0, 3), padding[i + 2] = INT(0, 3);
        int span = (size[i] - 1) * dilation[i] + 1;
        in[i] = transposed ? INT(1, 4) : span + INT(0, 4);
        out[i] = transposed
                     ? MAX((in[i] - 1) * stride[i] + span - 2 * padding[i], 1) + padding[i + 2] / 2
                     : (in[i] + padding[i] + padding[i + 2] - span) / stride[i] + 1;
    }
    const char *shape = TEXT("%d,%d,%d,%d", batch, out[0], out[1], filters);
    const char *constants =
        weights(pool, random, sixteen, TEXT("%d,%d,%d,%d", filters, size[0], size[1], depth),
                filters, size[0] * size[1] * depth);
    const char *op =
        transposed ? TEXT("conv_transpose %%x %%w %%b shape=%s", shape) : "conv %x %w %b";
    const char *clamp = PICK(random, "", "min=0"), *mode = rounding(random),
               *result = coded(pool, random, INT(0, 4) ? sixteen : !sixteen, shape, 4);
    return graph(
        pool,
        coded(pool, random, sixteen, TEXT("%d,%d,%d,%d", batch, in[0], in[1], groups * depth), 2),
        TEXT("%s%%y = %s stride=%d,%d dilation=%d,%d padding=%d,%d,%d,%d groups=%d %s rounding=%s "
             ": %s",
             constants, op, stride[0], stride[1], dilation[0], dilation[1], padding[0], padding[1],
             padding[2], padding[3], groups, clamp, mode, result));
}

static const char *conv(Pool *pool, Random *random) {
    return convolution(pool, random, false);
}

static const char *conv_transpose(Pool *pool, Random *random) {
    return convolution(pool, random, true);
}

static const char *image(Pool *pool, Random *random) {
    int batch = INT(1, 2), height = INT(3, 7), width = INT(3, 7);
    return TEXT("%d,%d,%d,%d", batch, height, width, INT(1, 9));
}

static const char *pooling(Pool *pool, Random *random) {
    int size = INT(2, 3), pad = INT(0, size - 1);
    const char *dims = INT(0, 2) ? image(pool, random) : TEXT("1,%d,%d,5", size, size);
    const char *op =
        INT(0, 1) ? "max_pool %x" : TEXT("average_pool %%x rounding=%s", rounding(random));
    return graph(pool, coded(pool, random, !INT(0, 3), dims, 2),
                 TEXT("%%y = %s window=%d,%d stride=%d,1 padding=%d,0,0,%d", op, size, size,
                      INT(1, 2), pad, pad));
}

static const char *resize(Pool *pool, Random *random) {
    int height = INT(1, 5), width = INT(1, 5), factor = INT(1, 3);
    const char *shape =
        INT(0, 1) ? TEXT("%d,%d", height * factor, width * 2) : TEXT("%d,7", INT(1, 11));
    const char *op =
        INT(0, 1) ? "resize_nearest %x" : TEXT("resize_bilinear %%x rounding=%s", rounding(random));
    return graph(pool, coded(pool, random, !INT(0, 3), TEXT("1,%d,%d,3", height, width), 2),
                 TEXT("%%y = %s shape=1,%s,3 grid=%s", op, shape,
                      PICK(random, "asymmetric", "half_pixel", "corners")));
}

static const char *arithmetic(Pool *pool, Random *random) {
    bool sixteen = !INT(0, 2);
    const char *other =
        coded(pool, random, sixteen, PICK(random, "2,3,4,5", "5", "3,1,1", "2,1,4,1", "1"), 3);
    const char *op = PICK(random, "add", "sub", "mul", "div", "prelu"),
               *order = PICK(random, "%x %z", "%z %x");
    const char *mode = rounding(random), *result = coded(pool, random, sixteen, "2,3,4,5", 6);
    return graph(
        pool, coded(pool, random, sixteen, "2,3,4,5", 2),
        TEXT("input \"z\" %%z : %s\n%%y = %s %s rounding=%s : %s", other, op, order, mode, result));
}

static const char *selection(Pool *pool, Random *random) {
    const char *type = PICK(random, "i8[%s] scale=0.1 zero=5", "i16[%s] scale=0.001", "i32[%s]");
    const char *predicate = PICK(random, "equal", "not_equal", "less", "less_equal");
    const char *bounds = PICK(random, "min=-2 max=6", "min=1", "max=-1e30", "min=1e12");
    return graph(pool, TEXT(type, "3,7"),
                 TEXT("input \"z\" %%z : %s\n%%c = compare %%x %%z predicate=%s\n%%m = %s %%x "
                      "%%z\n%%k = clamp %%x %s\n%%y = where %%c %%m %%k",
                      TEXT(type, "7"), predicate, PICK(random, "minimum", "maximum"), bounds));
}

static const char *plain_arithmetic(Pool *pool, Random *random) {
    const char *type = PICK(random, "u8[3,7]", "i8[3,7]", "i16[3,7]", "i32[3,7]");
    return graph(pool, type,
                 TEXT("input \"z\" %%z : %s\n%%y = %s %%x %%z", type,
                      PICK(random, "add", "sub", "mul", "div")));
}

static const char *table(Pool *pool, Random *random) {
    bool sixteen = INT(0, 1), wide_result = sixteen || !INT(0, 2);
    int entries = sixteen ? 513 : 256, limit = wide_result ? 16000 : 127;
    const char *numbers = random_numbers(pool, random, entries, -limit, limit),
               *type = coded(pool, random, wide_result, TEXT("%d", entries), 2);
    return graph(pool, coded(pool, random, sixteen, image(pool, random), 2),
                 TEXT("%%t = constant %s : %s\n%%y = table %%x %%t", numbers, type));
}

static const char *conversion(Pool *pool, Random *random) {
    const char *from = PICK(random, "i8[4,9] scale=0.5 zero=3", "u8[4,9] scale=0.25 zero=130",
                            "i16[4,9] scale=0.002", "i8[4,9] scales=0.5,0.1 along=0");
    const char *middle = PICK(random, "f32[4,9]", "i16[4,9] scale=0.004", "i32[4,9]", "bool[4,9]");
    const char *to = PICK(random, "i8[4,9] scale=0.3 zero=-7", "u8[4,9] scale=1 zero=128",
                          "i16[4,9] scale=0.01", "f32[4,9]");
    const char *mode = rounding(random);
    return graph(pool, from,
                 TEXT("%%m = convert %%x rounding=%s : %s\n%%y = convert %%m rounding=%s : %s",
                      mode, middle, mode, to));
}

static const char *reduction(Pool *pool, Random *random) {
    bool sixteen = !INT(0, 2);
    int dims[] = {INT(1, 2), 5, 3, 6}, axes = INT(1, 15), kind = INT(0, 3);
    const char *reduced =
        TEXT("reduced=%d,%d,%d,%d", axes & 1, axes >> 1 & 1, axes >> 2 & 1, axes >> 3);
    const char *input = coded(pool, random, sixteen, TEXT("%d,5,3,6", dims[0]), 2);
    if (kind == 0) return graph(pool, input, TEXT("%%y = argmax %%x axis=%d", axes % 4));
    if (kind == 1)
        return graph(pool, input,
                     TEXT("%%y = %s %%x %s", PICK(random, "reduce_max", "reduce_min"), reduced));
    for (int i = 0; i < 4; i++) dims[i] = axes >> i & 1 ? 1 : dims[i];
    const char *result =
        coded(pool, random, sixteen, TEXT("%d,%d,%d,%d", dims[0], dims[1], dims[2], dims[3]),
              kind == 2 ? 2 : 40);
    return graph(pool, input,
                 TEXT("%%y = %s %%x %s rounding=%s : %s", kind == 2 ? "mean" : "sum", reduced,
                      rounding(random), result));
}

// Few distinct codes make ties.
static const char *top_k(Pool *pool, Random *random) {
    int dims[] = {2, 9, 5}, axis = INT(0, 2);
    dims[axis] = INT(1, dims[axis]);
    const char *type = PICK(random, "f32[2,9,5]", "i8[2,9,5] scale=30 zero=4", "i16[2,9,5] scale=1",
                            "i32[2,9,5]", "bool[2,9,5]");
    return graph(pool, "i8[2,9,5] scale=1",
                 TEXT("%%c = convert %%x : %s\n%%y = top_k %%c axis=%d shape=%d,%d,%d reversed=%d",
                      type, axis, dims[0], dims[1], dims[2], INT(0, 1)));
}

static const char *matmul(Pool *pool, Random *random) {
    bool sixteen = !INT(0, 2), transposed = INT(0, 1);
    int rows = INT(1, 6), depth = INT(1, 20), columns = INT(1, 9), batches = INT(0, 3);
    const char *left[] = {"2,3", "1,1", "2,3", "2,1"}, *right[] = {"2,3", "2,3", "1,1", "1,3"};
    const char *other = coded(pool, random, sixteen,
                              TEXT("%s,%d,%d", right[batches], transposed ? columns : depth,
                                   transposed ? depth : columns),
                              2);
    const char *result = coded(pool, random, sixteen, TEXT("2,3,%d,%d", rows, columns), 12),
               *mode = rounding(random);
    return graph(pool,
                 coded(pool, random, sixteen, TEXT("%s,%d,%d", left[batches], rows, depth), 2),
                 TEXT("input \"z\" %%z : %s\n%%y = matmul %%x %%z transposed=%d rounding=%s : %s",
                      other, transposed, mode, result));
}

static const char *softmax(Pool *pool, Random *random) {
    bool sixteen = !INT(0, 2);
    const char *dims = TEXT("3,%d", INT(1, 40)), *mode = rounding(random);
    const char *result = TEXT(
        sixteen ? "i16[%s] scale=0.000030517578125" : "i8[%s] scale=0.00390625 zero=-128", dims);
    return graph(pool, coded(pool, random, sixteen, dims, 10),
                 TEXT("%%y = softmax %%x rounding=%s : %s", mode, result));
}

static const char *norm(Pool *pool, Random *random) {
    bool sixteen = INT(0, 1);
    int count = INT(2, 40);
    const char *dims = TEXT("3,%d", count), *op = PICK(random, "layer_norm", "rms_norm"),
               *result = coded(pool, random, sixteen, dims, 8);
    const char *gains = random_numbers(pool, random, count, -20000, 20000),
               *offsets = random_numbers(pool, random, count, -9000, 9000);
    return graph(pool, coded(pool, random, sixteen, dims, 4),
                 TEXT("%%w = constant %s : i16[%d] scale=0.0001\n%%b = constant %s : i32[%d] "
                      "scale=0.0001\n%%y = %s %%x %%w %%b alpha=1e-5 : %s",
                      gains, count, offsets, count, op, result));
}

static const char *recurrent(Pool *pool, Random *random) {
    bool lstm = INT(0, 1), sixteen = !INT(0, 2);
    int size = INT(0, 3) ? INT(1, 9) : INT(16, 37), batch = INT(1, 2), rows = size * (lstm ? 4 : 3),
        reversed = INT(0, 1);
    const char *state = TEXT("%d,%d", batch, size),
               *h = coded(pool, random, sixteen, state, INT(0, 3) ? 2 : 0.01);
    const char *constants = weights(pool, random, sixteen, TEXT("%d,%d", rows, size), rows, size),
               *mode = rounding(random);
    const char *node = lstm ? "%y %last %cell = lstm %x %w %b %h %c" : "%y %last = gru %x %w %b %h";
    const char *gates = PICK(random, "0.0002", "0.000244140625", "0.00003", "0.002"),
               *cell = PICK(random, "0.000244140625", "0.00003", "0.001");
    return graph(pool, TEXT("i16[4,%d,%d] scale=%s", batch, rows, gates),
                 TEXT("input \"h\" %%h : %s\ninput \"c\" %%c : i16[%s] scale=%s\n%s%s "
                      "reversed=%d rounding=%s\noutput \"last\" %%last%s",
                      h, state, cell, constants, node, reversed, mode,
                      lstm ? "\noutput \"cell\" %cell" : ""));
}

static const char *movement(Pool *pool, Random *random) {
    const char *body =
        PICK(random, "%y = permute %x perm=3,1,0,2",
             "%r = reshape %x shape=2,2,2,5,3,2\n%y = permute %r perm=5,3,1,4,2,0",
             "%y = slice %x begin=1,0,4,1 step=1,2,-2,1 shape=1,2,3,4",
             "%s = slice %x begin=0,1,0,2 shape=2,2,5,3\n%y = reshape %s shape=4,15",
             "%y = pad %x before=0,2,1,0 after=1,0,3,2 alpha=0.4",
             "%y = pad %x before=0,3,1,0 after=0,2,4,1 pad_mode=reflect",
             "%y = pad %x before=0,3,1,0 after=0,2,4,1 pad_mode=replicate",
             "%s = slice %x begin=0,0,2,0 shape=2,4,1,6\n%y = broadcast %s shape=3,2,4,7,6",
             "%i = constant 3,0,-2,9,1,1 : i32[2,3]\n%y = gather %x %i axis=1",
             "%i = constant 1,0,1 : i32[3]\n%y = gather %x %i axis=0",
             "%a = clamp %x min=0\n%p = max_pool %x window=2,2 padding=1,1,0,0\n%c = concat %a %x "
             "%p axis=3\n%y = pad %c before=0,1,0,0",
             "%a = clamp %x min=0\n%r = reshape %a shape=2,20,6\n%q = reshape %x shape=2,20,6\n%y "
             "= concat %q %r %q axis=1",
             "%a = clamp %x min=0\n%b = max_pool %a window=2,2 padding=1,1,0,0\n%c = concat %a %b "
             "axis=3\n"
             "%d = max_pool %c window=1,2 padding=0,1,0,0\n%y = concat %a %b %d axis=3",
             "%s = slice %x begin=0,0,0,1 shape=2,4,5,3\n%m = max_pool %s window=3,3\n%y = concat "
             "%m %m axis=2");
    return graph(pool, coded(pool, random, INT(0, 1), "2,4,5,6", 2), body);
}

// A slice of channels feeds a linear layer, which writes into one side of a concat.
static const char *strided_linear(Pool *pool, Random *random) {
    int depth = INT(1, 17), filters = INT(1, 9), skipped = INT(0, 4), axis = INT(1, 2);
    const char *result = coded(pool, random, false, TEXT("2,3,%d", filters), 4);
    const char *constants =
        weights(pool, random, false, TEXT("%d,%d", filters, depth), filters, depth);
    return graph(pool, coded(pool, random, false, TEXT("2,3,%d", depth + 4), 2),
                 TEXT("input \"z\" %%z : %s\n%s%%s = slice %%x begin=0,0,%d shape=2,3,%d\n%%l = "
                      "linear %%s %%w %%b : %s\n%%y = concat %%z %%l axis=%d",
                      result, constants, skipped, depth, result, axis));
}

// Heads are split from the channels of one tensor, and joined again, by strides alone.
static const char *attention(Pool *pool, Random *random) {
    bool sixteen = !INT(0, 2), across = INT(0, 1);
    int batch = INT(1, 2), tokens = INT(1, 9), heads = INT(1, 3), depth = INT(1, 18);
    const char *one = TEXT("1,%d,%d,%d,%d", batch, heads, tokens, depth), *mode = rounding(random);
    const char *scores =
        coded(pool, random, sixteen, TEXT("1,%d,%d,%d,%d", batch, heads, tokens, tokens), 8);
    const char *mixed = coded(pool, random, sixteen, one, 16);
    return graph(
        pool, coded(pool, random, sixteen, TEXT("%d,%d,3,%d,%d", batch, tokens, heads, depth), 2),
        TEXT("%%p = permute %%x perm=2,0,3,1,4\n%%q = slice %%p begin=0,0,0,0,0 shape=%s\n"
             "%%k = slice %%p begin=1,0,0,0,0 shape=%s\n%%v = slice %%p begin=2,0,0,0,0 shape=%s\n"
             "%s rounding=%s : %s\n"
             "%%m = matmul %%s %%v rounding=%s : %s\n%%y = permute %%m perm=%s",
             one, one, one,
             across ? "%t = permute %k perm=0,1,2,4,3\n%s = matmul %q %t"
                    : "%s = matmul %q %k transposed=1",
             mode, scores, mode, mixed, PICK(random, "0,1,3,2,4", "0,3,1,2,4", "0,1,2,4,3")));
}

#define CASE(function)                                                                             \
    { #function, function }
const OperatorCase operator_cases[] = {
    CASE(conv),
    CASE(conv_transpose),
    CASE(pooling),
    CASE(resize),
    CASE(arithmetic),
    CASE(selection),
    CASE(plain_arithmetic),
    CASE(table),
    CASE(conversion),
    CASE(reduction),
    CASE(top_k),
    CASE(matmul),
    CASE(softmax),
    CASE(norm),
    CASE(recurrent),
    CASE(movement),
    CASE(strided_linear),
    CASE(attention),
    {0},
};
