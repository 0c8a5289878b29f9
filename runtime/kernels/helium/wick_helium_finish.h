/* The second half of every weighted kernel. The first leaves 32-bit sums in scratch, for eight
 * channels of a tile of pixels; a finisher rescales them and stores the results. */
#ifndef WICK_HELIUM_FINISH_H
#define WICK_HELIUM_FINISH_H

#include "../wick_common.h"

enum { WICK_HELIUM_GROUP = 8, WICK_HELIUM_SLOT_BYTES = 32 /* one pixel's sums */ };

/* A form takes one, two or three vectors of eight words a group. */
typedef enum {
    WICK_HELIUM_SHORT,   /* one rounding multiply */
    WICK_HELIUM_DOUBLE,  /* two; the second stands for a shift */
    WICK_HELIUM_NEAREST, /* as DOUBLE, but the first rounds down */
    WICK_HELIUM_NEAREST_16,
    WICK_HELIUM_ANY_DOUBLE, /* a left shift, a multiply and a right shift */
    WICK_HELIUM_ANY_DOUBLE_16,
    WICK_HELIUM_ANY_NEAREST,
    WICK_HELIUM_ANY_NEAREST_16,
    WICK_HELIUM_FORMS
} wick_helium_form;

typedef struct {
    int16_t zero_point, min, max;
    uint8_t form;
    uint8_t clamps; /* min or max lies within the type */
} wick_helium_rescale;

static inline uint32_t wick_helium_result_bytes(const wick_helium_rescale *rescale) {
    return rescale->form >= WICK_HELIUM_NEAREST_16 && rescale->form & 1 ? 2 : 1;
}

static inline uint32_t wick_helium_group_constant_bytes(const wick_helium_rescale *rescale) {
    if (rescale->form >= WICK_HELIUM_ANY_DOUBLE) return 3 * WICK_HELIUM_SLOT_BYTES;
    return (rescale->form == WICK_HELIUM_SHORT ? 1 : 2) * WICK_HELIUM_SLOT_BYTES;
}

/* Loops come in several copies: one for any step, which spends a cycle on adding it, and one each
 * for the steps 8, 16, 32 and 64. */
enum { WICK_HELIUM_STEP_CLASSES = 5 };
static inline int32_t wick_helium_step_class(int32_t step) {
    static const uint8_t classes[16] = {0, 1, 2, 0, 3, 0, 0, 0, 4};
    return step & ~0x78 ? 0 : classes[step >> 3];
}

#if WICK_HAS_THUMB

/* Code that only assembly may call. */
typedef const void *wick_helium_routine;

/* By form: a finisher for each step class, then the routine that clamps and masks. */
extern const wick_helium_routine wick_helium_finishers[][WICK_HELIUM_STEP_CLASSES + 1];
extern const char wick_helium_finish_trimmed[];
/* For the channels of one pixel. The first serves every form and clamp. The next is for
 * WICK_HELIUM_DOUBLE with shared constants, and the rest for the first four forms without. */
extern const wick_helium_routine wick_helium_vector_finishers[6];

typedef struct {
    void *sums; /* [rows][width][8] */
    void *output;
    int32_t step, zero_point, rows, width;
    int32_t skip; /* from the end of a row of results to the next */
    int32_t channels_left, trim_below;
    wick_helium_routine finish;
    int32_t group_bytes;
    const wick_helium_routine *finishers;
    int32_t min, max;
    wick_helium_routine trimmed;
} wick_helium_sums;

/* Sets what a call's tiles share. `step` is in bytes, from one pixel's results to the next. */
static inline void wick_helium_sums_begin(wick_helium_sums *sums,
                                          const wick_helium_rescale *rescale, int32_t step) {
    sums->step = step;
    sums->zero_point = rescale->zero_point;
    sums->trim_below = rescale->clamps ? INT32_MAX : WICK_HELIUM_GROUP;
    sums->finishers = wick_helium_finishers[rescale->form];
    sums->finish = sums->finishers[wick_helium_step_class(step)];
    sums->group_bytes = WICK_HELIUM_GROUP * (int32_t)wick_helium_result_bytes(rescale);
    sums->min = rescale->min;
    sums->max = rescale->max;
    sums->trimmed = wick_helium_finish_trimmed;
}

/* Finishes `channels_left` adjacent sums, which share one group's constants. */
void wick_helium_finish_row(wick_helium_sums *sums, const void *constants);

static inline void wick_helium_row_begin(wick_helium_sums *sums, const wick_helium_rescale *rescale,
                                         void *scratch) {
    wick_helium_sums_begin(sums, rescale,
                           WICK_HELIUM_GROUP * (int32_t)wick_helium_result_bytes(rescale));
    sums->sums = scratch;
}

static inline void wick_helium_sums_tile(wick_helium_sums *sums, void *output, int32_t rows,
                                         int32_t width, int32_t row_step, int32_t channels) {
    sums->output = output;
    sums->skip = row_step - width * sums->step;
    sums->rows = sums->skip ? rows : 1;
    sums->width = sums->skip ? width : rows * width;
    sums->channels_left = channels;
}

#endif
#endif
