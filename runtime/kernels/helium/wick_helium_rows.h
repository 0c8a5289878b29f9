/* Softmax and the norms. Vector code makes the passes over a row, and C the steps between them. */
#ifndef WICK_HELIUM_ROWS_H
#define WICK_HELIUM_ROWS_H

#include "../portable/wick_blocks.h"
#include "../portable/wick_numbers.h"
#include "../wick_common.h"

typedef struct {
    wick_vectors shape;
    uint8_t in_bytes, out_bytes;
    int16_t zero_point, min, max; /* of the output */
} wick_helium_vectors;

/* The constants are 256 exps of 31 bits if `lite`. Otherwise they are the reciprocal's curve, then
 * the exp's curve for int16, or 256 exps for int8, all of 16 bits. */
typedef struct {
    wick_helium_vectors vectors;
    int32_t input[3]; /* an int16 distance's left shift, multiplier and shift, as in an ANY form */
    wick_rescale result;
    int16_t shift;
    uint8_t lite;
    uint8_t twice; /* the input's rescale rounds twice */
} wick_helium_softmax_params;
/* The first is smaller, and takes and gives only int8. */
WICK_DECLARE_KERNEL(helium_softmax);
WICK_DECLARE_KERNEL(helium_any_softmax);

/* The constants are four gains and four offsets in turn, then the inverse square root's curve. */
typedef struct {
    wick_helium_vectors vectors;
    wick_rescale mean, square;
    int32_t input_zero_point, left_shift, square_shift, epsilon, shift;
} wick_helium_norm_params;
WICK_DECLARE_KERNEL(helium_norm);

#if WICK_HAS_THUMB

typedef struct {
    const void *input;
    void *output;
    int32_t count;
    const void *constants;
    int32_t numbers[4];
    int32_t zero_point, min, max;
} wick_helium_row;

/* These write the exps as words, and return their sum. The numbers are the input's rescale. */
typedef uint32_t wick_helium_exps_routine(const wick_helium_row *row);
wick_helium_exps_routine wick_helium_exps_lite, wick_helium_exps_i8, wick_helium_exps_nearest,
    wick_helium_exps_double;

typedef void wick_helium_row_routine(const wick_helium_row *row);
/* From exps to results. The numbers are a factor and a shift. */
wick_helium_row_routine wick_helium_share_i8, wick_helium_share_i16, wick_helium_share_lite_i8,
    wick_helium_share_lite_i16;
/* By the two types. The numbers are x's factor and offset, the row's gain, and the last shift. */
extern wick_helium_row_routine *const wick_helium_normalisers[2][2];

typedef struct {
    int64_t squares;
    int32_t sum;
    uint8_t unused[4];
} wick_helium_moments;
typedef void wick_helium_moments_routine(const void *input, int32_t count, int32_t zero_point,
                                         wick_helium_moments *moments);
wick_helium_moments_routine wick_helium_moments_i8, wick_helium_moments_i16;

#endif
#endif
