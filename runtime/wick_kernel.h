/* The contract between a kernel and its callers.
 *
 * A kernel computes a range of rows, so that a plan can run several layers a few rows at a time.
 * What a row is, and what memory it touches, the kernel states in a footprint. The compiler plans
 * with that footprint and the loader checks against it, so the three cannot disagree. */
#ifndef WICK_KERNEL_H
#define WICK_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WICK_MAX_INPUTS = 3, WICK_MAX_PARAMS_BYTES = 256 };
enum { WICK_FLOAT32, WICK_INT8, WICK_UINT8, WICK_INT16, WICK_INT32, WICK_INT64, WICK_BOOL };

/* `params` and `constants` hold no pointers or padding. They and `scratch` are aligned to 16 bytes.
 * An operand points at the first of its rows that the call touches; see wick_rows_touched().
 * No element of the output overlaps an input's, unless the footprint says `in_place`. */
typedef struct {
    const void *params;    /* shapes and the like: all that steers addresses and loops */
    const void *constants; /* packed weights: any bytes must be safe here */
    void *output;
    const void *input[WICK_MAX_INPUTS];
    void *scratch;
    uint32_t first_row, row_count;
} wick_call;

/* Returns 0, unless a device that it drives reports an error. */
typedef int wick_kernel(const wick_call *call);

/* The kernel's row r touches `window` rows of the operand, from floor((r * step - lead) / divisor),
 * less those that do not exist. With a step of 0, every call touches the same ones. */
typedef struct {
    uint32_t rows; /* 0 if the operand is unused */
    uint32_t row_stride;
    uint32_t row_bytes; /* from a row's first byte to its last; there may be gaps between */
    uint32_t step, lead, divisor, window;
    uint32_t overread; /* bytes past the end that the kernel may load and ignore */
    uint32_t align;    /* of row 0, a power of two up to 16; a plan keeps addresses modulo this */
} wick_access;

typedef struct {
    uint32_t rows;
    uint32_t constant_bytes, scratch_bytes;
    wick_access output, input[WICK_MAX_INPUTS];
    /* The output may lie exactly on an input whose access equals its own. */
    bool in_place;
    /* The calls come in order with the same, undisturbed scratch, and the last one writes the
     * output: a sum over rows need not see them all at once. */
    bool accumulates;
} wick_footprint;

/* Fills in a zeroed footprint. Returns false for params that the kernel could not run safely;
 * they may be any WICK_MAX_PARAMS_BYTES bytes. The kernel wick_x has wick_x_describe. */
typedef bool wick_describe(const void *params, wick_footprint *footprint);

typedef struct {
    uint32_t first, count;
} wick_rows;

/* The rows of an operand that a call touches. The count is 0 if they are all padding. */
wick_rows wick_rows_touched(const wick_access *access, uint32_t first_row, uint32_t row_count);

/* Size arithmetic for describe functions. Results stick at WICK_TOO_LARGE, which fits no memory. */
#define WICK_TOO_LARGE 0x40000000U
uint32_t wick_size_product(uint32_t a, uint32_t b);
uint32_t wick_size_sum(uint32_t a, uint32_t b);

/* Each of the kernel's rows touches the operand's row of the same number. */
wick_access wick_access_by_row(uint32_t rows, uint32_t row_stride, uint32_t row_bytes,
                               uint32_t align);
/* Each call touches the whole operand. */
wick_access wick_access_whole(uint32_t bytes, uint32_t align);

#endif
