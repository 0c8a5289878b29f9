// Convolutions and linear layers as matrix products: each output position reads one patch.
#pragma once

#include "ir/graph.h"

// A convolution's or a pool's window, at one output position.
typedef struct {
    const Node *node;
    int size[2], taps;
    int *sources; // for each tap, the input position that it reads, or -1 in the padding
    int position;
    int slides; // over how many further positions no tap enters or leaves the padding
} Window;
Window window_of(Pool *pool, const Node *node, const int size[2]);
void window_move(Window *window, int position); // quickest from one position to the next

typedef struct {
    Window window;
    int groups;
    int depth, length, filters; // of one group: input channels, patch elements, output channels
    int positions;
    bool in_place; // the input is its own matrix of patches
} Patches;
Patches patches_of(Pool *pool, const Node *node);

// Copies one group's patch at the window's position, ordered as the weights are. Padding is zero.
void gather_patch(const Patches *patches, const void *x, size_t element_bytes, int group,
                  void *patch);
