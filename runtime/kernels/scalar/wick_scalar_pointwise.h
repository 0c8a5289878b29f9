/* Pointwise operators on int8 and int16 codes, with any strides. */
#ifndef WICK_SCALAR_POINTWISE_H
#define WICK_SCALAR_POINTWISE_H

#include "wick_loops.h"
#include "wick_scalar_requantise.h"

/* Each kernel says which fields it uses. The DSP kernels share them. */
typedef struct {
    wick_loops loops;
    int32_t weights[2], offset;
    wick_exact_record result;
    int16_t min, max;
    int8_t zero_points[2];
    uint8_t shift, in_bytes, out_bytes;
    uint8_t unused[3];
} wick_pointwise;

bool wick_pointwise_describe(const wick_pointwise *params, int inputs, wick_footprint *footprint);

/* (a * weights[0] + b * weights[1] + offset) >> shift, with operands of one size. */
WICK_DECLARE_KERNEL(scalar_add);
WICK_DECLARE_KERNEL(scalar_add_int16); /* with int16 in, out or both */

/* On int8: result(first(a') + weights[1] * second(b')), where a' is a less its zero point, times
 * 2^shift. The constants are the exact records `first` and `second`. */
WICK_DECLARE_KERNEL(scalar_add_exact);

/* result(a * b) and result(a), less their zero points. A product's operands have one size. */
WICK_DECLARE_KERNEL(scalar_mul);
WICK_DECLARE_KERNEL(scalar_convert);

/* As scalar_convert, but a negative a gives negative(a * b). The constants are that exact record.
 */
WICK_DECLARE_KERNEL(scalar_prelu);

/* The second operand where the first, a byte, is not 0, and elsewhere the third. */
WICK_DECLARE_KERNEL(scalar_where);

/* From int16 to int16. The constants are the curve. */
WICK_DECLARE_KERNEL(scalar_curve);

/* From bytes to bytes. The constants are 256 results, by the unsigned byte. */
WICK_DECLARE_KERNEL(scalar_table);
void wick_scalar_look_up(uint8_t *out, const uint8_t *in, uint32_t count, const uint8_t *table);

#endif
