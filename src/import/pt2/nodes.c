// Walks a graph's nodes, imports each by its row in the tables, and binds the results to their
// names.
#include <stdio.h>
#include <string.h>

#include "base/writer.h"
#include "import/pt2/call.h"
#include "import/pt2/expressions.h"

typedef struct {
    const char *name; // such as "add_.Tensor"
    const Operator *row;
    Aliasing aliasing;
    bool in_place;
} Target;

void add_operators(Map *index, const Operator *table) {
    for (const Operator *row = table; row->names; row++)
        map_put_words(index, row->names, (void *)row);
}

Map operator_index(Pool *pool) {
    const Operator *const tables[] = {
        activation_operators, angle_operators,    arithmetic_operators, attention_operators,
        control_operators,    creation_operators, image_operators,      index_operators,
        matrix_operators,     norm_operators,     quantised_operators,  recurrent_operators,
        reduction_operators,  resize_operators,   shape_operators};
    Map index = {pool};
    for (int i = 0; i < COUNT_OF(tables); i++) add_operators(&index, tables[i]);
    return index;
}

static bool ends_with(const char *text, int length, const char *suffix) {
    int start = length - (int)strlen(suffix);
    return start > 0 && !strncmp(text + start, suffix, strlen(suffix));
}

static const char *without_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) != 0 ? text : text + strlen(prefix);
}

// The row of the name, with `suffix` cut from before its overload. Null if there is none.
static const Operator *row_without(const Importer *importer, const char *name, const char *suffix) {
    int length = (int)strcspn(name, ".");
    if (!ends_with(name, length, suffix)) return NULL;
    return map_get(
        importer->operators,
        pool_format(importer->pool, "%.*s%s", length - (int)strlen(suffix), name, name + length));
}

static Target find_target(const Importer *importer, const char *full_name) {
    char *name = pool_string(importer->pool,
                             without_prefix(without_prefix(full_name, "torch.ops."), "aten."));
    if (ends_with(name, (int)strlen(name), ".default")) *strrchr(name, '.') = '\0';
    int length = (int)strcspn(name, ".");
    bool augmented = !strncmp(name, "__i", 3); // such as __iand__
    Target target = {name, map_get(importer->operators, name)};
    target.in_place = augmented || (ends_with(name, length, "_") && !ends_with(name, length, "__"));
    if (!target.row) target.row = row_without(importer, name, "_");
    if (target.row) target.aliasing = target.row->aliasing;
    if (!target.row) target.row = row_without(importer, name, "_copy");
    // transpose_ and its like change the view and leave the memory alone.
    if (target.aliasing != FRESH) target.in_place = false;
    return target;
}

// The stack has "key,path,class" for each module, with ";" between. A path may hold commas too.
static Origin read_origin(const Call *call, const char *name) {
    Pool *pool = call->b->graph->pool;
    const json_t *metadata = json_object_get(call->json, "metadata");
    const char *stack = json_string_value(json_object_get(metadata, "nn_module_stack"));
    Origin origin = {pool_string(pool, name)};
    if (!stack) return origin;
    Writer types = {call->pool};
    const char *path = NULL;
    char *rest;
    for (char *module = strtok_r(pool_string(call->pool, stack), ";", &rest); module;
         module = strtok_r(NULL, ";", &rest)) {
        char *type = strrchr(module, ',');
        if (!type) continue;
        *type++ = '\0';
        write_text(&types, types.size ? ",%s" : "%s",
                   strrchr(type, '.') ? strrchr(type, '.') + 1 : type);
        char *comma = strchr(module, ',');
        while (comma && comma[1] == ' ') comma = strchr(comma + 1, ',');
        if (comma) path = comma + 1;
    }
    origin.path = pool_string(pool, path);
    origin.types = pool_string(pool, written_text(&types));
    return origin;
}

// Adds the names of the tensors that an argument or a result holds.
static void collect_names(const Call *call, json_t *argument, Names *names) {
    const char *kind;
    json_t *item = json_union(call->cx, argument, &kind);
    if (!strcmp(kind, "as_tensor")) VEC_PUSH(call->pool, names, json_text(call->cx, item, "name"));
    for (size_t i = 0; i < json_array_size(item); i++) {
        json_t *element = json_array_get(item, i);
        if (!strcmp(kind, "as_tensors"))
            VEC_PUSH(call->pool, names, json_text(call->cx, element, "name"));
        if (!strcmp(kind, "as_optional_tensors")) collect_names(call, element, names);
    }
}

