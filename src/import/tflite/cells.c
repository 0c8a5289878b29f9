// Finds an LSTM or a GRU in the steps of an unrolled loop, and puts the IR's own loop in its place.
#include <ctype.h>
#include <string.h>

#include "import/tflite/importer.h"
#include "ir/query.h"

// A step's new h, in prefix notation: + - * are binary, s is sigmoid, t is tanh, and a digit takes
// that gate of what follows. A capital is any value, the same each time, and "=C" names what
// follows.
typedef struct {
    Op op;
    int gates;
    const char *pattern;
} Kind;
static const Kind kinds[] = {
    {OP_LSTM, 4, "*t=C+*s0Xt2X*s1XPs3X"},
    {OP_GRU, 3, "+*t+*2Hs+1X1H2X-K=Zs+0X0H*ZP"},
};

typedef struct {
    const Kind *kind;
    Value *named['Z' + 1];
} Match;

static const char *match(Match *m, const char *pattern, Value *value);

static const char *match_name(Match *m, const char *pattern, Value *value) {
    Value **named = &m->named[(int)*pattern];
    if (!*named) *named = value;
    return *named == value ? pattern + 1 : NULL;
}

static const char *match_operands(Match *m, const char *pattern, Value *value, Op op) {
    const Node *node = made_by(value, op);
    for (int first = 0; node && !has_clamp(node) && first < (op == OP_SUB ? 1 : 2); first++) {
        Match trial = *m;
        const char *rest = match(&trial, pattern, node_input(node, first));
        if (!rest || !(rest = match(&trial, rest, node_input(node, 1 - first)))) continue;
        *m = trial;
        return rest;
    }
    return NULL;
}

static const char *match_function(Match *m, const char *pattern, Value *value, Function function) {
    const Node *node = made_by(value, OP_FUNCTION);
    bool fits = node && node->attributes.function == function && !has_clamp(node);
    return fits ? match(m, pattern, node_input(node, 0)) : NULL;
}

static const char *match_gate(Match *m, const char *pattern, Value *value, int gate) {
    const Node *node = made_by(value, OP_SLICE);
    if (!node || value->shape.rank != 2) return NULL;
    int batch = value->shape.dims[0], units = value->shape.dims[1];
    const Attributes *a = &node->attributes;
    bool fits = shape_equal(&node_input(node, 0)->shape, &SHAPE(batch, m->kind->gates * units)) &&
                a->begin[1] == gate * units && a->step[0] == 1 && a->step[1] == 1;
    return fits ? match(m, pattern, node_input(node, 0)) : NULL;
}

// What is left of the pattern after its first expression, or null if the value is not that.
static const char *match(Match *m, const char *pattern, Value *value) {
    if (isupper(*pattern)) return match_name(m, pattern, value);
    switch (*pattern) {
    case '=': return match_name(m, pattern + 1, value) ? match(m, pattern + 2, value) : NULL;
    case '+': return match_operands(m, pattern + 1, value, OP_ADD);
    case '-': return match_operands(m, pattern + 1, value, OP_SUB);
    case '*': return match_operands(m, pattern + 1, value, OP_MUL);
    case 's': return match_function(m, pattern + 1, value, FN_SIGMOID);
    case 't': return match_function(m, pattern + 1, value, FN_TANH);
    default: return match_gate(m, pattern + 1, value, *pattern - '0');
    }
}

// A linear layer's input, weights and bias, and perhaps a constant that is added to its result.
enum { OPERAND, WEIGHTS, BIAS, ADDEND, SHARE_PARTS };
typedef struct {
    Value *parts[SHARE_PARTS];
} Share;

typedef struct {
    Share input, hidden;
    Value *h, *c, *previous_c;
} Step;

// Sorts the terms of a sum into the shares. A constant goes to `own`, which is one of them.
static bool read_terms(Step *step, Share *own, Value *sum, int depth) {
    const Node *add = made_by(sum, OP_ADD), *linear = made_by(sum, OP_LINEAR);
    if (sum->data && sum->shape.rank <= 1 && !own->parts[ADDEND]) return (own->parts[ADDEND] = sum);
    if (add && depth && !has_clamp(add))
        return read_terms(step, own, node_input(add, 0), depth - 1) &&
               read_terms(step, own, node_input(add, 1), depth - 1);
    if (!linear || has_clamp(linear)) return false;
    Share *share = made_by(node_input(linear, 0), OP_GATHER) ? &step->input : &step->hidden;
    if (share->parts[OPERAND]) return false;
    for (int i = OPERAND; i <= BIAS; i++) share->parts[i] = node_input(linear, i);
    return true;
}

static bool read_gru_terms(Step *step, const Match *m) {
    const Value *one = m->named['K'];
    return one && one->data && value_elements(one) == 1 &&
           element_get(one->type, one->data, 0) == 1 &&
           read_terms(step, &step->input, m->named['X'], 1) && step->input.parts[OPERAND] &&
           !step->hidden.parts[OPERAND] && read_terms(step, &step->hidden, m->named['H'], 1) &&
           step->hidden.parts[OPERAND] == m->named['P'];
}

