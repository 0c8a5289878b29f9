/* Walks a window over an image, one output pixel at a time. */
#ifndef WICK_PATCHES_H
#define WICK_PATCHES_H

#include "wick_window.h"

/* The taps of one window that lie within the input. There may be none. */
typedef struct {
    void *output;
    const char *input; /* the first of them */
    int32_t first_tap; /* its number in the window, row by row */
    int32_t height, width;
    int32_t step_y, step_x; /* in bytes */
} wick_patch;

/* The call's params start with the window. */
void wick_patches_run(const wick_call *call,
                      void (*run)(const wick_call *call, const wick_patch *patch));

static inline const void *wick_patch_tap(const wick_patch *patch, int32_t y, int32_t x) {
    return patch->input + (ptrdiff_t)y * patch->step_y + (ptrdiff_t)x * patch->step_x;
}

/* A filter reads `depth` channels: all of the input's, or one in a depthwise layer. */
static inline bool wick_depth_suits(const wick_window *w, int32_t depth) {
    return depth == w->in.channels || (depth == 1 && w->out.channels % w->in.channels == 0);
}

/* How many filters in a row read the same channels. */
static inline int32_t wick_filters_each(const wick_window *w, int32_t depth) {
    return depth == 1 ? w->out.channels / w->in.channels : w->out.channels;
}

#endif
