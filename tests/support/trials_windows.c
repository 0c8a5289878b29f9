// Random convolutions, linear layers and pools.
#include <math.h>
#include <string.h>

#include "support/trials.h"

Geometry any_geometry(Trials *t, int most_taps, int most_dilation, bool wide_padding) {
    Geometry g;
    bool sequence = one_in(t, 5), pointwise = one_in(t, 5), plain = one_in(t, 2);
    int stride = between(t, 1, 2);
    for (int i = 0; i < 2; i++) {
        bool unit = sequence && i == 1;
        g.taps[i] = unit || pointwise ? 1
                    : plain           ? MIN(most_taps, PICK(t, 3, 3, 5))
                                      : between(t, 1, most_taps);
        g.stride[i] = plain ? stride : PICK(t, 1, 1, 2, 3);
        g.dilation[i] = plain || one_in(t, 2) ? 1 : between(t, 1, most_dilation);
        int span = (g.taps[i] - 1) * g.dilation[i] + 1;
        int most = unit || one_in(t, 4) ? 0 : wide_padding && !plain ? span : span / 2;
        g.padding[i] = between(t, 0, most), g.padding[i + 2] = between(t, 0, most);
        int padding = g.padding[i] + g.padding[i + 2];
        g.in[i] = unit ? 1 : MAX(span - padding, 1) + between(t, 0, sequence ? 50 : 12);
        g.out[i] = (g.in[i] + padding - span) / g.stride[i] + 1;
    }
    return g;
}

static const char *geometry_text(Trials *t, const Geometry *g) {
    return pool_format(t->pool, "stride=%d,%d padding=%d,%d,%d,%d", g->stride[0], g->stride[1],
                       g->padding[0], g->padding[1], g->padding[2], g->padding[3]);
}

static const char *image_text(Trials *t, Codes codes, const int *size, int channels) {
    return type_text(t, codes, pool_format(t->pool, "1,%d,%d,%d", size[0], size[1], channels));
}

// Mostly factors that keep results in range; some that are tiny, above 1, or make many ties.
static const char *weight_scales(Trials *t, int count, double typical) {
    const char *text = "";
    int kind = between(t, 0, 9);
    double shared = typical * random_real(&t->random, 0.5, 2);
    for (int i = 0; i < count; i++) {
        double scale = kind == 0 ? shared : typical * exp2(random_real(&t->random, -2, 1));
        if (kind == 1) scale = exp2(round(log2(scale)));
        if (kind == 2 && one_in(t, 3)) scale = exp2(random_real(&t->random, -24, 2));
        text = pool_format(t->pool, "%s%s%.9g", text, i ? "," : "", scale);
    }
    return text;
}

int add_conv(Trials *t, const Geometry *g, int groups, int depth, int filters, int in_bits) {
    int size = g->taps[0] * g->taps[1] * depth, most = one_in(t, 4) ? 2 : 127;
    Codes x = any_codes(t, in_bits, 1), y = any_codes(t, one_in(t, 6) ? 24 - in_bits : in_bits, 1);
    double typical = exp2(y.bits - x.bits) / (most * sqrt(size));
    int bias = most << (in_bits - 2), least = -most - one_in(t, 6);
    return rig_add_text(t->rig, t->kernel,
                        "input \"x\" %%x : %s\n"
                        "%%w = constant %s : i8[%d,%d,%d,%d] scales=%s along=0\n"
                        "%%b = constant %s : i%d[%d]\n"
                        "%%y = conv %%x %%w %%b %s dilation=%d,%d groups=%d %s rounding=%s : %s\n"
                        "output \"y\" %%y\n",
                        image_text(t, x, g->in, groups * depth),
                        random_numbers(t->pool, &t->random, MIN(filters * size, 509), least, most),
                        filters, g->taps[0], g->taps[1], depth, weight_scales(t, filters, typical),
                        random_numbers(t->pool, &t->random, filters, -bias, bias),
                        in_bits == 16 && one_in(t, 2) ? 64 : 32, filters, geometry_text(t, g),
                        g->dilation[0], g->dilation[1], groups, any_clamp(t, y), any_rounding(t),
                        image_text(t, y, g->out, filters));
}

int any_conv(Trials *t) {
    Geometry g = any_geometry(t, one_in(t, 4) ? 5 : 3, one_in(t, 4) ? 20 : 2, true);
    int groups = one_in(t, 6) ? 2 : 1;
    return add_conv(t, &g, groups, any_channels(t), groups * between(t, 1, 20),
                    one_in(t, 6) ? 16 : 8);
}

int any_linear(Trials *t) {
    int rows = PICK(t, 1, 1, 3);
    Geometry g = {{rows, 1}, {rows, 1}, {1, 1}, {1, 1}, {1, 1}};
    return add_conv(t, &g, 1, between(t, 1, 400), between(t, 1, 90), 8);
}

int add_pool(Trials *t, bool average) {
    Geometry g = any_geometry(t, 5, average ? 1 : 2, false);
    Codes x = any_codes(t, one_in(t, 3) ? 16 : 8, 0.1), y = x;
    const char *rounding = any_rounding(t), *attribute;
    if (average && strcmp(rounding, "double") != 0 && one_in(t, 2))
        y = any_codes(t, x.bits, random_real(&t->random, 0.02, 0.2));
    attribute = average ? pool_format(t->pool, "rounding=%s", rounding)
                        : pool_format(t->pool, "dilation=%d,%d", g.dilation[0], g.dilation[1]);
    int channels = any_channels(t);
    return rig_add_text(t->rig, t->kernel,
                        "input \"x\" %%x : %s\n%%y = %s_pool %%x window=%d,%d %s %s %s : %s\n"
                        "output \"y\" %%y\n",
                        image_text(t, x, g.in, channels), average ? "average" : "max", g.taps[0],
                        g.taps[1], geometry_text(t, &g), attribute, any_clamp(t, y),
                        image_text(t, y, g.out, channels));
}