static bool read_step(const Kind *kind, Value *h, Step *step) {
    Match m = {kind};
    if (h->type != F32 || !match(&m, kind->pattern, h)) return false;
    *step = (Step){.h = h, .c = m.named['C'], .previous_c = m.named['C'] ? m.named['P'] : NULL};
    bool has_terms =
        step->c ? read_terms(step, &step->input, m.named['X'], 2) : read_gru_terms(step, &m);
    return has_terms && step->input.parts[OPERAND] && step->hidden.parts[OPERAND];
}

static bool same_constants(const Share *a, const Share *b) {
    for (int i = WEIGHTS; i < SHARE_PARTS; i++) {
        const Value *x = a->parts[i], *y = b->parts[i];
        if (x != y &&
            !(x && y && x->data && y->data && x->type == y->type &&
              shape_equal(&x->shape, &y->shape) && !memcmp(x->data, y->data, value_bytes(x))))
            return false;
    }
    return true;
}

// The sequence [count,B,C], if the step reads that position of it. Otherwise null.
static Value *sequence_of(const Step *step, int position, int count) {
    const Node *gather = step->input.parts[OPERAND]->producer;
    Value *sequence = node_input(gather, 0);
    const Value *index = node_input(gather, 1);
    bool fits = !gather->attributes.axis && sequence->shape.rank == 3 &&
                sequence->shape.dims[0] == count && !index->shape.rank && index->data &&
                *(const int32_t *)index->data == position;
    return fits ? sequence : NULL;
}

// From the last step back to the first, each of which must feed the next.
static bool read_steps(const Kind *kind, Value *h, Step *steps, int count) {
    const Step *last = &steps[count - 1];
    for (int i = count - 1; i >= 0; h = steps[i--].hidden.parts[OPERAND]) {
        Step *step = &steps[i];
        if (!read_step(kind, h, step) || !sequence_of(step, i, count) ||
            sequence_of(step, i, count) != sequence_of(last, count - 1, count) ||
            !same_constants(&step->input, &last->input) ||
            !same_constants(&step->hidden, &last->hidden) ||
            (step != last && step->c != step[1].previous_c))
            return false;
    }
    return true;
}

// Keras has a GRU's update gate before its reset gate.
static Value *in_gate_order(const Builder *b, const Kind *kind, Value *x) {
    if (kind->op == OP_LSTM) return x;
    int units = x->shape.dims[0] / kind->gates;
    Value *gates[3];
    for (int i = 0; i < COUNT_OF(gates); i++) gates[i] = build_slice(b, x, 0, i * units, units);
    return BUILD(b, OP_CONCAT, ATTRIBUTES(), gates[1], gates[0], gates[2]);
}

static Value *whole_bias(const Builder *b, const Kind *kind, const Share *share) {
    Value *bias = share->parts[BIAS];
    if (share->parts[ADDEND]) bias = BUILD(b, OP_ADD, ATTRIBUTES(), bias, share->parts[ADDEND]);
    return in_gate_order(b, kind, bias);
}

static Node *build_loop(const Builder *b, const Kind *kind, const Step *first, int count) {
    Value *weights = in_gate_order(b, kind, first->input.parts[WEIGHTS]);
    Value *shares = BUILD(b, OP_LINEAR, ATTRIBUTES(), sequence_of(first, 0, count), weights,
                          whole_bias(b, kind, &first->input));
    weights = in_gate_order(b, kind, first->hidden.parts[WEIGHTS]);
    Value *inputs[] = {shares, weights, whole_bias(b, kind, &first->hidden),
                       first->hidden.parts[OPERAND], first->previous_c};
    return build_node(b, kind->op, ATTRIBUTES(), inputs, COUNT_OF(inputs) - !first->previous_c);
}

static Value *before_reshape(Value *value) {
    return made_by(value, OP_RESHAPE) ? node_input(value->producer, 0) : value;
}

// Which of the loop's results has the same numbers as `value`, or -1.
static int result_like(Value *value, const Step *steps, int count) {
    value = before_reshape(value);
    if (value == steps[count - 1].h) return 1;
    if (value == steps[count - 1].c) return 2;
    const Node *list = made_by(value, OP_CONCAT);
    if (!list || list->attributes.axis || list->inputs.count != count) return -1;
    for (int i = 0; i < count; i++)
        if (before_reshape(node_input(list, i)) != steps[i].h) return -1;
    return 0;
}

static void replace_results(const Builder *b, const Node *loop, Values results, const Step *steps,
                            int count) {
    for (int i = 0; i < results.count; i++) {
        int which = result_like(results.items[i], steps, count);
        if (which >= 0)
            results.items[i] =
                build_reshape(b, loop->outputs.items[which], results.items[i]->shape);
    }
}

bool roll_up_cells(Importer *im, Values results, int count) {
    Step *steps = NEW_ARRAY(im->file->scratch, Step, count);
    for (int i = 0; count && i < results.count; i++) {
        for (const Kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
            if (!read_steps(kind, results.items[i], steps, count)) continue;
            replace_results(im->b, build_loop(im->b, kind, steps, count), results, steps, count);
            return true;
        }
    }
    return false;
}
