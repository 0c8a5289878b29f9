/* Sums, means and whole-image averages. */
#ifndef WICK_HELIUM_REDUCE_H
#define WICK_HELIUM_REDUCE_H

#include "../portable/wick_blocks.h"
#include "wick_helium_finish.h"
#include "wick_helium_move.h"

typedef struct {
    wick_reduction shape;
    wick_helium_rescale rescale;
    int32_t bias; /* what each sum begins as */
    uint32_t element_bytes;
} wick_helium_reduce_params;

/* The constants are one group's for the finisher. */
WICK_DECLARE_KERNEL(helium_reduce);

#if WICK_HAS_THUMB

typedef struct {
    int32_t *sums;
    const void *input;
    int32_t rows, columns, row_step;
} wick_helium_matrix;

/* These add each column, or each row, to its sum. Columns go in eights, and of int8 have at most
 * 256 rows. */
typedef void wick_helium_matrix_routine(const wick_helium_matrix *matrix);
wick_helium_matrix_routine wick_helium_add_columns_i8, wick_helium_add_columns_i16,
    wick_helium_add_rows_i8, wick_helium_add_rows_i16;

#endif
#endif
