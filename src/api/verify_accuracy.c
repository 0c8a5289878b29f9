#include <stdlib.h>
#include <string.h>

#include "api/verify.h"
#include "emit/metadata.h"
#include "quant/compare.h"
#include "quant/ports.h"

struct Labels {
    double *classes;
    int each; // for one sample: more than one for a batch
};

const Labels *labels_open(const Compiled *model, const Dataset *data) {
    const char *path = option_text(model->options, OPT_LABELS, NULL);
    if (!path) return NULL;
    Context *cx = model->pool->cx;
    subject_push(cx, path);
    NpyArray array = npy_open(model->pool, path);
    if (!user_port_count(&model->graph->outputs))
        fail(cx, "the method has no output to hold against labels");
    Shape shape = port_source_shape(model->graph->outputs.items);
    uint64_t batch = shape.rank > 1 ? shape.dims[0] : 1;
    if (array.elements != batch * data->count)
        fail(cx, "there are %llu labels for %llu samples; give one class number for each",
             (unsigned long long)array.elements, (unsigned long long)batch * data->count);
    Labels *labels = NEW(model->pool, Labels);
    *labels = (Labels){NEW_ARRAY(model->pool, double, array.elements), (int)batch};
    npy_read(&array, 0, array.elements, labels->classes);
    // A single number may be the class itself, and so bounds nothing.
    int classes = shape_elements(&shape) / labels->each;
    for (uint64_t i = 0; i < array.elements; i++) {
        double label = labels->classes[i];
        if (label != floor(label) || (classes > 1 && (label < 0 || label >= classes)))
            fail(cx, "label %llu is %g; give whole class numbers, counted from 0 as the scores are",
                 (unsigned long long)i, label);
    }
    subject_pop(cx);
    return labels;
}

// One score stands for two classes, and a plain integer is the class itself.
static double predicted_class(const Value *value, const void *data, int first, int count) {
    double top = element_get(value->type, data, first);
    if (count == 1 && (value->type == F32 || is_quantised(&value->quant))) {
        const Node *last = value->producer;
        bool is_probability =
            value->type == F32
                ? last && last->op == OP_FUNCTION && last->attributes.function == FN_SIGMOID
                : value->quant.zero_point == type_info[value->type].min;
        double real =
            value->type == F32 ? top : (top - value->quant.zero_point) * value->quant.scale;
        return real > (is_probability ? 0.5 : 0);
    }
    int best = 0;
    for (int i = 1; i < count; i++)
        if (element_get(value->type, data, first + i) >
            element_get(value->type, data, first + best))
            best = i;
    return count == 1 ? top : best;
}

void report_accuracy(Report *report, const Compiled *model, const Labels *labels, const char *where,
                     Calls calls) {
    if (!labels) return;
    const Value *scores = model->graph->outputs.items[0].value;
    int classes = value_elements(scores) / labels->each, total = calls.count * labels->each,
        right = 0;
    for (int i = 0; i < total; i++)
        right += predicted_class(scores, calls.items[i / labels->each].outputs[0],
                                 i % labels->each * classes, classes) == labels->classes[i];
    json_object_update_recursive(
        report->facts,
        json_owned(report->pool, json_pack("{s{sf}}", "accuracy", where, (double)right / total)));
}

void print_accuracies(Report *report) {
    json_t *accuracies = json_object_get(report->facts, "accuracy"), *share;
    const char *where, *lead = "top-1 accuracy:";
    json_object_foreach(accuracies, where, share) {
        write_text(&report->text, "%s %s %.2f%%", lead, where, 100 * json_real_value(share));
        lead = ",";
    }
    if (accuracies) write_text(&report->text, "\n");
}

// Null, with the reason in the report, if the file is gone or is no longer the one compiled.
static Program *source_program(Report *report, const Compiled *model) {
    const char *path = model->program->source_path;
    Program *source = path && path_exists(path) ? load_program(model->pool->cx, path) : NULL;
    if (source) pool_adopt(model->pool, source->pool);
    if (!source || !model->program->source_hash ||
        strcmp(source->source_hash, model->program->source_hash) != 0) {
        write_text(&report->text,
                   "The source model %s is missing or has changed, so only host and device are "
                   "compared.\n",
                   path ? path : "");
        return NULL;
    }
    PassManager *manager = pass_manager_new(model->pool->cx, model->target);
    pass_manager_run(manager, STAGE_PREPARE, source);
    pass_manager_free(manager);
    return source;
}

