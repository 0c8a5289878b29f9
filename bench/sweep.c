// Profiles a few hundred single layers and lists those furthest from the core's peak.
//   sweep CPU [int8|int16] [ROWS]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/pipeline.h"
#include "ir/text.h"
#include "wick/commands.h"

enum { LAYERS = 320, LAYERS_PER_FIRMWARE = 40, FEWEST_MACS = 20000, MOST_MACS = 1500000 };

typedef struct {
    Pool *pool;
    bool sixteen;
    uint32_t random;
} Sweep;

static int below(Sweep *sweep, int count) {
    sweep->random = sweep->random * 1664525U + 1013904223U;
    return (int)(sweep->random >> 8) % count;
}

#define ONE_OF(sweep, ...) ((int[]){__VA_ARGS__})[below(sweep, COUNT_OF(((int[]){__VA_ARGS__})))]

typedef struct {
    int height, width, inputs, outputs, size, stride, dilation, groups;
} Conv;

static Conv random_conv(Sweep *sweep) {
    Conv c = {.dilation = 1, .groups = 1};
    c.height = c.width = ONE_OF(sweep, 1, 4, 7, 12, 14, 24, 32, 48);
    c.inputs = ONE_OF(sweep, 1, 3, 8, 13, 16, 24, 32, 40, 64, 96, 144, 256);
    c.outputs = ONE_OF(sweep, 8, 10, 16, 21, 24, 32, 48, 64, 128);
    c.size = c.height > 1 ? ONE_OF(sweep, 1, 1, 3, 3, 3, 5, 7) : 1;
    c.stride = c.size > 1 ? ONE_OF(sweep, 1, 1, 2) : 1;
    if (c.size == 3 && c.stride == 1) c.dilation = ONE_OF(sweep, 1, 1, 1, 2);
    if (c.size > 1 && c.inputs > 3 && below(sweep, 2)) c.groups = c.outputs = c.inputs;
    if (c.height > 1 && !below(sweep, 5)) c.height *= 8, c.width = 1;
    return c;
}

// False if the layer is too small to say anything, or too slow to emulate.
static bool write_layer(Sweep *sweep, Writer *text, Writer *outputs, int n) {
    Conv c = random_conv(sweep);
    int size_x = c.width > 1 ? c.size : 1, pad = c.size / 2 * c.dilation,
        pad_x = c.width > 1 ? pad : 0;
    int height = CEIL_DIV(c.height, c.stride), width = CEIL_DIV(c.width, c.stride);
    int depth = c.size * size_x * c.inputs / c.groups;
    int64_t macs = (int64_t)height * width * c.outputs * depth;
    if (macs < FEWEST_MACS || macs > MOST_MACS) return false;
    const char *type = sweep->sixteen ? "i16" : "i8", *zero = sweep->sixteen ? "" : " zero=-128";
    write_text(text, "input \"x%d\" %%x%d : %s[1,%d,%d,%d] scale=0.02%s\n%%w%d = constant 1", n, n,
               type, c.height, c.width, c.inputs, zero, n);
    for (int i = 1; i < MIN(depth * c.outputs, 251); i++)
        write_text(text, ",%d", below(sweep, 255) - 127);
    write_text(
        text, " : i8[%d,%d,%d,%d] scales=0.002,0.003 along=0\n%%b%d = constant 500,-900 : %s[%d]\n",
        c.outputs, c.size, size_x, c.inputs / c.groups, n, sweep->sixteen ? "i64" : "i32",
        c.outputs);
    write_text(text,
               "%%y%d = conv %%x%d %%w%d %%b%d stride=%d,%d dilation=%d,%d padding=%d,%d,%d,%d "
               "groups=%d min=0 : %s[1,%d,%d,%d] scale=0.03%s ",
               n, n, n, n, c.stride, c.stride, c.dilation, c.dilation, pad, pad_x, pad, pad_x,
               c.groups, type, height, width, c.outputs, zero);
    write_text(text, "from \"\" \"%s %dx%d, stride %d, dilation %d, %dx%dx%d to %d\" \"\"\n",
               c.groups > 1 ? "depthwise" : "conv", c.size, size_x, c.stride, c.dilation, c.height,
               c.width, c.inputs, c.outputs);
    write_text(outputs, "output \"y%d\" %%y%d\n", n, n);
    return true;
}

static json_t *profile_layers(Sweep *sweep, const PassManager *manager) {
    Pool *pool = sweep->pool;
    Writer text = {pool}, outputs = {pool};
    for (int n = 0; n < LAYERS_PER_FIRMWARE;) n += write_layer(sweep, &text, &outputs, n);
    write_text(&text, "%s", written_text(&outputs));
    Program *program = program_parse(pool->cx, written_text(&text), (Bytes){0});
    program->quantised = true;
    Options *options = options_new(pool);
    options_set(options, "ram", "3M");
    const char *folder = folder_temporary(pool);
    output_folder_write(pool->cx, folder, lower_to_build(manager, program, options, NULL)->files);
    const wick_report *report = wick_profile(folder, options);
    if (!report) fail_again(pool->cx);
    return json_object_get(json_owned(pool, json_loads(report->json, 0, NULL)), "layers");
}

static double share_of_peak(const json_t *layer) {
    return json_real_value(json_object_get(layer, "percent_of_peak"));
}

static int by_share(const void *a, const void *b) {
    double left = share_of_peak(*(json_t *const *)a), right = share_of_peak(*(json_t *const *)b);
    return (left > right) - (left < right);
}

int main(int count, char **words) {
    if (count < 2) return fputs("usage: sweep CPU [int8|int16] [ROWS]\n", stderr), 2;
    Context *cx = context_new();
    Guard guard;
    if (CATCH(cx, &guard)) return fprintf(stderr, "sweep: %s\n", cx->error), 1;
    Sweep sweep = {pool_new(cx), count > 2 && !strcmp(words[2], "int16"), 1};
    PassManager *manager = pass_manager_new(cx, target_named(cx, words[1], NULL, NULL));
    VEC(json_t *) layers = {0};
    for (int done = 0; done < LAYERS; done += LAYERS_PER_FIRMWARE) {
        json_t *profiled = profile_layers(&sweep, manager), *layer;
        size_t index;
        json_array_foreach(profiled, index, layer) {
            if (share_of_peak(layer) > 0) VEC_PUSH(sweep.pool, &layers, layer);
        }
    }
    if (!layers.count) fail(cx, "no layer was profiled");
    qsort(layers.items, (size_t)layers.count, sizeof(json_t *), by_share);
    int rows = count > 3 ? (int)strtol(words[3], NULL, 10) : 25;
    printf("of peak  modelled cycles  %-58s kernel\n", "layer");
    for (int i = 0; i < MIN(rows, layers.count); i++)
        printf("%6.1f%%  %15lld  %-58s %s\n", share_of_peak(layers.items[i]),
               (long long)json_int_at(layers.items[i], "cycles"),
               json_text_at(layers.items[i], "layer"), json_text_at(layers.items[i], "kernel"));
    printf("%d layers; the median reaches %.0f%% of the peak\n", layers.count,
           share_of_peak(layers.items[layers.count / 2]));
    context_free(cx);
    return 0;
}
