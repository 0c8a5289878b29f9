// read_data GRAPH DATA OUTPUT_PREFIX [RESIZE MEAN STD]
// Reads DATA for the inputs of a graph in the text form, last sample first, and writes each input's
// samples to OUTPUT_PREFIX<input>.npy.
#include <stdlib.h>

#include "import/dataset.h"
#include "support/text.h"
#include "support/tool.h"

static void copy_input(Pool *pool, const Dataset *dataset, const Port *port, int input,
                       const char *path) {
    size_t bytes = port_source_bytes(port);
    char *samples = pool_alloc(pool, (size_t)dataset->count, bytes);
    for (int i = dataset->count - 1; i >= 0; i--)
        dataset->read(dataset, i, input, samples + i * bytes);
    Shape shape = port_source_shape(port);
    if (dataset->stacking != ONE_SAMPLE) {
        shape = shape_with_rank(&shape, shape.rank + 1);
        shape.dims[0] = dataset->count;
    }
    npy_write(pool->cx, path, npy_type_of(port->source_type), shape.rank, shape.dims, samples);
}

static void run(Pool *pool, char **arguments, int count) {
    if (count < 3)
        fail_usage(pool->cx, "usage: read_data GRAPH DATA OUTPUT_PREFIX [RESIZE MEAN STD]");
    const Graph *graph = parse_text(pool, arguments[0])->methods.items[0];
    ImageOptions images = {0};
    if (count == 6)
        images = (ImageOptions){
            atoi(arguments[3]), 1, 1, {strtof(arguments[4], NULL)}, {strtof(arguments[5], NULL)}};
    const Dataset *dataset = dataset_open(pool, arguments[1], graph, &images);
    for (int i = 0; i < graph->inputs.count; i++)
        copy_input(pool, dataset, &graph->inputs.items[i], i,
                   pool_format(pool, "%s%d.npy", arguments[2], i));
}

int main(int argc, char **argv) {
    return tool_main(run, argc, argv);
}
