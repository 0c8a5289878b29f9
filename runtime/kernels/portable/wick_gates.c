#include "wick_gates.h"

#ifdef __ARM_FEATURE_SAT
#include <arm_acle.h>
#endif

enum { CODE_UNIT = 1 << WICK_GATES_LEFT_SHIFT };

static WICK_INLINE int32_t saturate(int32_t x) {
#ifdef __ARM_FEATURE_SAT
    return __ssat(x, 16);
#else
    return wick_within(x, INT16_MIN, INT16_MAX);
#endif
}

static WICK_INLINE int32_t sum_of(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

/* For a shift of 1 to 32. */
static WICK_INLINE int32_t shift_round(int32_t x, uint32_t shift) {
    return sum_of(x >> ((shift - 1) & 31), 1) >> 1;
}

/* Every use saturates a result long before LIMIT. */
static WICK_APART int32_t rescaled_slowly(int32_t x, const wick_rescale *rescale) {
    enum { LIMIT = 1 << 29 };
    if (rescale->shift != 31 || !rescale->second_shift)
        return (int32_t)wick_clamp(wick_rescaled(x, rescale), -LIMIT, LIMIT);
    int32_t once = wick_high_product(x, rescale->multiplier);
    return shift_round(sum_of(once, once >> 31), rescale->second_shift);
}

static WICK_INLINE bool takes_high_word(const wick_rescale *rescale) {
    return rescale->shift > 32 && !rescale->second_shift;
}

static WICK_INLINE int32_t high_word_rescaled(int32_t x, const wick_rescale *rescale) {
    return shift_round(wick_multiply_high(x, rescale->multiplier), rescale->shift - 32U);
}

static WICK_INLINE int32_t rescaled(int32_t x, const wick_rescale *rescale) {
    return takes_high_word(rescale) ? high_word_rescaled(x, rescale) : rescaled_slowly(x, rescale);
}

/* TensorFlow Lite's sigmoid of |x|, with `bits` more bits than the points, or `top` beyond them. */
static WICK_INLINE int32_t between_points(const int16_t *points, int32_t x, int32_t bits,
                                          int32_t top) {
    uint32_t size = x < 0 ? 0U - (uint32_t)x : (uint32_t)x;
    if (size >> bits >= 255) return top;
    const uint16_t *at = (const uint16_t *)points + (size >> bits);
    return (at[0] << bits) + (int32_t)(size & ((1U << bits) - 1)) * (at[1] - at[0]);
}

static WICK_INLINE int16_t lite_sigmoid(const int16_t *points, int32_t x) {
    int32_t upper = (between_points(points, x, 9, 0x7fff << 10) + 512) >> 10;
    return (int16_t)(x < 0 ? 32768 - upper : upper);
}

static WICK_INLINE int16_t lite_tanh(const int16_t *points, int32_t x) {
    int32_t upper = ((between_points(points, x, 8, 0xffff << 8) + 128) >> 8) - 32768;
    return (int16_t)(x < 0 ? -upper : upper);
}

typedef struct {
    const wick_gates_params *p;
    const int16_t *curves;
    int16_t *shares; /* the state's share of each gate, and then the gate's own value */
    wick_cell cell;
} step;

typedef enum { SIGMOID, TANH } curve;

/* Adds the input's share to `count` kinds of gate from `first` on, and takes them through the
 * curve. */
static WICK_APART void open_gates(const step *s, uint32_t first, uint32_t count, curve kind) {
    const wick_gates_params *p = s->p;
    const wick_rescale input = p->input;
    bool lite = p->lite, by_high_word = takes_high_word(&input);
    const int16_t *x = (const int16_t *)s->cell.gates + first * p->shape.size;
    const int16_t *points = s->curves + (lite ? 0 : kind * WICK_CURVE_POINTS);
    WICK_ROLLED
    for (int16_t *gate = s->shares + first * p->shape.size, *end = gate + count * p->shape.size;
         gate < end; gate++) {
        int32_t sum = *x++ * CODE_UNIT;
        sum = by_high_word ? high_word_rescaled(sum, &input) : rescaled_slowly(sum, &p->input);
        sum = saturate(sum_of(sum, *gate));
        *gate = !lite          ? (int16_t)wick_curve_at(points, sum)
                : kind == TANH ? lite_tanh(points, 3 * sum)
                               : lite_sigmoid(points, 3 * sum);
    }
}

static WICK_INLINE void put_state(const step *s, uint32_t unit, int32_t result) {
    const wick_sink *sink = &s->p->output;
    int32_t code = wick_within(sum_of(result, sink->zero_point), sink->min, sink->max);
    if (sink->type == WICK_INT8)
        ((int8_t *)s->cell.h)[unit] = (int8_t)code;
    else
        ((int16_t *)s->cell.h)[unit] = (int16_t)code;
}

static WICK_APART void step_lstm(const step *s) {
    const wick_gates_params *p = s->p;
    uint32_t size = p->shape.size;
    open_gates(s, 0, 2, SIGMOID);
    open_gates(s, 2, 1, TANH);
    open_gates(s, 3, 1, SIGMOID);
    const int16_t *gate = s->shares, *old_c = s->cell.old_c;
    int32_t limit = (uint16_t)p->cell_limit;
    WICK_ROLLED
    for (uint32_t i = 0; i < size; i++, gate++) {
        int32_t kept = saturate(rescaled(gate[size] * old_c[i], &p->keep));
        int32_t fresh = saturate(rescaled(gate[0] * gate[(size_t)2 * size], &p->add));
        int32_t c = wick_within(saturate(kept + fresh), -limit, limit);
        ((int16_t *)s->cell.c)[i] = (int16_t)c;
        c = rescaled(c * CODE_UNIT, &p->cell);
        int16_t shown = p->lite
                            ? lite_tanh(s->curves, c)
                            : (int16_t)wick_curve_at(s->curves + WICK_CURVE_POINTS, saturate(c));
        put_state(s, i, rescaled(gate[(size_t)3 * size] * shown, &p->hidden));
    }
}

static WICK_APART void step_gru(const step *s) {
    const wick_gates_params *p = s->p;
    uint32_t size = p->shape.size;
    const int16_t *reset = s->shares, *keep = reset + size;
    int16_t *fresh = s->shares + (size_t)2 * size;
    open_gates(s, 0, 2, SIGMOID);
    WICK_ROLLED
    for (uint32_t i = 0; i < size; i++) fresh[i] = (int16_t)shift_round(reset[i] * fresh[i], 15);
    open_gates(s, 2, 1, TANH);
    WICK_ROLLED
    for (uint32_t i = 0; i < size; i++) {
        int32_t old = p->h.type == WICK_INT8 ? ((const int8_t *)s->cell.old_h)[i]
                                             : ((const int16_t *)s->cell.old_h)[i];
        uint32_t kept = (uint32_t)keep[i] * ((uint32_t)old - (uint32_t)p->h.zero_point);
        int32_t sum = sum_of(rescaled((int32_t)kept, &p->keep),
                             rescaled((32768 - keep[i]) * fresh[i], &p->add));
        put_state(s, i, shift_round(sum, 8));
    }
}

static uint32_t shares_bytes(const wick_recurrence *shape) {
    return wick_round_up(shape->size * shape->gates * sizeof(int16_t), 16);
}

int wick_gates_run(const wick_call *call, wick_kernel *linear) {
    const wick_gates_params *p = call->params;
    wick_call shares;
    shares.params = p + 1;
    shares.constants = (const char *)call->constants + WICK_CURVES_BYTES;
    shares.output = call->scratch;
    shares.scratch = (char *)call->scratch + shares_bytes(&p->shape);
    shares.first_row = 0, shares.row_count = 1;
    step s;
    s.p = p, s.curves = call->constants, s.shares = call->scratch;
    for (uint32_t index = 0; index < p->shape.steps * p->shape.batch; index++) {
        s.cell = wick_cell_at(&p->shape, call, index, sizeof(int16_t), wick_type_bytes(p->h.type));
        shares.input[0] = s.cell.old_h;
        linear(&shares);
        (p->shape.gates == 4 ? step_lstm : step_gru)(&s);
    }
    return 0;
}

static bool is_vector(const wick_access *access, uint32_t count, uint32_t element_bytes) {
    return access->rows == 1 && access->align == element_bytes &&
           access->row_bytes == wick_size_product(count, element_bytes);
}

bool wick_gates_describe(const void *params, wick_footprint *footprint, wick_describe *linear) {
    const wick_gates_params *p = params;
    uint32_t h_bytes = wick_type_bytes(p->h.type), size = p->shape.size;
    if ((p->h.type != WICK_INT8 && p->h.type != WICK_INT16) || p->output.type != p->h.type ||
        !linear(p + 1, footprint) || !is_vector(footprint->input, size, h_bytes) ||
        !is_vector(&footprint->output, wick_size_product(size, p->shape.gates), sizeof(int16_t)))
        return false;
    uint32_t overread = footprint->input[0].overread, scratch_bytes = footprint->scratch_bytes;
    if (!wick_recurrence_describe(&p->shape, sizeof(int16_t), h_bytes, footprint)) return false;
    footprint->constant_bytes = wick_size_sum(footprint->constant_bytes, WICK_CURVES_BYTES);
    footprint->scratch_bytes = wick_size_sum(shares_bytes(&p->shape), scratch_bytes);
    footprint->input[1].overread = footprint->output.overread = overread;
    return true;
}