static int by_loss(const void *a, const void *b) {
    double left = json_real_value(json_object_get(*(json_t *const *)a, "loss_db"));
    double right = json_real_value(json_object_get(*(json_t *const *)b, "loss_db"));
    return (left < right) - (left > right);
}

static void print_worst_layers(Report *report, const json_t *layers) {
    enum { SHOWN = 3 };
    size_t count = json_array_size(layers);
    json_t **sorted = NEW_ARRAY(report->pool, json_t *, count);
    for (size_t i = 0; i < count; i++) sorted[i] = json_array_get(layers, i);
    qsort(sorted, count, sizeof(json_t *), by_loss);
    for (size_t i = 0; i < MIN(count, SHOWN); i++) {
        double loss = json_real_value(json_object_get(sorted[i], "loss_db"));
        if (loss > 0.05)
            write_text(&report->text, "%s %s (%.1f dB)",
                       i ? "," : "\nlosing most to quantisation:", json_text_at(sorted[i], "layer"),
                       loss);
    }
    write_text(&report->text, "\n");
}

// A layer's loss is how far it falls below the worst of what it reads, unless all that is exact.
static json_t *layers_json(const Compiled *model, const Comparison *comparison) {
    double *reached = NEW_ARRAY(model->pool, double, model->graph->value_ids);
    const Fidelity **measured = NEW_ARRAY(model->pool, const Fidelity *, model->graph->node_ids);
    for (int i = 0; i < model->graph->value_ids; i++) reached[i] = INFINITY;
    for (int i = 0; i < comparison->layers.count; i++)
        if (comparison->layers.items[i].node)
            measured[comparison->layers.items[i].node->id] = &comparison->layers.items[i];
    json_t *layers = json_array();
    FOR_EACH_NODE (node, model->graph) {
        double before = INFINITY;
        for (int i = 0; i < node->inputs.count; i++)
            before = fmin(before, reached[node_input(node, i)->id]);
        const Fidelity *own = measured[node->id];
        reached[node_result(node)->id] = !own ? before : own->noise == 0 ? INFINITY : sqnr_of(own);
        if (!own) continue;
        double after = sqnr_of(own);
        json_t *row = json_pack("{so so so sf}", "layer", json_name(node_label(node)), "operator",
                                json_name(node_op_name(node)), "precision",
                                json_name(node_precision(node)), "sqnr_db", after);
        if (isfinite(before)) json_object_set_new(row, "loss_db", json_real(before - after));
        json_array_append_new(layers, row);
    }
    return layers;
}

static bool takes_the_same_data(const Graph *source, const Graph *compiled) {
    for (int i = 0; i < user_port_count(&source->inputs); i++)
        if (source->inputs.items[i].source_type != compiled->inputs.items[i].source_type)
            return false;
    return true;
}

void compare_with_source(Report *report, const Compiled *model, const Labels *labels) {
    static const Column columns[] = {{"layer", "layer"},
                                     {"operator", "operator"},
                                     {"precision", "precision"},
                                     {"sqnr_db", "SQNR, dB", "%.1f"},
                                     {"loss_db", "loss, dB", "%.1f"},
                                     {0}};
    Compiled source = *model;
    if (!(source.program = source_program(report, model))) return;
    source.method = program_method_index(source.program, model->graph->name);
    source.graph = source.program->methods.items[source.method];
    if (!takes_the_same_data(source.graph, model->graph)) return;
    const Dataset *data = open_data(model->pool, option_required(model->options, OPT_DATA),
                                    source.graph, model->options);
    Comparison comparison =
        compare_programs(model->pool, source.program, model->program, model->method, data);
    json_t *layers = layers_json(model, &comparison), *outputs = json_array();
    json_object_update_new(report->facts,
                           json_pack("{so so}", "layers", layers, "outputs", outputs));
    report_table(report, layers, columns);
    print_worst_layers(report, layers);
    for (int i = 0; i < comparison.outputs.count; i++) {
        const Fidelity *output = &comparison.outputs.items[i];
        json_array_append_new(outputs, json_pack("{so sf}", "name", json_name(output->name),
                                                 "sqnr_db", sqnr_of(output)));
        if (output->noise == 0)
            write_text(&report->text, "output %d equals the source model's\n", i);
        else
            write_text(&report->text, "output %d: %.1f dB against the source model\n", i,
                       sqnr_of(output));
    }
    if (!labels) return;
    Calls calls = calls_from_data(&source, data);
    call_on_host(&source, calls, NULL, NULL);
    report_accuracy(report, &source, labels,
                    source.graph->outputs.items[0].value->type == F32 ? "float" : "source", calls);
}