static void read_outputs(Call *call) {
    const json_t *outputs = json_member(call->cx, call->json, "outputs", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(outputs); i++)
        collect_names(call, json_array_get(outputs, i), &call->outputs);
    if (call->outputs.count) call->result = declared_tensor(call->scope, call->outputs.items[0]);
}

// Sizes and conditions are read from their hints where they are used.
static bool gives_only_symbols(const Call *call) {
    json_t *first = json_array_get(json_object_get(call->json, "outputs"), 0);
    if (!first || call->outputs.count) return false;
    const char *kind;
    json_union(call->cx, first, &kind);
    return !strncmp(kind, "as_sym_", strlen("as_sym_"));
}

static bool gives_only_empty_tensors(const Call *call) {
    for (int i = 0; i < call->outputs.count; i++)
        if (!declared_tensor(call->scope, call->outputs.items[i]).empty) return false;
    return call->outputs.count > 0;
}

static const char *layer_name(const Call *call) {
    const Origin *origin = &call->b->origin;
    return origin->path && *origin->path ? origin->path : origin->name;
}

// Such as "model.py:12", for a node that is in no submodule. Otherwise its layer.
static const char *place_in_source(const Call *call) {
    const json_t *metadata = json_object_get(call->json, "metadata");
    const char *trace = json_string_value(json_object_get(metadata, "stack_trace")), *frame = NULL;
    for (; trace && (trace = strstr(trace, "File \"")); trace++) frame = trace;
    char path[256], line[16];
    if (layer_name(call) == call->b->origin.path || !frame ||
        sscanf(frame, "File \"%255[^\"]\", line %15[0-9]", path, line) != 2)
        return layer_name(call);
    return pool_format(call->pool, "%s:%s", path_file_name(path), line);
}

// Stands in for the results that are missing, so that the import goes on to find other gaps.
static Gap *leave_gap(Call *call, const Target *target, const char *reason) {
    Importer *importer = call->scope->importer;
    Names names = {0};
    const json_t *inputs = json_member(call->cx, call->json, "inputs", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(inputs); i++)
        collect_names(call, json_object_get(json_array_get(inputs, i), "arg"), &names);
    Values operands = {0};
    bool is_consequence = false;
    for (int i = 0; i < names.count; i++) {
        Slot *slot = slot_named(call->scope, names.items[i]);
        is_consequence |= target->row && slot->info.problem && slot->storage->gap;
        Value *operand = slot_read(importer, call->b, slot);
        if (operand) VEC_PUSH(call->pool, &operands, operand);
    }

    Node *node = node_insert(importer->graph, NULL, OP_CUSTOM, ATTRIBUTES());
    for (int i = 0; i < operands.count; i++)
        node_add_input(importer->graph, node, operands.items[i]);
    for (int i = call->results.count; i < call->outputs.count; i++) {
        TensorInfo info = declared_tensor(call->scope, call->outputs.items[i]);
        Value *result = NULL;
        if (!info.empty) {
            result = value_new(importer->graph, info.type, info.shape, (Quant){0});
            node_add_output(importer->graph, node, result);
        }
        add_result(call, result);
    }
    Gap *gap = NEW(call->pool, Gap);
    *gap =
        (Gap){target->name, reason, place_in_source(call), node, .is_consequence = is_consequence};
    VEC_PUSH(call->pool, &importer->gaps, gap);
    return gap;
}

static void check_results(Call *call) {
    require(call, call->results.count <= call->outputs.count, "more results");
    for (int i = 0; i < call->results.count; i++) {
        TensorInfo info = declared_tensor(call->scope, call->outputs.items[i]);
        Value **result = &call->results.items[i];
        if (info.problem) refuse(call, info.problem);
        if (info.empty) continue;
        if (!*result || !shape_equal(&(*result)->shape, &info.shape))
            fail_malformed(call, "arguments that agree with its result");
        if ((*result)->type != info.type) *result = make_cast(call, *result, info.type);
    }
}

// False if the operator refused the node.
static bool try_row(Call *call, const Operator *row) {
    Guard guard;
    if (CATCH(call->cx, &guard)) {
        if (!call->refusal) fail_again(call->cx);
        call->results.count = 0;
        return false;
    }
    if (call->result.problem) refuse(call, call->result.problem);
    call->variant = row->variant;
    Value *last = row->import(call);
    if (last) add_result(call, last);
    check_results(call);
    guard_leave(call->cx);
    return true;
}

