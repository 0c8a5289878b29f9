#include "eval/patches.h"

#include <string.h>

Window window_of(Pool *pool, const Node *node, const int size[2]) {
    int *sources = NEW_ARRAY(pool, int, (size_t)size[0] * size[1]);
    return (Window){node, {size[0], size[1]}, size[0] * size[1], sources};
}

// The input index along one axis, or a negative number if there is none.
static inline int source_along(const Attributes *a, bool transposed, int axis, int index, int tap) {
    if (!transposed) return index * a->stride[axis] + tap * a->dilation[axis] - a->padding[axis];
    int at = index + a->padding[axis] - tap * a->dilation[axis];
    return at % a->stride[axis] ? -1 : at / a->stride[axis];
}

static void find_sources(Window *window) {
    const Node *node = window->node;
    const Attributes *a = &node->attributes;
    const int *in = node_input(node, 0)->shape.dims, *out = node_result(node)->shape.dims;
    bool transposed = node->op == OP_CONV_TRANSPOSE;
    int line = window->position / out[2], out_x = window->position % out[2];
    int image = line / out[1], out_y = line % out[1];
    int *restrict sources = window->sources;
    for (int row = 0; row < window->size[0]; row++) {
        int y = source_along(a, transposed, 0, out_y, row);
        for (int column = 0; column < window->size[1]; column++) {
            int x = source_along(a, transposed, 1, out_x, column);
            bool inside = y >= 0 && y < in[1] && x >= 0 && x < in[2];
            *sources++ = inside ? (image * in[1] + y) * in[2] + x : -1;
        }
    }
    window->slides = 0;
    if (transposed || source_along(a, false, 1, out_x, 0) < 0) return;
    int room = in[2] - 1 - source_along(a, false, 1, out_x, window->size[1] - 1);
    window->slides = MIN(room / a->stride[1], out[2] - 1 - out_x);
}

void window_move(Window *window, int position) {
    bool slides = window->slides > 0 && position == window->position + 1;
    window->position = position;
    if (slides) {
        int stride = window->node->attributes.stride[1], *sources = window->sources;
        for (int tap = 0, taps = window->taps; tap < taps; tap++)
            sources[tap] += sources[tap] < 0 ? 0 : stride;
        window->slides--;
    } else if (window->node->op == OP_LINEAR) {
        window->sources[0] = position;
    } else {
        find_sources(window);
    }
}

static bool reads_only_its_position(const Node *node, int taps) {
    const Attributes *a = &node->attributes;
    return taps == 1 && a->groups == 1 && a->stride[0] == 1 && a->stride[1] == 1 &&
           !a->padding[TOP] && !a->padding[LEFT] &&
           node_input(node, 0)->shape.dims[1] == node_result(node)->shape.dims[1] &&
           node_input(node, 0)->shape.dims[2] == node_result(node)->shape.dims[2];
}

Patches patches_of(Pool *pool, const Node *node) {
    const Shape *w = &node_input(node, 1)->shape;
    bool linear = node->op == OP_LINEAR;
    Patches patches = {window_of(pool, node, linear ? (int[]){1, 1} : w->dims + 1),
                       linear ? 1 : node->attributes.groups, shape_last(w)};
    patches.in_place = linear || reads_only_its_position(node, patches.window.taps);
    patches.length = patches.window.taps * patches.depth;
    patches.filters = w->dims[0] / patches.groups;
    patches.positions = value_elements(node_result(node)) / w->dims[0];
    return patches;
}

static inline void gather_taps(const int *sources, int taps, const char *x, size_t stride,
                               size_t bytes, char *to) {
    for (int tap = 0; tap < taps; tap++, to += bytes) {
        if (sources[tap] < 0)
            memset(to, 0, bytes);
        else
            memcpy(to, x + sources[tap] * stride, bytes);
    }
}

void gather_patch(const Patches *patches, const void *x, size_t element_bytes, int group,
                  void *patch) {
    size_t bytes = patches->depth * element_bytes, stride = patches->groups * bytes;
    const char *first = (const char *)x + group * bytes;
    const Window *window = &patches->window;
    if (bytes == sizeof(float)) { // a constant size needs no call
        gather_taps(window->sources, window->taps, first, stride, sizeof(float), patch);
        return;
    }
    for (int tap = 0, width = window->size[1]; tap < window->taps; tap += width) {
        const int *row = window->sources + tap;
        char *to = (char *)patch + tap * bytes;
        if (stride == bytes && row[0] >= 0 && row[width - 1] - row[0] == width - 1)
            memcpy(to, first + row[0] * stride, width * bytes);
        else
            gather_taps(row, width, first, stride, bytes, to);
    }
}
