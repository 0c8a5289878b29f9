#include "formats/image.h"
#include "import/samples.h"

typedef struct {
    int batch, height, width, channels;
    bool planar; // channels first
} ImageLayout;

// The channels are whichever end of the shape is smaller.
static ImageLayout layout_of(Context *cx, const SampleForm *form) {
    if (form->shape.rank >= 2 && form->shape.rank <= 4) {
        Shape shape = shape_with_rank(&form->shape, 4);
        const int *dims = shape.dims;
        if (dims[1] <= MIN(dims[3], MAX_IMAGE_CHANNELS) && dims[2] > 1)
            return (ImageLayout){dims[0], dims[2], dims[3], dims[1], true};
        if (dims[3] <= MAX_IMAGE_CHANNELS)
            return (ImageLayout){dims[0], dims[1], dims[2], dims[3], false};
    }
    Pool *pool = pool_new(cx);
    fail(cx, "the input '%s' has the shape %s, which is not that of an image; give .npy data",
         form->name, npy_shape_text(pool, form->shape.rank, form->shape.dims));
}

int images_per_sample(Context *cx, const SampleForm *form, const ImageOptions *options) {
    ImageLayout layout = layout_of(cx, form);
    if ((options->mean_count > 1 && options->mean_count != layout.channels) ||
        (options->std_count > 1 && options->std_count != layout.channels))
        fail_usage(cx,
                   "the input '%s' has %d channels; give one mean and standard deviation, or one "
                   "for each channel",
                   form->name, layout.channels);
    bool normalised = options->mean_count || options->std_count;
    if (form->type != F32 && !is_quantised(&form->quant) &&
        (normalised || type_info[form->type].bytes > 1))
        fail(cx,
             "the input '%s' takes plain %s numbers, which an image fills only as bytes, with no "
             "mean or deviation; give .npy data",
             form->name, type_info[form->type].long_name);
    return layout.batch;
}

// With no mean or deviation, an 8-bit input takes the image's own bytes.
static double encode(float pixel, int channel, const SampleForm *form,
                     const ImageOptions *options) {
    const TypeInfo *type = &type_info[form->type];
    if (type->bytes == 1 && !options->mean_count && !options->std_count)
        return MIN(round(pixel * 255.0) + (double)type->min, (double)type->max);
    if (options->mean_count) pixel -= options->mean[channel % options->mean_count];
    if (options->std_count) pixel /= options->std[channel % options->std_count];
    if (form->type == F32) return pixel;
    double code = round((double)pixel / form->quant.scale) + form->quant.zero_point;
    return fmin(fmax(code, (double)type->min), (double)type->max);
}

void images_read_sample(Context *cx, const char *const *paths, const SampleForm *form,
                        const ImageOptions *options, void *data) {
    ImageLayout layout = layout_of(cx, form);
    int area = layout.height * layout.width, channels = layout.channels;
    for (int item = 0; item < layout.batch; item++) {
        Pool *scratch = pool_new(cx);
        subject_push(cx, paths[item]);
        Image image = image_fit(scratch, image_read(scratch, paths[item], channels), layout.height,
                                layout.width, options->resize);
        for (int i = 0; i < area * channels; i++) {
            int at =
                item * area * channels + (layout.planar ? i % channels * area + i / channels : i);
            element_set(form->type, data, (size_t)at,
                        encode(image.pixels[i], i % channels, form, options));
        }
        subject_pop(cx);
        pool_free(scratch);
    }
}

void normalise_bytes(Context *cx, const SampleForm *form, const ImageOptions *options,
                     float *data) {
    images_per_sample(cx, form, options);
    ImageLayout layout = layout_of(cx, form);
    int run = layout.planar ? layout.height * layout.width : 1;
    for (int i = 0, count = shape_elements(&form->shape); i < count; i++)
        data[i] = (float)encode(data[i] / 255, i / run % layout.channels, form, options);
}
