// The picture of the arena over time. Coordinates are whole numbers, so no locale changes them.
#include <math.h>

#include "emit/report_parts.h"
#include "plan/group.h"

enum {
    AXIS = 260,
    MARGIN = 40,
    WIDTH = 3700,
    HEIGHT = 1100,
    STRIP = 50,
    LEAST_SIDE = 4,
    TICKS = 4
};

typedef struct {
    Writer *out;
    const Plan *plan;
    const PlannedMethod *method;
    const LoweredMethod *lowered;
    double *starts; // the cycle at which each step starts, and then the end
    int *writers;   // by buffer id: the first layer that writes it, plus 1
} Picture;

static void follow_steps(Picture *picture) {
    const Steps *steps = &picture->method->steps;
    picture->starts = NEW_ARRAY(picture->out->pool, double, steps->count + 1);
    picture->writers = NEW_ARRAY(picture->out->pool, int, picture->lowered->buffers.count);
    for (int i = 0; i < steps->count; i++) {
        const PlannedLayer *layer = &picture->plan->layers.items[steps->items[i].layer];
        double cycles = call_cycles(layer->variant, steps->items[i].row_count);
        picture->starts[i + 1] = picture->starts[i] + fmax(cycles, 1);
        const Buffer *output = layer->layer ? layer->layer->output.buffer : NULL;
        if (output && !picture->writers[output->id])
            picture->writers[output->id] = steps->items[i].layer + 1;
    }
}

static int x_of(const Picture *picture, int step) {
    int count = picture->method->steps.count;
    return AXIS + (int)(WIDTH * picture->starts[CLAMP(step, 0, count)] / picture->starts[count]);
}

static int y_of(const Picture *picture, size_t offset) {
    return MARGIN + HEIGHT - (int)(HEIGHT * offset / MAX(picture->plan->arena_bytes, 1));
}

static const char *layer_title(const Picture *picture, int index) {
    const Node *node = planned_node(&picture->plan->layers.items[index]);
    Pool *pool = picture->out->pool;
    return pool_format(pool, "%d: %s", index, node ? html_text(pool, node_label(node)) : "copy");
}

static void draw_placement(const Picture *picture, const Placement *placement) {
    Pool *pool = picture->out->pool;
    const Buffer *buffer = placement->buffer;
    int writer = buffer ? picture->writers[buffer->id] - 1 : -1;
    const char *style = buffer ? "input" : "scratch", *title = style;
    if (writer >= 0) {
        style = pool_format(pool, "c%d", writer % LAYER_COLOURS);
        title = pool_format(pool, "%s of %s", placement->bytes < buffer->bytes ? "rows" : "result",
                            layer_title(picture, writer));
    }
    size_t offset = address_offset(placement->address);
    int left = x_of(picture, placement->first_step), bottom = y_of(picture, offset);
    int width = MAX(x_of(picture, placement->last_step + 1) - left, LEAST_SIDE);
    int height = MAX(bottom - y_of(picture, offset + placement->bytes), LEAST_SIDE);
    write_text(picture->out,
               "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">"
               "<title>%s, %s bytes at %s</title></rect>\n",
               style, left, bottom - height, width, height, title,
               with_commas(pool, (int64_t)placement->bytes), with_commas(pool, (int64_t)offset));
}

// Calls too short to see are drawn as part of the next one.
static void draw_running_layers(const Picture *picture) {
    const Steps *steps = &picture->method->steps;
    for (int i = 0, left = AXIS; i < steps->count; i++) {
        int layer = steps->items[i].layer, right = x_of(picture, i + 1);
        bool goes_on = i + 1 < steps->count && steps->items[i + 1].layer == layer;
        if (goes_on || right - left < LEAST_SIDE) continue;
        write_text(picture->out,
                   "<rect class=\"call c%d\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">"
                   "<title>%s</title></rect>\n",
                   layer % LAYER_COLOURS, left, MARGIN + HEIGHT + STRIP / 2, right - left, STRIP,
                   layer_title(picture, layer));
        if (right - left > 2 * STRIP)
            write_text(picture->out, "<text class=\"number\" x=\"%d\" y=\"%d\">%d</text>\n",
                       (left + right) / 2, MARGIN + HEIGHT + STRIP * 4 / 3, layer);
        left = right;
    }
}

static void draw_axes(const Picture *picture) {
    Writer *out = picture->out;
    for (int tick = 0; tick <= TICKS; tick++) {
        size_t offset = picture->plan->arena_bytes * tick / TICKS;
        write_text(out, "<path d=\"M%d %dh%d\"/><text x=\"%d\" y=\"%d\">%s</text>\n", AXIS,
                   y_of(picture, offset), WIDTH, AXIS - 20, y_of(picture, offset) + 14,
                   with_commas(out->pool, (int64_t)offset));
        if (tick)
            write_text(out, "<text x=\"%d\" y=\"%d\">%s%s</text>\n", AXIS + WIDTH * tick / TICKS,
                       MARGIN + HEIGHT + 3 * STRIP,
                       with_commas(out->pool, (int64_t)(picture->method->cycles * tick / TICKS)),
                       tick == TICKS ? " estimated cycles" : "");
    }
    write_text(out, "<text x=\"%d\" y=\"%d\">layer</text>\n", AXIS - 20,
               MARGIN + HEIGHT + STRIP * 4 / 3);
}

void draw_arena(Writer *out, const Plan *plan, int method) {
    Picture picture = {out, plan, &plan->methods.items[method],
                       &plan->lowered->methods.items[method]};
    if (!picture.method->steps.count) return;
    follow_steps(&picture);
    write_text(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"The arena over time\">\n",
               AXIS + WIDTH + MARGIN, MARGIN + HEIGHT + 4 * STRIP);
    draw_axes(&picture);
    for (int i = 0; i < picture.method->placements.count; i++)
        if (address_memory(picture.method->placements.items[i].address) == WICK_ARENA)
            draw_placement(&picture, &picture.method->placements.items[i]);
    draw_running_layers(&picture);
    write_text(out, "</svg>\n");
}