// For an operator with no row, where the remedy is not plain from its name. Otherwise null.
static const char *known_remedy(const char *name) {
    static const char random[] =
        "it is random; call model.eval() first, or make the noise an input",
                      simulated[] = "it simulates quantisation; export the result of convert_pt2e, "
                                    "or the float model",
                      spectrum[] = "its result is complex; compute the spectrum before the model, "
                                   "or as a convolution";
    static const char *const remedies[][2] = {
        {"bernoulli", random},        {"rand", random},
        {"fake_quantize", simulated}, {"fused_moving_avg_obs", simulated},
        {"stft", spectrum},           {"fft_", spectrum},
        {"_fft_", spectrum}};
    for (int i = 0; i < COUNT_OF(remedies); i++)
        if (without_prefix(name, remedies[i][0]) != name) return remedies[i][1];
    return NULL;
}

// Null unless the node has results that it could not give.
static Gap *translate(Call *call, const Target *target) {
    if (target->row && try_row(call, target->row)) {
        if (call->forwarded.count || call->results.count == call->outputs.count) return NULL;
        return leave_gap(call, target,
                         call->refusal ? call->refusal : "only its first result can be used");
    }
    Gap *gap = leave_gap(call, target, target->row ? call->refusal : known_remedy(target->name));
    const char *full_name = json_text(call->cx, call->json, "target");
    bool is_aten = without_prefix(full_name, "torch.ops.aten.") != full_name;
    gap->has_effects = !call->outputs.count || !is_aten || arg_json(call, "out");
    return gap;
}

static bool shares_memory(Call *call, const Target *target) {
    if (target->aliasing != VIEW_IF_POSSIBLE) return target->aliasing == VIEW;
    const TensorInfo *self = &arg_slot(call, "self")->info;
    return self->dtype == call->result.dtype && same_element_order(self, &call->result) &&
           !arg_flag(call, "copy", false);
}

static void bind_in_place(Call *call, const Target *target) {
    Slot *self = arg_slot(call, "self");
    Value *contents = call->results.items[0];
    require(call,
            contents && shape_equal(&contents->shape, &self->info.shape) &&
                contents->type == self->info.type,
            "a result like its first argument");
    name_value(call->scope->importer, contents, call->outputs.items[0]);
    if (!slot_write(call->scope->importer, call->b, self, contents))
        leave_gap(call, target, "it writes to an overlapping or irregular view")->has_effects =
            true;
    map_put(&call->scope->slots, call->outputs.items[0], self);
}

static void bind_results(Call *call, const Target *target, Gap *gap) {
    const Slot *viewed = !gap && shares_memory(call, target) ? arg_slot(call, "self") : NULL;
    for (int i = 0; i < call->outputs.count; i++) {
        const char *name = call->outputs.items[i];
        if (i < call->forwarded.count) {
            map_put(&call->scope->slots, name, call->forwarded.items[i]);
            continue;
        }
        Value *value = call->results.items[i];
        Slot *slot = slot_define(call->scope, name, value);
        if (value) name_value(call->scope->importer, value, name);
        if (value && gap && value->producer == gap->stand_in) slot->storage->gap = gap;
        if (!viewed) continue;
        slot->storage = viewed->storage;
        slot->base = viewed->base;
    }
}

static void import_node(Scope *scope, json_t *json) {
    Importer *importer = scope->importer;
    Builder builder = {importer->graph};
    Call call = {importer->cx, importer->pool, scope, json, &builder};
    Target target = find_target(importer, json_text(call.cx, json, "target"));
    read_outputs(&call);
    if (gives_only_symbols(&call)) return;
    if (gives_only_empty_tensors(&call)) {
        for (int i = 0; i < call.outputs.count; i++)
            slot_define(scope, call.outputs.items[i], NULL);
        return;
    }
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!name) name = call.outputs.count ? call.outputs.items[0] : target.name;
    builder.origin = read_origin(&call, name);
    builder.int64 = call.result.source_type == I64;

    subject_push(call.cx, layer_name(&call));
    Gap *gap = translate(&call, &target);
    if (target.in_place && call.results.count == 1 && !call.result.problem &&
        (!gap || shape_equal(&call.result.shape, &arg_slot(&call, "self")->info.shape))) {
        bind_in_place(&call, &target);
    } else {
        bind_results(&call, &target, gap);
    }
    subject_pop(call.cx);
}

void import_nodes(Scope *scope) {
    const json_t *nodes = json_member(scope->importer->cx, scope->json, "nodes", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(nodes); i++)
        import_node(scope, json_array_get(nodes, i));
}
