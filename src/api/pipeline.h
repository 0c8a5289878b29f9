// The steps from a model file to an output folder, for the public functions to guard.
#pragma once

#include "api/options.h"
#include "emit/folder.h"
#include "import/dataset.h"
#include "passes/manager.h"
#include "wick/compile.h"

typedef struct wick_build {
    Pool *pool;
    OutputFiles files;
    json_t *metadata;
} Build;

// For what a caller of the library brings, and may have edited. `options` may be null.
void check_arguments(const PassManager *manager, const Program *program, const Options *options);

Program *load_program(Context *cx, const char *path);
void transform_program(const PassManager *manager, Program *program,
                       const Options *options); // in place
Build *lower_to_build(const PassManager *manager, const Program *program, const Options *options,
                      const wick_partitioner *partitioner);

// Fails if an int64 number is past 32 bits: a constant, or a result on `data`, which may be null.
void check_int64_numbers(const Program *program, const Dataset *const *data);

ImageOptions image_options(const Options *options);
// A program keeps the image options of its compile, and later commands take them as their defaults.
void record_image_options(Program *program, const Options *options);
json_t *recorded_image_options(Pool *pool, const Program *program);
const Options *with_recorded_image_options(Pool *pool, const Options *options,
                                           const Program *program);
Dataset *open_data(Pool *pool, const char *path, const Graph *graph, const Options *options);

// Gives the user's ports the type that --io names.
// Refuses options that the ports of a .wick file can no longer follow.
void check_stored_ports(const Program *program, const Options *options);
void convert_ports(Program *program, const Options *options);

// Makes an int8 input take a camera's bytes. False if the port is no image for these settings.
bool take_camera_bytes(Graph *graph, Port *port, const ImageOptions *images);
