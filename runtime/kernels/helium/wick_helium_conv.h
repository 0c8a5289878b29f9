/* Convolution, and linear layers on several vectors.
 *
 * The weights stay in registers while a tile of pixels streams past them, so each weight is read
 * once a tile. A window is a grid of segments, each a run of adjacent bytes. */
#ifndef WICK_HELIUM_CONV_H
#define WICK_HELIUM_CONV_H

#include "wick_helium_axes.h"
#include "wick_helium_finish.h"
#include "wick_helium_move.h"

typedef enum {
    WICK_HELIUM_DIRECT,       /* no window meets the padding */
    WICK_HELIUM_FLAT,         /* likewise, and the rows continue one another */
    WICK_HELIUM_STAGE_EDGES,  /* a tile that meets the padding is copied to scratch with it */
    WICK_HELIUM_STAGE_ALWAYS, /* every tile is, to join or to align its pixels */
} wick_helium_source;

typedef struct {
    wick_window window;
    wick_helium_rescale rescale;
    uint8_t tile_rows, tile_width; /* along the outer and the inner axis */
    uint8_t element_bytes;         /* of the input */
    int8_t input_zero_point;
    uint8_t turned;
    uint8_t source;   /* a wick_helium_source */
    uint8_t joined;   /* the taps along the inner axis make one segment */
    uint8_t gathered; /* the segments of each window are first copied into one */
    uint8_t split[2]; /* staging copies each tap apart along the outer, or the inner, axis */
    uint8_t unused[2];
} wick_helium_conv_params;

/* The constants are, for each eight channels: their biases, their weights, and the finisher's.
 * The weights are in passes, which take the next one, two or three vectors of a segment, for all of
 * the group's channels. Their number is rounded up to 4 for passes of one vector, else to 2. */
static inline uint32_t wick_helium_pass_vectors(uint32_t left) {
    if (left == 4) return 2;
    return left < 3 ? left : 3;
}

typedef struct {
    uint32_t count, bytes;
} wick_helium_segments;
wick_helium_segments wick_helium_conv_segments(const wick_helium_conv_params *params);

/* One entry in a tile's list of passes. */
enum { WICK_HELIUM_PASS_BYTES = 8 };

WICK_DECLARE_KERNEL(helium_conv);
WICK_DECLARE_KERNEL(helium_conv_i16);

#if WICK_HAS_THUMB

/* By step class; then whether the sums begin as the biases, 0, or go on, 1; then by vectors. */
typedef wick_helium_routine wick_helium_pass_table[2][3];
extern const wick_helium_pass_table wick_helium_passes_i8[WICK_HELIUM_STEP_CLASSES];
extern const wick_helium_pass_table wick_helium_passes_i16;
extern const char wick_helium_end_passes[];

typedef struct {
    const int8_t *source; /* in the tile's first pixel */
    wick_helium_routine routine;
} wick_helium_pass;

/* Appends a segment's passes to a list, and returns its new end. */
static inline wick_helium_pass *wick_helium_list_segment(wick_helium_pass *end,
                                                         const int8_t *source, uint32_t vectors,
                                                         const wick_helium_routine *first,
                                                         const wick_helium_routine *later) {
    for (const wick_helium_routine *routines = first; vectors; routines = later, end++) {
        uint32_t taken = wick_helium_pass_vectors(vectors);
        end->source = source;
        end->routine = routines[taken - 1];
        source += 16 * taken;
        vectors -= taken;
    }
    return end;
}

typedef struct {
    wick_helium_sums sums; /* with two free slots before them, and one after that may be read */
    const void *weights;
    wick_helium_pass *passes;
    int32_t step, width_and_one;
    int32_t row_skip;   /* from the end of a row to the next */
    const void *own[3]; /* the assembly's, as is `limit` */
    int32_t rows;
    void *limit;
} wick_helium_tile;

void wick_helium_multiply_tile(wick_helium_tile *tile);

/* Prepares each tile of a call, and gives it to `multiply`, or if that is null to the above. */
int wick_helium_conv_tiles(const wick_call *call, const wick_helium_pass_table *tables,
                           void (*multiply)(const wick_call *call, wick_helium_tile *tile));

#endif
#endif
