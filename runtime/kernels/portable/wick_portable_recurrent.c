#include "wick_portable_recurrent.h"

typedef struct {
    const wick_portable_recurrent_params *p;
    const int16_t *curves;
    const int32_t *shares; /* the state's share of each gate */
    wick_cell cell;
} step;

/* A unit takes a dozen of these, and most need only the high word of the product. */
static int64_t rescaled(int64_t x, const wick_rescale *rescale) {
    if (rescale->wide || rescale->shift - 33U > 30) return wick_rescaled(x, rescale);
    int32_t high = (int32_t)((int64_t)(int32_t)x * rescale->multiplier >> 32);
    return ((high >> (rescale->shift - 33)) + 1) >> 1;
}

static int32_t saturate(int64_t x) {
    return (int32_t)wick_clamp(x, INT16_MIN, INT16_MAX);
}

static int32_t between_points(const step *s, int64_t x, int32_t bits, int32_t top) {
    uint32_t size = (uint32_t)wick_clamp(x < 0 ? wick_sum(~x, 1) : x, 0, INT32_MAX);
    if (size >> bits >= 255) return top;
    const uint16_t *at = (const uint16_t *)s->curves + (size >> bits);
    return (at[0] << bits) + (int32_t)(size & ((1U << bits) - 1)) * (at[1] - at[0]);
}

static int32_t sigmoid_of(const step *s, int32_t gate) {
    if (!s->p->lite) return wick_interpolate(s->curves, gate);
    int32_t upper = (between_points(s, (int64_t)3 * gate, 9, 0x7fff << 10) + 512) >> 10;
    return gate < 0 ? 32768 - upper : upper;
}

static int32_t tanh_of(const step *s, int64_t x) {
    if (!s->p->lite) return wick_interpolate(s->curves + WICK_CURVE_POINTS, x);
    int32_t upper = ((between_points(s, x, 8, 0xffff << 8) + 128) >> 8) - 32768;
    return x < 0 ? -upper : upper;
}

static int32_t gate_at(const step *s, uint32_t row, int64_t share) {
    return saturate(wick_sum(rescaled(((const int16_t *)s->cell.gates)[row], &s->p->input), share));
}

static int64_t sigmoid_gate(const step *s, uint32_t row) {
    return sigmoid_of(s, gate_at(s, row, s->shares[row]));
}

static int64_t tanh_gate(const step *s, uint32_t row, int64_t share) {
    return tanh_of(s, (int64_t)gate_at(s, row, share) * (s->p->lite ? 3 : 1));
}

static int64_t lstm_unit(const step *s, uint32_t i) {
    const wick_portable_recurrent_params *p = s->p;
    uint32_t size = p->shape.size;
    int64_t fresh = sigmoid_gate(s, i) * tanh_gate(s, 2 * size + i, s->shares[2 * size + i]);
    int64_t kept = sigmoid_gate(s, size + i) * ((const int16_t *)s->cell.old_c)[i];
    int64_t c = saturate(saturate(rescaled(kept, &p->keep)) + saturate(rescaled(fresh, &p->add)));
    c = wick_clamp(c, -(int64_t)p->cell_limit, p->cell_limit);
    ((int16_t *)s->cell.c)[i] = (int16_t)c;
    return rescaled(sigmoid_gate(s, 3 * size + i) * tanh_of(s, rescaled(c, &p->cell)), &p->hidden);
}

static int64_t gru_unit(const step *s, uint32_t i) {
    const wick_portable_recurrent_params *p = s->p;
    uint32_t size = p->shape.size;
    int64_t reset = wick_shift_round(sigmoid_gate(s, i) * s->shares[2 * size + i], 15);
    int64_t keep = sigmoid_gate(s, size + i), fresh = tanh_gate(s, 2 * size + i, reset);
    int64_t kept = rescaled(keep * wick_get(&p->h, s->cell.old_h, i), &p->keep);
    return wick_shift_round(wick_sum(kept, rescaled((32768 - keep) * fresh, &p->add)), 8);
}

int wick_recurrent_run(const wick_call *call, wick_dotter *dot) {
    const wick_portable_recurrent_params *p = call->params;
    uint32_t size = p->shape.size, rows = size * p->shape.gates;
    const wick_portable_channel *channels = call->constants;
    int32_t *shares = call->scratch;
    step s;
    s.p = p;
    s.curves = (const int16_t *)(channels + rows);
    s.shares = shares;
    const int8_t *weights = (const int8_t *)(s.curves + (size_t)2 * WICK_CURVE_POINTS);
    for (uint32_t index = 0; index < p->shape.steps * p->shape.batch; index++) {
        s.cell = wick_cell_at(&p->shape, call, index, sizeof(int16_t), wick_type_bytes(p->h.type));
        for (size_t row = 0; row < rows; row++) {
            int64_t sum = dot(&p->h, s.cell.old_h, weights + row * size, (int32_t)size);
            shares[row] =
                saturate(rescaled(wick_sum(sum, channels[row].bias), &channels[row].rescale));
        }
        for (uint32_t i = 0; i < size; i++)
            wick_put(&p->output, s.cell.h, i,
                     p->shape.gates == 4 ? lstm_unit(&s, i) : gru_unit(&s, i));
    }
    return 0;
}

int wick_portable_recurrent(const wick_call *call) {
    return wick_recurrent_run(call, wick_dot);
}

bool wick_portable_recurrent_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_recurrent_params *p = params;
    uint32_t rows = wick_size_product(p->shape.size, p->shape.gates);
    uint32_t row_bytes = wick_size_sum(p->shape.size, sizeof(wick_portable_channel));
    footprint->constant_bytes =
        wick_size_sum(wick_size_product(rows, row_bytes), 4 * WICK_CURVE_POINTS);
    return (p->h.type == WICK_INT8 || p->h.type == WICK_INT16) && p->output.type == p->h.type &&
           wick_recurrence_describe(&p->shape, sizeof(int16_t), wick_type_bytes(p->h.type),
                                    footprint);
}
