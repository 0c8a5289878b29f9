#include "import/pt2/call.h"

#include <string.h>

#include "import/pt2/expressions.h"

// Beyond any size, and small enough that a sum of two cannot overflow.
enum { INT_LIMIT = 1 << 29 };

void add_result(Call *call, Value *value) {
    VEC_PUSH(call->pool, &call->results, value);
}

void refuse(Call *call, const char *reason) {
    call->refusal = reason;
    fail(call->cx, "%s", reason);
}

void fail_training_mode(const Call *call) {
    fail(call->cx, "the model was exported in training mode; call model.eval() before "
                   "torch.export.export()");
}

void fail_malformed(const Call *call, const char *need) {
    fail_damaged(call->cx, "%s needs %s", json_text(call->cx, call->json, "target"), need);
}

json_t *arg_json(const Call *call, const char *name) {
    const json_t *inputs = json_member(call->cx, call->json, "inputs", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        const char *own = json_text(call->cx, input, "name");
        if (strcmp(own, name) != 0 && (strcmp(own, "input") != 0 || strcmp(name, "self") != 0))
            continue;
        json_t *argument = json_member(call->cx, input, "arg", JSON_OBJECT);
        return json_object_get(argument, "as_none") ? NULL : argument;
    }
    return NULL;
}

static json_t *required(const Call *call, const char *name) {
    json_t *argument = arg_json(call, name);
    if (!argument) fail_malformed(call, pool_format(call->pool, "the argument '%s'", name));
    return argument;
}

Slot *slot_of(const Scope *scope, json_t *argument) {
    json_t *optional = json_object_get(argument, "as_optional_tensor");
    const json_t *tensor = json_object_get(optional ? optional : argument, "as_tensor");
    return tensor ? slot_named(scope, json_text(scope->importer->cx, tensor, "name")) : NULL;
}

bool arg_is_tensor(const Call *call, const char *name) {
    return slot_of(call->scope, arg_json(call, name)) != NULL;
}

Slot *arg_slot(const Call *call, const char *name) {
    Slot *slot = slot_of(call->scope, required(call, name));
    if (!slot) fail_malformed(call, pool_format(call->pool, "a tensor for '%s'", name));
    return slot;
}

Value *slot_value(Call *call, Slot *slot) {
    if (slot->info.problem) refuse(call, slot->info.problem);
    call->b->int64 |= slot->info.source_type == I64;
    return slot_read(call->scope->importer, call->b, slot);
}

Value *arg_tensor(Call *call, const char *name) {
    Value *value = slot_value(call, arg_slot(call, name));
    if (!value) refuse(call, "an input is empty");
    return value;
}

Value *arg_float(Call *call, const char *name) {
    return make_cast(call, arg_tensor(call, name), F32);
}

Value *arg_operand(Call *call, const char *name, Type type) {
    if (arg_is_tensor(call, name)) return make_cast(call, arg_tensor(call, name), type);
    return make_scalar(call, type, number_of(call, required(call, name)));
}

Value *arg_or_filled(Call *call, const char *name, Shape shape, double number) {
    if (!arg_json(call, name)) return build_filled(call->b->graph, F32, shape, number);
    return build_reshape(call->b, arg_float(call, name), shape);
}

Values arg_tensors(Call *call, const char *name) {
    const char *kind;
    const json_t *items = json_union(call->cx, required(call, name), &kind);
    bool optional = !strcmp(kind, "as_optional_tensors");
    require(call, optional || !strcmp(kind, "as_tensors"), "a list of tensors");
    Values values = {0};
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        Slot *slot = optional ? slot_of(call->scope, item)
                              : slot_named(call->scope, json_text(call->cx, item, "name"));
        Value *value = slot ? slot_value(call, slot) : NULL;
        VEC_PUSH(call->pool, &values, value);
    }
    return values;
}

// `kind` starts with as_sym_int, as_sym_bool or as_sym_float, or else `item` is a plain number.
static double read_number(Call *call, const char *kind, json_t *item) {
    static const char *const tables[][2] = {{"as_sym_int", "sym_int_values"},
                                            {"as_sym_bool", "sym_bool_values"},
                                            {"as_sym_float", "sym_float_values"}};
    for (int i = 0; i < COUNT_OF(tables); i++) {
        if (strncmp(kind, tables[i][0], strlen(tables[i][0])) != 0) continue;
        const char *name = json_string_value(json_object_get(item, "as_name"));
        if (name) item = json_object_get(json_object_get(call->scope->json, tables[i][1]), name);
        item = symbol_hint(call->cx, item);
        if (!item) refuse(call, "a number that it needs depends on the data");
    }
    double number;
    if (!json_to_real(item, &number))
        refuse(call, pool_format(call->pool, "it has an argument of the kind %.40s", kind));
    return number;
}

double number_of(Call *call, json_t *argument) {
    Slot *slot = slot_of(call->scope, argument);
    if (slot) {
        const Value *value = slot_value(call, slot);
        require(call, value && value_elements(value) == 1, "one number");
        return element_get(value->type, constant_data(call, value), 0);
    }
    const char *kind;
    json_t *item = json_union(call->cx, argument, &kind);
    return read_number(call, kind, item);
}

double arg_real(Call *call, const char *name, double absent) {
    json_t *argument = arg_json(call, name);
    return argument ? number_of(call, argument) : absent;
}

static int saturated(double number) {
    return (int)fmin(fmax(number, -INT_LIMIT), INT_LIMIT);
}

int arg_int(Call *call, const char *name, int absent) {
    return saturated(arg_real(call, name, absent));
}

bool arg_flag(Call *call, const char *name, bool absent) {
    return arg_real(call, name, absent) != 0;
}

const char *arg_text(const Call *call, const char *name, const char *absent) {
    const json_t *argument = arg_json(call, name);
    return argument ? json_text(call->cx, argument, "as_string") : absent;
}

Reals arg_reals(Call *call, const char *name) {
    Reals numbers = {0};
    json_t *argument = arg_json(call, name);
    if (!argument) return numbers;
    const char *kind;
    json_t *items = json_union(call->cx, argument, &kind);
    if (!json_is_array(items)) VEC_PUSH(call->pool, &numbers, read_number(call, kind, items));
    for (size_t i = 0; i < json_array_size(items); i++)
        VEC_PUSH(call->pool, &numbers, read_number(call, kind, json_array_get(items, i)));
    return numbers;
}

Ints arg_ints(Call *call, const char *name) {
    Reals reals = arg_reals(call, name);
    Ints numbers = {0};
    for (int i = 0; i < reals.count; i++) VEC_PUSH(call->pool, &numbers, saturated(reals.items[i]));
    return numbers;
}

int checked_axis(const Call *call, int axis, int rank) {
    rank = MAX(rank, 1); // PyTorch lets a scalar have the axis 0
    require(call, axis >= -rank && axis < rank, "a valid axis");
    return axis < 0 ? axis + rank : axis;
}

int arg_axis(Call *call, const char *name, int absent, int rank) {
    return checked_axis(call, arg_int(call, name, absent), rank);
}
