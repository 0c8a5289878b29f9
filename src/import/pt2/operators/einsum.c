// einsum, as a matrix product for each operand after the first.
#include <ctype.h>
#include <string.h>

#include "import/pt2/expressions.h"

// A tensor with a letter for each axis. The axes of an ellipsis get digits, counted from the last.
typedef struct {
    Value *value;
    char letters[MAX_RANK + 1];
} Term;

static bool has_letter(const char *letters, char letter) {
    return strchr(letters, letter) != NULL;
}

static void append_letter(Call *call, char *letters, char letter) {
    if (strlen(letters) == MAX_RANK) refuse(call, "it needs more than 8 axes");
    if (has_letter(letters, letter)) refuse(call, "it takes a diagonal");
    strncat(letters, &letter, 1);
}

// Reads up to the next comma or arrow.
static const char *read_letters(Call *call, const char *text, int rank, char *letters) {
    const char *end = text + strcspn(text, ",-");
    int unnamed = rank;
    for (const char *at = text; at < end; at++) unnamed -= isalpha((unsigned char)*at) != 0;
    for (const char *at = text; at < end; at++) {
        if (isalpha((unsigned char)*at)) append_letter(call, letters, *at);
        while (*at == '.' && unnamed > 0) append_letter(call, letters, (char)('0' + --unnamed));
    }
    require(call, (int)strlen(letters) == rank, "a letter for each axis");
    return end;
}

// With no arrow, the result has the ellipsis and then, sorted, each letter that appears once.
static void implicit_result(Call *call, const Term *terms, int count, char *letters) {
    for (const char *c = "76543210ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"; *c; c++) {
        int uses = 0;
        for (int i = 0; i < count; i++) uses += has_letter(terms[i].letters, *c);
        if (uses == 1 || (uses && isdigit((unsigned char)*c))) append_letter(call, letters, *c);
    }
}

static int size_of(const Term *term, char letter) {
    const char *at = strchr(term->letters, letter);
    return at ? term->value->shape.dims[at - term->letters] : 1;
}

// Sums over the axes that `kept` lacks, and drops them and every unit axis.
static Term simplified(Call *call, Term term, const char *kept) {
    Term result = {0};
    Shape shape = {0};
    for (int axis = 0; term.letters[axis]; axis++) {
        int size = term.value->shape.dims[axis];
        if (size == 1) continue;
        if (has_letter(kept, term.letters[axis])) {
            append_letter(call, result.letters, term.letters[axis]);
            shape.dims[shape.rank++] = size;
        } else {
            term.value = make_reduce(call, OP_SUM, term.value, axis);
        }
    }
    result.value = build_reshape(call->b, term.value, shape);
    return result;
}

// Puts the term's axes in the order of `letters`, which may name axes that it lacks.
static Value *arranged(Call *call, const Term *term, const char *letters, Shape shape) {
    int perm[MAX_RANK] = {0}, rank = 0;
    for (const char *c = letters; *c; c++)
        if (has_letter(term->letters, *c))
            perm[rank++] = (int)(strchr(term->letters, *c) - term->letters);
    return build_reshape(call->b, build_permute(call->b, term->value, perm), shape);
}

static int joint_size(const Term *term, const char *letters) {
    int size = 1;
    for (const char *c = letters; *c; c++) size *= size_of(term, *c);
    return size;
}

static Term contracted(Call *call, Term a, Term b, const char *kept) {
    b = simplified(call, b,
                   pool_format(call->pool, "%s%s", kept, simplified(call, a, a.letters).letters));
    a = simplified(call, a, pool_format(call->pool, "%s%s", kept, b.letters));
    char batch[MAX_RANK + 1] = "", rows[MAX_RANK + 1] = "", inner[MAX_RANK + 1] = "",
                          columns[MAX_RANK + 1] = "";
    for (const char *c = a.letters; *c; c++)
        append_letter(call,
                      !has_letter(b.letters, *c) ? rows
                      : has_letter(kept, *c)     ? batch
                                                 : inner,
                      *c);
    for (const char *c = b.letters; *c; c++)
        if (!has_letter(a.letters, *c)) append_letter(call, columns, *c);

    int count = joint_size(&a, batch), depth = joint_size(&a, inner);
    Value *left = arranged(call, &a, pool_format(call->pool, "%s%s%s", batch, rows, inner),
                           SHAPE(count, joint_size(&a, rows), depth));
    Value *right = arranged(call, &b, pool_format(call->pool, "%s%s%s", batch, inner, columns),
                            SHAPE(count, depth, joint_size(&b, columns)));
    Value *product =
        depth > 1 ? make_matmul(call, left, right) : make_binary(call, OP_MUL, left, right);
    Term result = {0};
    Shape shape = {0};
    for (const char *c = pool_format(call->pool, "%s%s%s", batch, rows, columns); *c; c++) {
        append_letter(call, result.letters, *c);
        shape.dims[shape.rank++] = MAX(size_of(&a, *c), size_of(&b, *c));
    }
    result.value = build_reshape(call->b, product, shape);
    return result;
}

Value *import_einsum(Call *call) {
    Values operands = arg_tensors(call, "tensors");
    if (operands.count > 64) refuse(call, "it has more than 64 operands");
    require(call, operands.count > 0, "an operand");
    Term *terms = NEW_ARRAY(call->pool, Term, operands.count);
    const char *text = arg_text(call, "equation", "");
    for (int i = 0; i < operands.count; i++) {
        if (!operands.items[i]) refuse(call, "an input is empty");
        terms[i].value = make_cast(call, operands.items[i], F32);
        text =
            read_letters(call, text + (*text == ','), terms[i].value->shape.rank, terms[i].letters);
    }
    char result[MAX_RANK + 1] = "";
    if (*text) {
        read_letters(call, text + 1, call->result.shape.rank, result);
    } else {
        implicit_result(call, terms, operands.count, result);
    }

    Term term = terms[0];
    for (int i = 1; i < operands.count; i++) {
        const char *kept = result;
        for (int later = i + 1; later < operands.count; later++)
            kept = pool_format(call->pool, "%s%s", kept, terms[later].letters);
        term = contracted(call, term, terms[i], kept);
    }
    term = simplified(call, term, result);
    return arranged(call, &term, result, call->result.shape);
}
