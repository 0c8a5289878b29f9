// The first half of a compile: from the imported graph to the quantised one.
#include <string.h>

#include "api/guard.h"
#include "api/npu.h"
#include "base/map.h"
#include "ir/verify.h"
#include "quant/noise.h"
#include "quant/quantise.h"

// "METHOD=DATA" is for that method, and plain data for all that have none of their own.
static const char *calibration_path(const Options *options, const Program *program, int method) {
    const char *chosen = NULL;
    const Names *given = &options->values[OPT_CALIBRATE];
    for (int i = 0; i < given->count; i++) {
        const char *text = given->items[i], *equals = strchr(text, '=');
        if (equals && !path_exists(text)) {
            const char *name = pool_format(options->pool, "%.*s", (int)(equals - text), text);
            if (program_method_index(program, name) == method) return equals + 1;
        } else if (chosen) {
            fail_usage(options->pool->cx, "--calibrate is given twice; put the samples in one file "
                                          "or folder, or write METHOD=DATA");
        } else {
            chosen = text;
        }
    }
    return chosen;
}

static void quantise(Pool *scratch, Program *program, const Options *options) {
    const Dataset **data = NEW_ARRAY(scratch, const Dataset *, program->methods.count);
    for (int i = 0; i < program->methods.count; i++) {
        const char *path = calibration_path(options, program, i);
        if (path) data[i] = open_data(scratch, path, program->methods.items[i], options);
    }
    const Names *precisions = &options->values[OPT_PRECISION];
    QuantOptions settings = {data, precisions->items, precisions->count, DEFAULT_MIN_SQNR};
    option_numbers(options, OPT_MIN_SQNR, &settings.min_sqnr, 1);
    // Quantising replaces the graphs, and leaves the float ones as they were.
    Program source = *program;
    source.methods.items =
        pool_copy(scratch, source.methods.items, source.methods.count * sizeof(Graph *));
    quantise_program(program, &settings);
    bool has_run_the_data = source.methods.items[0] != program->methods.items[0];
    check_int64_numbers(&source, has_run_the_data ? NULL : data);
    program->noise = measure_noise(&source, program, data);
}

// The device's layers are matched with the host's by name.
static void name_results(Pool *scratch, Graph *graph) {
    Map taken = {scratch};
    int number = 0;
    FOR_EACH_NODE (node, graph) {
        for (int i = 0; i < node->outputs.count; i++, number++) {
            Value *result = node->outputs.items[i];
            if (!result->name || map_get(&taken, result->name))
                result->name = pool_format(graph->pool, "%s#%d", op_info[node->op].name, number);
            map_put(&taken, result->name, result);
        }
    }
}

void transform_program(const PassManager *manager, Program *program, const Options *options) {
    Context *cx = program->pool->cx;
    Pool *scratch = pool_new(cx);
    if (program->quantised) check_stored_ports(program, options);
    options = with_recorded_image_options(scratch, options, program);
    if (option_is(options, OPT_IO_LAYOUT, "channels-last")) move_port_channels_last(program);
    if (!program->quantised) {
        pass_manager_run(manager, STAGE_PREPARE, program);
        quantise(scratch, program, options);
        choose_npu_roundings(program, manager->target.npu);
    } else if (options->values[OPT_CALIBRATE].count || options->values[OPT_PRECISION].count) {
        fail_usage(
            cx,
            "the model is quantised already; compile its source to use --calibrate or --precision");
    }
    convert_ports(program, options);
    record_image_options(program, options);
    program->quantised = true;
    for (int i = 0; i < program->methods.count; i++)
        name_results(scratch, program->methods.items[i]);
    verify_program(program);
    pool_free(scratch);
}

wick_program *wick_transform(const PassManager *manager, const wick_program *program,
                             const wick_options *options) {
    GUARD(program->pool->cx, NULL);
    check_arguments(manager, program, options);
    Program *result = program_clone(program);
    transform_program(manager, result, options ? options : options_new(result->pool));
    guard_leave(program->pool->cx);
    return result;
}
