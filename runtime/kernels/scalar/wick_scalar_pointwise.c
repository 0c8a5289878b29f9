#include "wick_scalar_pointwise.h"

typedef enum { ADD, ADD_EXACT, MUL, CONVERT, PRELU } operation;

static WICK_INLINE int32_t centred(const wick_pointwise *p, int operand, int32_t code,
                                   int32_t bytes) {
    return bytes == 1 ? code - p->zero_points[operand] : code;
}

static WICK_INLINE int32_t add_exactly(const wick_pointwise *p, const wick_exact_record *records,
                                       int32_t a, int32_t b) {
    uint32_t first = (uint32_t)wick_exact_apply(records, (int32_t)((uint32_t)a << (p->shift & 31)));
    uint32_t second =
        (uint32_t)wick_exact_apply(records + 1, (int32_t)((uint32_t)b << (p->shift & 31)));
    return wick_exact_apply(&p->result, (int32_t)(first + second * (uint32_t)p->weights[1]));
}

static WICK_INLINE int32_t combine(const wick_pointwise *p, const void *constants, operation op,
                                   int32_t a, int32_t b, int32_t bytes) {
    if (op == ADD)
        return (int32_t)((uint32_t)a * (uint32_t)p->weights[0] +
                         (uint32_t)b * (uint32_t)p->weights[1] + (uint32_t)p->offset) >>
               (p->shift & 31);
    a = centred(p, 0, a, bytes), b = centred(p, 1, b, bytes);
    if (op == ADD_EXACT) return add_exactly(p, constants, a, b);
    if (op == PRELU && a < 0) return wick_exact_apply(constants, a * b);
    return wick_exact_apply(&p->result, op == MUL ? a * b : a);
}

/* `restrict` lets the compiler keep the params in registers across the stores of bytes. */
static WICK_INLINE void run_span(const wick_pointwise *restrict p, const void *restrict constants,
                                 const wick_span *span, operation op, int32_t in_bytes,
                                 int32_t out_bytes) {
    const char *a = span->input[0], *b = op == CONVERT ? a : span->input[1];
    uint32_t a_step = p->loops.input_stride[0][WICK_INNER],
             out_step = p->loops.output_stride[WICK_INNER];
    uint32_t b_step = op == CONVERT ? a_step : p->loops.input_stride[1][WICK_INNER];
    char *out = span->output;
    for (uint32_t left = span->count; left; left--, a += a_step, b += b_step, out += out_step) {
        int32_t code =
            combine(p, constants, op, wick_load(a, in_bytes), wick_load(b, in_bytes), in_bytes);
        wick_store(out, out_bytes, wick_within(code, p->min, p->max));
    }
}

static WICK_INLINE void run_sized(const wick_call *call, const wick_span *span, operation op) {
    const wick_pointwise *p = call->params;
    if (p->in_bytes == 1 && p->out_bytes == 1)
        run_span(p, call->constants, span, op, 1, 1);
    else if (p->in_bytes == 1)
        run_span(p, call->constants, span, op, 1, 2);
    else if (p->out_bytes == 1)
        run_span(p, call->constants, span, op, 2, 1);
    else
        run_span(p, call->constants, span, op, 2, 2);
}

static void add(const wick_call *call, const wick_span *span) {
    run_span(call->params, NULL, span, ADD, 1, 1);
}

static void add_sized(const wick_call *call, const wick_span *span) {
    run_sized(call, span, ADD);
}

static void add_exact(const wick_call *call, const wick_span *span) {
    run_span(call->params, call->constants, span, ADD_EXACT, 1, 1);
}

static void mul(const wick_call *call, const wick_span *span) {
    run_sized(call, span, MUL);
}

static void convert(const wick_call *call, const wick_span *span) {
    run_sized(call, span, CONVERT);
}

static void prelu(const wick_call *call, const wick_span *span) {
    run_sized(call, span, PRELU);
}

static WICK_INLINE void choose(const wick_loops *loops, const wick_span *span, int32_t bytes) {
    const char *condition = span->input[0], *a = span->input[1], *b = span->input[2];
    uint32_t condition_step = loops->input_stride[0][WICK_INNER],
             a_step = loops->input_stride[1][WICK_INNER],
             b_step = loops->input_stride[2][WICK_INNER],
             out_step = loops->output_stride[WICK_INNER];
    char *out = span->output;
    WICK_ROLLED
    for (uint32_t left = span->count; left; left--, condition += condition_step, out += out_step) {
        wick_store(out, bytes, wick_load(*condition ? a : b, bytes));
        a += a_step, b += b_step;
    }
}

