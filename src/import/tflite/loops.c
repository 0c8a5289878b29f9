// WHILE, which is how Keras 3 writes its recurrent layers. It is unrolled, so the number of steps
// must follow from constants.
#include "import/tflite/importer.h"

enum { MAX_STEPS = 1024 };

static Importer *open_part(Importer *im, int option) {
    Importer *part = tflite_open_subgraph(im->file, im->graph, option_int(im, option, 0));
    part->known = im->known;
    return part;
}

// The part keeps its constants from step to step, so that the steps share their weights.
static Values run_part(Importer *part, Values carried) {
    FlatVector inputs = subgraph_vector(part, SUBGRAPH_INPUTS);
    FlatVector outputs = subgraph_vector(part, SUBGRAPH_OUTPUTS);
    if (inputs.count != carried.count) fail(part->cx, "its parts must take what it carries");
    for (int i = 0; i < inputs.count; i++) {
        int64_t tensor = flat_int_at(inputs, i);
        Tensor declared = tensor_declared(part, tensor);
        if (declared.type != carried.items[i]->type)
            fail(part->cx, "its parts must take the types that it carries");
        part->values[tensor] = keep_codes(part, carried.items[i], declared);
    }
    part->step++;
    tflite_convert_operators(part);
    Values results = {0};
    for (int i = 0; i < outputs.count; i++)
        VEC_PUSH(part->file->scratch, &results, tensor_value(part, flat_int_at(outputs, i)));
    return results;
}

static bool goes_on(Importer *condition, Values carried) {
    Values results = run_part(condition, carried);
    if (results.count != 1 || results.items[0]->type != BOOL || !results.items[0]->data)
        fail(condition->cx, "its number of steps depends on the data");
    return *(const uint8_t *)results.items[0]->data;
}

CONVERTER(while_loop) {
    enum { CONDITION, BODY };
    if (im->step) fail(im->cx, "it is inside another loop");
    Importer *condition = open_part(im, CONDITION), *body = open_part(im, BODY);
    condition->operator_name = body->operator_name = im->operator_name; // for remarks
    Values carried = {0};
    for (int i = 0; i < im->inputs.count; i++)
        VEC_PUSH(im->file->scratch, &carried, operand(im, i));
    while (goes_on(condition, carried)) {
        if (body->step == MAX_STEPS) fail(im->cx, "it is over the limit of %d steps", MAX_STEPS);
        carried = run_part(body, carried);
        if (im->file->unsupported.kinds.count) break; // one step has shown what is missing
    }
    if (carried.count != im->outputs.count) fail(im->cx, "it must give what it carries");
    if (!roll_up_cells(im, carried, body->step))
        tflite_remark(im, "is unrolled, so its code and weights grow with its number of steps");
    for (int i = 0; i < carried.count; i++) set_result(im, i, carried.items[i]);
}
