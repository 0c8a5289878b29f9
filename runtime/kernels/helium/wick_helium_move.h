/* Copies and fills, for the plan and for kernels that stage their input. */
#ifndef WICK_HELIUM_MOVE_H
#define WICK_HELIUM_MOVE_H

#include "../wick_common.h"
#include "wick_loops.h"

/* Runs of `bytes` bytes in two nested loops. No count may be 0. It may load 15 bytes past a run.
 */
typedef struct {
    void *to;
    const void *from;
    int32_t bytes;
    int32_t count, to_step, from_step;
    int32_t outer_count, outer_to_step, outer_from_step;
} wick_helium_box;

void wick_helium_copy_box(const wick_helium_box *box);
/* The same for runs of one element, of 1, 2 or 4 bytes, which are gathered and scattered. */
void wick_helium_copy_elements(const wick_helium_box *box);

/* Copies rows end to end, with so many bytes of padding before, between and after them. */
typedef struct {
    void *to;
    const void *from;
    int32_t before;
    uint32_t padding;
    int32_t rows, bytes, from_step, between, after;
} wick_helium_padded_rows;
void wick_helium_pad_rows(const wick_helium_padded_rows *rows);

/* Fills `count` runs with a repeating word. */
void wick_helium_fill(void *to, uint32_t word, int32_t bytes, int32_t count, int32_t step);

typedef struct {
    wick_loops loops;
    uint32_t element_bytes;
} wick_helium_copy_params;
WICK_DECLARE_KERNEL(helium_copy);

/* Its rows are bytes. The output may overlap the input at a lower address. */
WICK_DECLARE_KERNEL(helium_move);

#endif
