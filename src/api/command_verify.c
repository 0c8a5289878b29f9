// Holds the device against the host, and the host against the source model.
#include <string.h>

#include "api/compiled.h"
#include "api/guard.h"
#include "api/summary.h"
#include "api/verify.h"
#include "base/map.h"

enum { RANDOM_SAMPLES = 4 };

// Float sums depend on their order, so a float layer may move a later code by a step or two.
static bool agrees(const Value *value, const void *host, const void *device, bool exact) {
    if (exact) return !memcmp(host, device, value_bytes(value));
    double largest = 0, worst = 0;
    for (int i = 0, count = value_elements(value); i < count; i++) {
        double expected = element_get(value->type, host, i),
               error = fabs(expected - element_get(value->type, device, i));
        largest = fmax(largest, fabs(expected));
        if (isnan(error) && isfinite(expected)) return false;
        worst = fmax(worst, error);
    }
    return worst <= (value->type == F32 ? 0 : 2) + 1e-3 * largest;
}

static bool computes_in_float(const Graph *graph) {
    FOR_EACH_NODE (node, graph) {
        if (node->op != OP_CONVERT && op_info[node->op].quant != QUANT_SAME &&
            node_result(node)->type == F32)
            return true;
    }
    return false;
}

static int first_differing_sample(const Compiled *model, Calls host, Calls device) {
    const Ports *ports = &model->graph->outputs;
    bool exact = !computes_in_float(model->graph);
    for (int sample = 0; sample < host.count; sample++)
        for (int i = 0; i < user_port_count(ports); i++)
            if (!agrees(ports->items[i].value, host.items[sample].outputs[i],
                        device.items[sample].outputs[i], exact))
                return sample;
    return -1;
}

typedef struct {
    Pool *pool;
    bool exact;
    int sample;
    Map on_host; // copies of the host's values, as constants, by name
    int compared;
    const Node *first_wrong;
} Trace;

static void keep_host_value(void *user, const Value *value, const void *data) {
    Trace *trace = user;
    if (!value->producer || !value->name) return;
    Value *copy = map_get(&trace->on_host, value->name);
    if (!copy) {
        copy = pool_copy(trace->pool, value, sizeof *value);
        copy->data = pool_alloc(trace->pool, value_bytes(value), 1);
        map_put(&trace->on_host, value->name, copy);
    }
    memcpy((void *)copy->data, data, value_bytes(value));
}

static void check_device_value(void *user, int invocation, const TracedValue *device) {
    Trace *trace = user;
    const Value *host = device->name ? map_get(&trace->on_host, device->name) : NULL;
    if (invocation != trace->sample || !host || value_bytes(host) != device->data.size) return;
    trace->compared++;
    if (trace->first_wrong || agrees(host, host->data, device->data.data, trace->exact)) return;
    // The device may know the layer by another label, as it does the last of an NPU region.
    Node *layer = pool_copy(trace->pool, host->producer, sizeof *layer);
    if (device->label && strcmp(device->label, node_label(layer)) != 0)
        layer->origin.path =
            pool_format(trace->pool, "%s, in %s", node_label(layer), device->label);
    trace->first_wrong = layer;
}

// Runs one sample again, layer by layer. With state, it needs the samples before it too.
static const Node *first_differing_layer(const Compiled *model, const Firmware *firmware,
                                         Calls calls, int sample, int *compared) {
    const Graph *graph = model->graph;
    bool stateful = user_port_count(&graph->inputs) < graph->inputs.count;
    calls = calls_with_same_inputs(model, stateful ? (Calls){calls.items, sample + 1}
                                                   : (Calls){calls.items + sample, 1});
    Trace trace = {model->pool, !computes_in_float(graph), calls.count - 1, {model->pool}};
    call_on_host(model, calls, keep_host_value, &trace);
    DeviceRun run = device_run_of(model, calls);
    run.built = firmware;
    run.observe = check_device_value;
    run.user = &trace;
    device_run(model->pool, &run);
    *compared = trace.compared;
    return trace.first_wrong;
}

static bool check_device(Report *report, const Compiled *model, Calls host, Calls device) {
    DeviceRun run = device_run_of(model, device);
    DeviceResult result = device_run(model->pool, &run);
    int sample = first_differing_sample(model, host, device), compared;
    const Node *layer =
        first_differing_layer(model, &result.firmware, host, MAX(sample, 0), &compared);
    bool equal = sample < 0 && !layer;
    json_object_set_new(report->facts, "device",
                        json_pack("{sb sI so}", "equals_host", equal, "stack_bytes",
                                  (json_int_t)result.stack_bytes, "first_differing_layer",
                                  json_name(layer ? node_label(layer) : NULL)));
    Writer *out = &report->text;
    write_text(out, "%s the emulated %s (%s kernels) ",
               equal ? "PASS:" : "FAIL:", model->target.cpu->name, isa_names[model->target.isa]);
    if (equal)
        write_text(out, "equals the host %s, on %d sample%s, and in %d layer%s of the first\n",
                   computes_in_float(model->graph) ? "within float rounding" : "bit for bit",
                   host.count, host.count == 1 ? "" : "s", compared, compared == 1 ? "" : "s");
    else
        write_text(out,
                   "differs from the host on sample %d, first at %s (%s); if the folder was "
                   "edited, compile it again\n",
                   MAX(sample, 0), layer ? node_label(layer) : "the output",
                   layer ? node_op_name(layer) : "no earlier layer differs");
    return equal;
}

wick_report *wick_verify(const char *folder, const wick_options *options) {
    Context *cx = options->pool->cx;
    GUARD(cx, NULL);
    if (options->values[OPT_CHECKED].count && path_is_folder(folder))
        fail_usage(cx, "--checked is for the generic runner: wick verify DIR/model.wick");
    Report *report = report_new(cx);
    Compiled model = compiled_open(pool_new(cx), folder, options);
    const char *data_path = options->values[OPT_LABELS].count
                                ? option_required(options, OPT_DATA)
                                : option_text(options, OPT_DATA, NULL);
    const Dataset *data =
        data_path ? open_data(model.pool, data_path, model.graph, model.options) : NULL;
    const Labels *labels = labels_open(&model, data);
    Calls host = data ? calls_from_data(&model, data) : calls_at_random(&model, RANDOM_SAMPLES);
    json_object_set_new(report->facts, "samples", json_integer(host.count));
    call_on_host(&model, host, NULL, NULL);

    if (data)
        compare_with_source(report, &model, labels);
    else
        write_text(&report->text,
                   "The inputs are random. Give --data to compare with the source model too.\n");
    report_accuracy(report, &model, labels, "host", host);
    bool passed = true;
    if (!option_is(options, OPT_ON, "host")) {
        Calls device = calls_with_same_inputs(&model, host);
        passed = check_device(report, &model, host, device);
        report_accuracy(report, &model, labels, "device", device);
    }
    print_accuracies(report);
    json_object_set_new(report->facts, "passed", json_boolean(passed));
    pool_free(model.pool);
    wick_report *result = report_finish(report, passed);
    guard_leave(cx);
    return result;
}
