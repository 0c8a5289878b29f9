/* Pointwise operators on int8 and int16. The output's innermost stride is its element's size, and
 * an input's is either that or 0. */
#ifndef WICK_HELIUM_POINTWISE_H
#define WICK_HELIUM_POINTWISE_H

#include "wick_helium_finish.h"
#include "wick_helium_move.h"

typedef struct {
    wick_loops loops;
    uint8_t in_bytes, out_bytes;
    uint8_t operation;
    uint8_t chunk; /* the elements, in eights, that scratch holds of a repeated input or of sums */
    wick_helium_rescale rescale; /* for wick_helium_arithmetic */
    int32_t numbers[8];
} wick_helium_pointwise_params;

/* With the numbers m, n, c, factor, min and max:
 * result = clamp((a * m + b * n + c) * factor >> 31).
 * The first is smaller, and takes only int8 with no innermost stride of 0. */
WICK_DECLARE_KERNEL(helium_add);
WICK_DECLARE_KERNEL(helium_any_add);

/* The numbers are the inputs' zero points, the two multipliers of WICK_HELIUM_DOUBLE or, if the
 * operation is 1, of WICK_HELIUM_NEAREST, and the output's zero point and limits. */
WICK_DECLARE_KERNEL(helium_multiply);

/* A clamp's numbers are its limits. */
enum { WICK_HELIUM_MINIMUM, WICK_HELIUM_MAXIMUM, WICK_HELIUM_CLAMP };
WICK_DECLARE_KERNEL(helium_extreme);

/* The constants are 256 results, by the code's bits, or for int16 a curve of 513 points. */
WICK_DECLARE_KERNEL(helium_table);

/* Makes sums, which a finisher takes; its constants are the kernel's. The numbers begin with the
 * zero points of the inputs. Those of a sum go on with the left shift, each input's multiplier and
 * shift, and the second input's sign; those of a prelu, with an ANY form's three words for each
 * sign. */
enum {
    WICK_HELIUM_WIDEN,
    WICK_HELIUM_PRODUCT,
    WICK_HELIUM_NEAREST_SUM,
    WICK_HELIUM_DOUBLE_SUM,
    WICK_HELIUM_NEAREST_PRELU,
    WICK_HELIUM_DOUBLE_PRELU,
    WICK_HELIUM_ARITHMETIC_COUNT
};
WICK_DECLARE_KERNEL(helium_arithmetic);

#if WICK_HAS_THUMB

/* Runs of `count` elements. The operands are the output, then the inputs. */
typedef struct {
    uintptr_t operand[3];
    int32_t spans;
    int32_t step[3];
    int32_t minus_one; /* so that one vector add steps all four of the above */
    int32_t count;
    const void *numbers, *constants;
} wick_helium_spans;

/* It uses the spans up. */
typedef void wick_helium_spans_routine(wick_helium_spans *spans);
wick_helium_spans_routine wick_helium_add_i8, wick_helium_add_i16, wick_helium_table_i8,
    wick_helium_table_widening, wick_helium_table_i16;
/* By operation, then for int8 and int16. */
extern wick_helium_spans_routine *const wick_helium_extremes[][2],
    *const wick_helium_fronts[][2], *const wick_helium_multipliers[][2];

#endif
#endif
