// Convolution. A kernel row's `setting` is the most pixels in a tile.
#include <string.h>

#include "backends/cortex_m/helium/helium.h"

typedef wick_helium_conv_params Params;
enum { OUTER, INNER };

static double multiply_cycles(const Params *p, int step, int rows, int width) {
    enum { PER_PASS = 12, PER_ROW = 6 };
    wick_helium_segments segments = wick_helium_conv_segments(p);
    int channels = p->window.out.channels, vectors = (int)CEIL_DIV(segments.bytes, VECTOR_BYTES);
    // The cycle model has no cost for unaligned loads, but chips do.
    double pixels = rows * width, unaligned = step % 4 ? 1 : 0, cycles = 0;
    bool fixed_step = p->element_bytes == 1 && step == vectors * VECTOR_BYTES && step <= 64 &&
                      (rows == 1 || p->gathered);
    if (vectors == 1) {
        cycles = pieces(channels, 4) * (pixels * (10 - fixed_step + unaligned) + 16 + rows * 5);
        return segments.count * (cycles + PER_PASS * pieces(channels, GROUP));
    }
    int twos = (3 - vectors % 3) % 3, passes = twos + (vectors - 2 * twos) / 3;
    double per_pixel = vectors * (4 + unaligned) + (fixed_step ? 0 : twos);
    cycles = pieces(channels, 2) *
             (pixels * per_pixel + 4 * vectors + passes * (7 + rows * (PER_ROW + width % 2 * 5)));
    return segments.count * (cycles + PER_PASS * passes * pieces(channels, GROUP));
}

static double staging_cycles(const Params *p, const wick_helium_axis *axes, const int *count) {
    double blocks = 1, size[2];
    for (int i = OUTER; i <= INNER; i++) {
        const wick_helium_axis *axis = &axes[i];
        size[i] = (count[i] - 1.0) * axis->stride + 1;
        if (p->split[i])
            blocks *= axis->taps;
        else
            size[i] += (axis->taps - 1.0) * axis->dilation;
    }
    int bytes = p->window.in.channels * p->element_bytes;
    if (axes[INNER].in_step == bytes && (p->joined || bytes % 4 == 0) && blocks == 1)
        return 130 + size[OUTER] * (16 + size[INNER] * bytes / 4);
    return 130 + blocks * (110 + size[OUTER] * (8 + size[INNER] * (8 + bytes * 0.375)));
}

// The share of tiles that meet the padding.
static double staged_share(const Params *p, const wick_helium_axis *axes, const int *count) {
    if (p->source != WICK_HELIUM_STAGE_EDGES) return p->source == WICK_HELIUM_STAGE_ALWAYS;
    double inside = 1;
    for (int i = OUTER; i <= INNER; i++) {
        const wick_helium_axis *axis = &axes[i];
        double reach = (axis->count - 1.0) * axis->stride + (axis->taps - 1.0) * axis->dilation;
        double before = -axis->start, after = MAX(axis->start + reach + 1 - axis->limit, 0);
        double tile = (double)count[i] * axis->stride;
        double edges = ceil(before / tile) + ceil(after / tile);
        inside *= MAX(1 - edges / pieces(axis->count, count[i]), 0);
    }
    return 1 - inside;
}

static double tile_cycles(const Params *p, const wick_helium_axis *axes, int rows, int width) {
    if (!rows || !width) return 0;
    int count[] = {rows, width}, bytes = p->window.in.channels * p->element_bytes;
    int step = p->source == WICK_HELIUM_STAGE_ALWAYS ? (p->joined ? bytes : ROUND_UP(bytes, 4))
                                                     : axes[INNER].in_step;
    double cycles =
        170 + 20 * pieces(p->window.out.channels, GROUP) +
        staged_share(p, axes, count) * staging_cycles(p, axes, count) +
        finish_cycles(&p->rescale, p->window.out.channels, rows * width, axes[INNER].out_step);
    if (!p->gathered) return cycles + multiply_cycles(p, step * axes[INNER].stride, rows, width);
    int taps = axes[OUTER].taps, runs = p->joined ? 1 : axes[INNER].taps;
    double vectors = ceil((double)axes[INNER].taps / runs * bytes / VECTOR_BYTES);
    double copy = (vectors > 2 ? 10 : 1) + 4 * vectors;
    step = (int)ROUND_UP(wick_helium_conv_segments(p).bytes, VECTOR_BYTES);
    return cycles + 50 + rows * runs * (45 + 8.0 * MIN(taps, width) + copy * taps * width) +
           multiply_cycles(p, step, 1, rows * width);
}

static double conv_cycles(const Params *p, int rows) {
    wick_helium_axis axes[2];
    wick_helium_whole_axes(&p->window, p->turned, &axes[OUTER], &axes[INNER]);
    int height = p->turned ? axes[OUTER].count : rows, width = p->turned ? rows : axes[INNER].count;
    if (p->source == WICK_HELIUM_FLAT) width *= height, height = 1;
    int bands = height / p->tile_rows, tiles = width / p->tile_width;
    double cycles = 90;
    for (int last = 0; last < 2; last++) {
        int tile_rows = last ? height % p->tile_rows : p->tile_rows;
        cycles += (last ? 1 : bands) * (tiles * tile_cycles(p, axes, tile_rows, p->tile_width) +
                                        tile_cycles(p, axes, tile_rows, width % p->tile_width));
    }
    return cycles;
}

static double variant_cycles(const Variant *variant, int rows) {
    return conv_cycles((const void *)variant->params.data, rows);
}