static void where(const wick_call *call, const wick_span *span) {
    const wick_pointwise *p = call->params;
    if (p->out_bytes == 1)
        choose(&p->loops, span, 1);
    else
        choose(&p->loops, span, 2);
}

#if !WICK_HAS_THUMB
void wick_scalar_look_up(uint8_t *out, const uint8_t *in, uint32_t count, const uint8_t *table) {
    for (uint32_t i = 0; i < count; i++) out[i] = table[in[i]];
}
#endif

static void look_up(const wick_call *call, const wick_span *span) {
    const wick_loops *loops = call->params;
    const uint8_t *table = call->constants, *in = span->input[0];
    uint32_t in_step = loops->input_stride[0][WICK_INNER],
             out_step = loops->output_stride[WICK_INNER];
    uint8_t *out = span->output;
    if (in_step == 1 && out_step == 1)
        wick_scalar_look_up(out, in, span->count, table);
    else
        for (uint32_t left = span->count; left; left--, in += in_step, out += out_step)
            *out = table[*in];
}

/* A result lies between two of the curve's points, so it needs no clamp. */
static void interpolate(const wick_call *call, const wick_span *span) {
    const wick_loops *loops = call->params;
    const int16_t *curve = call->constants;
    const char *in = span->input[0];
    uint32_t in_step = loops->input_stride[0][WICK_INNER],
             out_step = loops->output_stride[WICK_INNER];
    char *out = span->output;
    WICK_ROLLED
    for (uint32_t left = span->count; left; left--, in += in_step, out += out_step)
        wick_store(out, 2, wick_curve_at(curve, wick_load(in, 2)));
}

static int run(const wick_call *call, void (*span)(const wick_call *, const wick_span *)) {
    wick_loops_run(call->params, call, span);
    return 0;
}

WICK_DEFINE_RUN(scalar_add, run, add)
WICK_DEFINE_RUN(scalar_add_int16, run, add_sized)
WICK_DEFINE_RUN(scalar_add_exact, run, add_exact)
WICK_DEFINE_RUN(scalar_mul, run, mul)
WICK_DEFINE_RUN(scalar_convert, run, convert)
WICK_DEFINE_RUN(scalar_prelu, run, prelu)
WICK_DEFINE_RUN(scalar_where, run, where)
WICK_DEFINE_RUN(scalar_curve, run, interpolate)
WICK_DEFINE_RUN(scalar_table, run, look_up)

bool wick_pointwise_describe(const wick_pointwise *p, int inputs, wick_footprint *footprint) {
    const uint8_t input_bytes[WICK_MAX_INPUTS] = {p->in_bytes, inputs > 1 ? p->in_bytes : 0};
    footprint->in_place = p->in_bytes == p->out_bytes;
    return p->in_bytes - 1U < 2 && p->out_bytes - 1U < 2 &&
           wick_loops_describe(&p->loops, p->out_bytes, input_bytes, footprint);
}

static bool describe(const wick_pointwise *p, wick_footprint *footprint, int inputs, int most_bytes,
                     uint32_t constant_bytes) {
    footprint->constant_bytes = constant_bytes;
    return wick_pointwise_describe(p, inputs, footprint) && p->in_bytes <= most_bytes &&
           p->out_bytes <= most_bytes;
}

WICK_DEFINE_DESCRIBE(scalar_add, describe, 2, 1, 0)
WICK_DEFINE_DESCRIBE(scalar_add_int16, describe, 2, 2, 0)
WICK_DEFINE_DESCRIBE(scalar_add_exact, describe, 2, 1, 2 * sizeof(wick_exact_record))
WICK_DEFINE_DESCRIBE(scalar_mul, describe, 2, 2, 0)
WICK_DEFINE_DESCRIBE(scalar_convert, describe, 1, 2, 0)
WICK_DEFINE_DESCRIBE(scalar_prelu, describe, 2, 2, sizeof(wick_exact_record))
WICK_DEFINE_DESCRIBE(scalar_table, describe, 1, 1, 256)

bool wick_scalar_where_describe(const void *params, wick_footprint *footprint) {
    const wick_pointwise *p = params;
    const uint8_t input_bytes[WICK_MAX_INPUTS] = {1, p->out_bytes, p->out_bytes};
    footprint->in_place = true;
    return p->out_bytes - 1U < 2 &&
           wick_loops_describe(&p->loops, p->out_bytes, input_bytes, footprint);
}

bool wick_scalar_curve_describe(const void *params, wick_footprint *footprint) {
    const wick_pointwise *p = params;
    return describe(p, footprint, 1, 2, WICK_CURVE_POINTS * sizeof(int16_t)) && p->in_bytes == 2 &&
           p->out_bytes == 2;
}
