#include "formats/image.h"

#include <math.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

enum { MAX_PIXELS = 1 << 26 };

bool is_image_path(const char *path) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".bmp",
                                             ".gif", ".pgm", ".ppm"};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(path, extensions[i])) return true;
    return false;
}

static void check_size(Context *cx, double height, double width) {
    if (height * width > MAX_PIXELS)
        fail(cx, "an image of %.0fx%.0f is over the limit of %d pixels; make it smaller", width,
             height, MAX_PIXELS);
}

static _Noreturn void fail_to_decode(Context *cx) {
    fail(cx, "cannot decode the image (%s); save it again as PNG or JPEG, or remove it",
         stbi_failure_reason());
}

static Image new_image(Pool *pool, int height, int width, int channels) {
    return (Image){height, width, channels, NEW_ARRAY(pool, float, height *width *channels)};
}

// Steps over a number of a PGM or PPM header, and the comments before it.
static long next_number(char **text) {
    while (*(*text += strspn(*text, " \t\r\n")) == '#') *text += strcspn(*text, "\r\n");
    return strtol(*text, text, 10);
}

// stb ignores the brightest level, and misreads samples of two bytes.
static size_t netpbm_bytes(Context *cx, Bytes file, size_t samples) {
    char *text = (char *)file.data + strlen("P5");
    next_number(&text);
    next_number(&text);
    if (next_number(&text) != UINT8_MAX)
        fail(cx, "a PGM or PPM file must have levels up to 255; save this one as PNG");
    return (size_t)(text + 1 - (const char *)file.data) + samples;
}

// In these formats, stb takes a file that ends early and makes up the rest.
static bool is_cut_short(Context *cx, Bytes file, size_t samples) {
    uint32_t bmp_bytes = 0;
    if (file.size < 2 + sizeof bmp_bytes) return true;
    memcpy(&bmp_bytes, file.data + 2, sizeof bmp_bytes);
    switch (file.data[0]) {
    case 'B': return file.size < bmp_bytes;
    case 'G': return file.data[file.size - 1] != ';';
    case 'P': return file.size < netpbm_bytes(cx, file, samples);
    default: return false;
    }
}

Image image_read(Pool *pool, const char *path, int channels) {
    Pool *scratch = pool_new(pool->cx);
    Bytes file = file_read(scratch, path);
    int size = (int)file.size, width, height, stored;
    if (!stbi_info_from_memory(file.data, size, &width, &height, &stored)) fail_to_decode(pool->cx);
    check_size(pool->cx, fabs((double)height), width);
    if (is_cut_short(pool->cx, file, (size_t)width * height * stored))
        fail(pool->cx, "the image is cut short; copy it again, or remove it");
    stbi_us *levels =
        stbi_load_16_from_memory(file.data, size, &width, &height, &(int){0}, channels);
    if (!levels) fail_to_decode(pool->cx);
    pool_defer(scratch, stbi_image_free, levels);
    if (!width || !height) fail(pool->cx, "the image is empty; remove it");

    Image image = new_image(pool, height, width, channels);
    for (int i = 0; i < height * width * channels; i++)
        image.pixels[i] = (float)levels[i] / UINT16_MAX;
    pool_free(scratch);
    return image;
}

// Resamples the middle axis of [runs, from, width] with the filter of torchvision's Resize: a
// triangle, widened when it shrinks. stb's resizer is no use here: it aborts at some ratios.
static float *resampled(Pool *pool, const float *pixels, int runs, int from, int to, int width) {
    float *result = NEW_ARRAY(pool, float, (size_t)runs *to *width);
    double scale = (double)from / to, reach = fmax(scale, 1);
    float *weights = NEW_ARRAY(pool, float, 2 * reach + 2);
    for (int at = 0; at < to; at++) {
        double centre = (at + 0.5) * scale - 0.5, total = 0;
        int first = (int)fmax(ceil(centre - reach), 0);
        int count = (int)fmin(centre + reach, from - 1) + 1 - first;
        for (int i = 0; i < count; i++)
            total += weights[i] = (float)(1 - fabs(first + i - centre) / reach);
        for (int i = 0; i < count; i++) weights[i] /= (float)total;
        for (size_t run = 0; run < (size_t)runs; run++) {
            float *out = result + (run * to + at) * width;
            const float *in = pixels + (run * from + first) * width;
            for (int i = 0; i < count; i++, in += width)
                for (int j = 0; j < width; j++) out[j] += weights[i] * in[j];
        }
    }
    return result;
}

static Image resized(Pool *pool, Image image, int height, int width) {
    if (image.height == height && image.width == width) return image;
    int channels = image.channels;
    float *rows = resampled(pool, image.pixels, 1, image.height, height, image.width * channels);
    return (Image){height, width, channels,
                   resampled(pool, rows, height, image.width, width, channels)};
}

Image image_fit(Pool *pool, Image image, int height, int width, int shorter_side) {
    // The scale is the fraction to / from.
    int64_t to = shorter_side, from = MIN(image.height, image.width);
    if (!shorter_side) {
        bool by_height = (int64_t)height * image.width >= (int64_t)width * image.height;
        to = by_height ? height : width;
        from = by_height ? image.height : image.width;
    }
    int64_t scaled_height = image.height * to / from, scaled_width = image.width * to / from;
    check_size(pool->cx, (double)scaled_height, (double)scaled_width);
    if (scaled_height < height || scaled_width < width)
        fail(pool->cx, "resized to %d, the image is smaller than the model's %dx%d; resize to more",
             shorter_side, width, height);
    image = resized(pool, image, (int)scaled_height, (int)scaled_width);

    Image result = new_image(pool, height, width, image.channels);
    int top = (int)nearbyint((image.height - height) / 2.0),
        left = (int)nearbyint((image.width - width) / 2.0);
    for (int row = 0; row < height; row++)
        memcpy(&result.pixels[row * width * image.channels],
               &image.pixels[((top + row) * image.width + left) * image.channels],
               (size_t)(width * image.channels) * sizeof(float));
    return result;
}