static void choose_tile(Params *p, int pixels) {
    wick_helium_axis axes[2];
    wick_helium_whole_axes(&p->window, p->turned, &axes[OUTER], &axes[INNER]);
    int width = axes[INNER].count, height = axes[OUTER].count;
    if (p->source == WICK_HELIUM_FLAT) {
        // Whole rows, so that a plan's calls fill their tiles.
        int rows = even_tile(height, MAX(pixels / width, 1));
        p->tile_width = (uint8_t)(even_tile(width, pixels) * rows);
        p->tile_rows = 1;
        return;
    }
    p->tile_width = (uint8_t)even_tile(width, pixels);
    p->tile_rows = (uint8_t)even_tile(height, pixels / p->tile_width);
    for (int i = OUTER; i <= INNER; i++) {
        int count = i == OUTER ? p->tile_rows : p->tile_width;
        p->split[i] = axes[i].taps > 1 && axes[i].dilation > (int64_t)count * axes[i].stride;
    }
}

// Tries each way to find a window's bytes, and lets the kernel say which suit the geometry.
static bool choose_source(Params *best, const Kernel *kernel) {
    const double SCRATCH_WORTH = 1000; // 10 bytes a pixel must save 1% of the cycles
    int pixels = kernel->setting;
    const wick_image *out = &best->window.out;
    int rows = MIN(out->height, CEIL_DIV(2 * pixels, out->width));
    double least = INFINITY;
    Params p = *best;
    for (p.source = 0; p.source <= WICK_HELIUM_STAGE_ALWAYS; p.source++) {
        for (int way = 0; way < 4; way++) {
            p.joined = way & 1, p.gathered = way >> 1;
            p.split[OUTER] = p.split[INNER] = false;
            choose_tile(&p, pixels);
            wick_footprint footprint = {0};
            if (!kernel->describe(&p, &footprint)) continue;
            double cycles =
                conv_cycles(&p, rows) * (1 + footprint.scratch_bytes / (SCRATCH_WORTH * pixels));
            if (cycles < least) least = cycles, *best = p;
        }
    }
    return least < INFINITY;
}

// A filter in the order of its segments, each padded to whole vectors.
static void arrange_filter(const Job *job, const Params *p, int channel, int8_t *to) {
    const wick_window *window = &job->window;
    wick_helium_segments segments = wick_helium_conv_segments(p);
    size_t depth = (size_t)window->in.channels, length = segments.bytes / p->element_bytes;
    size_t padded = ROUND_UP(segments.bytes, VECTOR_BYTES) / p->element_bytes;
    const int8_t *from = filter_weights(job, channel);
    for (int y = 0; y < window->height; y++) {
        for (int x = 0; x < window->width; x++, from += depth) {
            size_t at =
                depth * (size_t)(p->turned ? x * window->height + y : y * window->width + x);
            memcpy(to + at / length * padded + at % length, from, depth);
        }
    }
}

static Bytes conv_constants(const Job *job, const Params *p, const Finish *finish) {
    wick_helium_segments segments = wick_helium_conv_segments(p);
    size_t vectors = CEIL_DIV(segments.bytes, VECTOR_BYTES),
           lanes = VECTOR_BYTES / p->element_bytes;
    size_t filter_bytes = segments.count * vectors * lanes;
    int8_t *filters = pool_alloc(job->pool, GROUP, filter_bytes);
    Writer out = {job->pool};
    for (int first = 0; first < finish->count; first += GROUP) {
        int count = MIN(finish->count - first, GROUP);
        for (int i = 0; i < count; i++)
            arrange_filter(job, p, first + i, filters + i * filter_bytes);
        write_biases(&out, finish, first, GROUP);
        for (size_t at = 0, left = 0; at < segments.count * vectors;) {
            if (!left) left = vectors;
            size_t pass = wick_helium_pass_vectors((uint32_t)left);
            for (int i = 0; i < count; i++)
                write_bytes(&out, filters + i * filter_bytes + at * lanes, pass * lanes);
            write_zeros(&out, (size_t)(-count & (pass == 1 ? 3 : 1)) * pass * lanes);
            at += pass, left -= pass;
        }
        if (finish->channels)
            write_group_rescales(&out, finish, first);
        else
            write_wide_channels(&out, job, first, GROUP);
    }
    return written_bytes(&out);
}

bool propose_helium_conv(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    enum { SMALLEST_NEEDED = 16 };
    const wick_image *out = &job->window.out;
    int pixels = kernel->setting;
    Finish finish;
    bool sixteen = kernel->describe != wick_helium_conv_describe;
    bool wide = kernel->describe == wick_helium_conv_wide_describe;
    if (sixteen != (job->inputs->type == I16) ||
        (pixels > SMALLEST_NEEDED && pixels / 2 >= out->height * out->width) ||
        !(wide ? wide_finish : weighted_finish)(job, &finish))
        return false;
    Params params = {job->window, finish.params, .element_bytes = element_bytes(job->inputs),
                     .input_zero_point = (int8_t)job->inputs->quant.zero_point,
                     .turned = out->width == 1};
    if (!choose_source(&params, kernel)) return false;
    variant->params = PARAMS(job, params);
    variant->constants = conv_constants(job, &params, &finish);
    set_call_costs(variant, variant_cycles, out->height);
    if (wide)
        variant->row_cycles += (double)out->width * out->channels * (50 + filter_size(job) / 40.0);
    return true;
}
