// The options that turn images into inputs.
#include <math.h>

#include "api/pipeline.h"

enum { LARGEST_STD = 4 };

static const Option image_settings[] = {OPT_RESIZE, OPT_MEAN, OPT_STD};

static int channel_numbers(const Options *options, Option option, float *out) {
    double numbers[MAX_IMAGE_CHANNELS];
    int count = option_numbers(options, option, numbers, MAX_IMAGE_CHANNELS);
    for (int i = 0; i < count; i++) out[i] = (float)numbers[i];
    return count;
}

ImageOptions image_options(const Options *options) {
    ImageOptions images = {0};
    Context *cx = options->pool->cx;
    double resize = 0;
    if (option_numbers(options, OPT_RESIZE, &resize, 1) && (resize < 1 || resize != floor(resize)))
        fail_usage(cx, "--resize takes a whole number of pixels, such as 256");
    images.resize = (int)MIN(resize, MAX_ELEMENTS);
    images.mean_count = channel_numbers(options, OPT_MEAN, images.mean);
    images.std_count = channel_numbers(options, OPT_STD, images.std);
    for (int i = 0; i < images.std_count; i++)
        if (!isnormal(images.std[i]) || images.std[i] < 0) fail_usage(cx, "--std must be positive");
    for (int i = 0; i < MAX_IMAGE_CHANNELS; i++)
        if (fabsf(images.mean[i]) > 1 || images.std[i] > LARGEST_STD)
            fail_usage(cx, "--mean and --std are for pixels from 0 to 1; divide them by 255");
    return images;
}

Dataset *open_data(Pool *pool, const char *path, const Graph *graph, const Options *options) {
    ImageOptions images = image_options(options);
    return dataset_open(pool, path, graph, &images);
}

// Such an input is given its bytes as they are, and must not have them normalised twice.
static bool normalises_raw_bytes(const Program *program) {
    for (int method = 0; method < program->methods.count; method++) {
        const Ports *inputs = &program->methods.items[method]->inputs;
        for (int i = 0; i < inputs->count; i++)
            if (inputs->items[i].camera.channels && inputs->items[i].source_type != F32)
                return true;
    }
    return false;
}

void record_image_options(Program *program, const Options *options) {
    json_t *record = json_owned(program->pool, json_object());
    for (int i = 0; i < COUNT_OF(image_settings); i++) {
        const char *value = option_text(options, image_settings[i], NULL);
        if (value && (image_settings[i] == OPT_RESIZE || !normalises_raw_bytes(program)))
            json_object_set_new(record, wick_option_at(image_settings[i])->name, json_name(value));
    }
    program->image_options = json_printed(program->pool, record);
}

json_t *recorded_image_options(Pool *pool, const Program *program) {
    return json_owned(pool, program->image_options ? json_loads(program->image_options, 0, NULL)
                                                   : json_object());
}

const Options *with_recorded_image_options(Pool *pool, const Options *options,
                                           const Program *program) {
    const json_t *record = recorded_image_options(pool, program);
    Options *merged = pool_copy(pool, options, sizeof *options);
    merged->pool = pool;
    for (int i = 0; i < COUNT_OF(image_settings); i++) {
        const char *name = wick_option_at(image_settings[i])->name;
        const char *recorded = json_text_at(record, name);
        if (*recorded && !options->values[image_settings[i]].count)
            options_set(merged, name, recorded);
    }
    return merged;
}
