// conv, conv_transpose, linear and matmul.
#include "eval/matrices.h"
#include "eval/patches.h"
#include "eval/vectors.h"

enum { TILE_ELEMENTS = 1 << 16, FEWEST_TILE_ROWS = 64, DEPTHWISE_TILE_ELEMENTS = 1 << 11 };

typedef struct {
    const Call *call;
    bool exact;
    size_t bytes; // of one number of x
    const char *x;
    Sink sink;
    int channels;
    double *bias, limit; // which keeps a sum within 64 bits
    Rescale *rescales;
    bool wide;
} Product;

static Product product_of(const Call *call) {
    const Node *node = call->node;
    Product p = {call, !is_float(call), number_bytes(call), input_numbers(call, 0)};
    p.sink = sink_of(call, 0);
    p.channels = shape_last(&node_result(node)->shape);
    if (!p.exact) return p;
    p.limit = 0x1p62;
    p.wide = accumulator_is_wide(node);
    p.bias = node->op == OP_MATMUL ? NEW_ARRAY(call->pool, double, p.channels) : load_all(call, 2);
    p.rescales = NEW_ARRAY(call->pool, Rescale, p.channels);
    bool plain = !is_quantised(&node_result(node)->quant);
    for (int c = 0; c < p.channels; c++)
        p.rescales[c] = plain ? rescale_of(1, ROUND_NEAREST, false) : product_rescale(node, c);
    return p;
}

// Floats are summed where they belong, and codes in `exact_sums`.
static void *sums_for(const Product *p, size_t first_row, double *exact_sums) {
    return p->exact ? (void *)exact_sums : (float *)p->sink.data + first_row * p->channels;
}

static double *new_exact_sums(const Product *p, size_t rows) {
    return NEW_ARRAY(p->call->pool, double, p->exact ? rows * p->channels : 0);
}

WIDE_VECTORS static void finish_floats(const Product *p, float *restrict sums, int rows) {
    const float *bias = p->call->inputs[2];
    float min = (float)p->sink.min, max = (float)p->sink.max;
    for (int row = 0, channels = p->channels; row < rows; row++, sums += channels) {
        for (int c = 0; c < channels; c++) {
            float sum = sums[c] + bias[c];
            sum = min > sum ? min : sum;
            sums[c] = max < sum ? max : sum;
        }
    }
}

static inline void rescale_rows(const Product *p, double *restrict sums, int rows,
                                Rounding rounding, bool wide) {
    const double *bias = p->bias, limit = p->limit;
    const Rescale *rescales = p->rescales;
    for (int row = 0, channels = p->channels; row < rows; row++, sums += channels) {
        for (int c = 0; c < channels; c++) {
            double sum = sums[c] + bias[c];
            sum = MAX(sum, -limit);
            sum = MIN(sum, limit);
            Rescale rescale = {rescales[c].multiplier, rescales[c].shift};
            sums[c] = (double)rescale_apply((int64_t)sum, rescale, rounding, wide);
        }
    }
}

// Constant arguments let each case vectorise.
WIDE_VECTORS static void rescale_sums(const Product *p, double *sums, int rows) {
    if (p->wide)
        rescale_rows(p, sums, rows, ROUND_NEAREST, true);
    else if (p->call->node->attributes.rounding == ROUND_DOUBLE)
        rescale_rows(p, sums, rows, ROUND_DOUBLE, false);
    else
        rescale_rows(p, sums, rows, ROUND_NEAREST, false);
}

static void finish(const Product *p, void *sums, size_t first_row, int rows) {
    if (!p->exact) {
        finish_floats(p, sums, rows);
        return;
    }
    rescale_sums(p, sums, rows);
    store_run(&p->sink, first_row * p->channels, rows * p->channels, sums);
}

// Three taps at a time, which spares most of the loads and stores of the sums.
#define ADD_TAPS(Number)                                                                           \
    const Number *x0 = x[0], *x1 = x[1], *x2 = x[2], *w0 = w, *w1 = w0 + count, *w2 = w1 + count;  \
    for (int c = 0; c < count; c++)                                                                \
    sums[c] = (is_first ? 0 : sums[c]) + (x0[c] * w0[c] + x1[c] * w1[c] + x2[c] * w2[c])

static void add_floats(float *restrict sums, const void **x, const void *w, int count,
                       bool is_first) {
    ADD_TAPS(float);
}

static void add_narrow(double *restrict sums, const void **x, const void *w, int count,
                       bool is_first) {
    ADD_TAPS(float);
}

static void add_wide(double *restrict sums, const void **x, const void *w, int count,
                     bool is_first) {
    ADD_TAPS(double);
}

WIDE_VECTORS static void sum_window(const Product *p, const Window *window, const char *by_tap,
                                    const void *zeros, void *sums) {
    size_t row_bytes = p->channels * p->bytes;
    for (int first = 0; first < window->taps; first += 3, by_tap += 3 * row_bytes) {
        const void *x[3];
        for (int i = 0; i < 3; i++) {
            int source = first + i < window->taps ? window->sources[first + i] : -1;
            x[i] = source < 0 ? zeros : p->x + source * row_bytes;
        }
        if (!p->exact)
            add_floats(sums, x, by_tap, p->channels, !first);
        else if (p->bytes == sizeof(float))
            add_narrow(sums, x, by_tap, p->channels, !first);
        else
            add_wide(sums, x, by_tap, p->channels, !first);
    }
}

// One filter to a channel makes matrices too small for BLAS.
static void convolve_depthwise(const Product *p, Patches *patches) {
    Pool *pool = p->call->pool;
    size_t taps = patches->window.taps, row_bytes = p->channels * p->bytes;
    const char *weights = input_numbers(p->call, 1);
    char *by_tap = pool_alloc(pool, ROUND_UP(taps, 3), row_bytes);
    for (int c = 0; c < p->channels; c++)
        for (size_t tap = 0; tap < taps; tap++)
            copy_element(by_tap + tap * row_bytes + c * p->bytes,
                         weights + (c * taps + tap) * p->bytes, p->bytes);
    int tile = CEIL_DIV(DEPTHWISE_TILE_ELEMENTS, p->channels);
    size_t sums_bytes = p->channels * (p->exact ? sizeof(double) : sizeof(float));
    double *exact_sums = new_exact_sums(p, tile);
    const void *zeros = pool_alloc(pool, 1, row_bytes);
    for (int first = 0; first < patches->positions; first += tile) {
        int rows = MIN(tile, patches->positions - first);
        char *sums = sums_for(p, first, exact_sums);
        for (int row = 0; row < rows; row++) {
            window_move(&patches->window, first + row);
            sum_window(p, &patches->window, by_tap, zeros, sums + row * sums_bytes);
        }
        finish(p, sums, first, rows);
    }
}

void evaluate_weighted(const Call *call) {
    Product p = product_of(call);
    Patches patches = patches_of(call->pool, call->node);
    if (patches.groups > 1 && patches.depth == 1 && patches.filters == 1) {
        convolve_depthwise(&p, &patches);
        return;
    }
    int tile = MAX(TILE_ELEMENTS / MAX(patches.length, p.channels), FEWEST_TILE_ROWS);
    tile = MIN(tile, patches.positions);
    Multiplier multiplier = multiplier_of(call, tile, patches.length, patches.filters);
    size_t patch_bytes = patches.length * p.bytes;
    size_t group_bytes = patches.filters * (p.exact ? sizeof(double) : sizeof(float));
    char *gathered = pool_alloc(call->pool, patches.in_place ? 0 : tile, patch_bytes);
    double *exact_sums = new_exact_sums(&p, tile);
    for (int first = 0; first < patches.positions; first += tile) {
        int rows = MIN(tile, patches.positions - first);
        const char *matrix = patches.in_place ? p.x + first * patch_bytes : gathered;
        char *sums = sums_for(&p, first, exact_sums);
        for (int group = 0; group < patches.groups; group++) {
            for (int row = 0; !patches.in_place && row < rows; row++) {
                window_move(&patches.window, first + row);
                gather_patch(&patches, p.x, p.bytes, group, gathered + row * patch_bytes);
            }
            multiply(&multiplier, matrix, rows, group, sums + group * group_bytes);
        }
        finish(&p, sums, first, rows);
    }
}

void evaluate_matmul(const Call *call) {
    const Node *node = call->node;
    Product p = product_of(call);
    Shape a = node_input(node, 0)->shape, b = node_input(node, 1)->shape;
    Shape batches = node_result(node)->shape;
    int depth = shape_last(&a), rows = a.dims[a.rank - 2];
    a.rank -= 2, b.rank -= 2, batches.rank -= 2;
    Multiplier multiplier = multiplier_of(call, rows, depth, p.channels);
    double *exact_sums = new_exact_sums(&p, rows);
    for (Walk walk = walk_start(&batches, (const Shape *[]){&a, &b}, 2); walk_next(&walk);) {
        for (int i = 0; i < walk.count; i++) {
            size_t left = walk.offset[0] + i * walk.step[0],
                   right = walk.offset[1] + i * walk.step[1];
            size_t first_row = (size_t)(walk.first + i) * rows;
            void *sums = sums_for(&p, first_row, exact_sums);
            multiply(&multiplier, p.x + left * rows * depth * p.bytes, rows, right, sums);
            if (p.exact) finish(&p, sums, first_row, rows);
        }
    }
}
