// Applies the --precision rules to each layer.
#include <fnmatch.h>
#include <string.h>

#include "base/choices.h"
#include "ir/arithmetic_rows.h"
#include "quant/draft.h"

typedef struct {
    const char *glob; // null for the whole model
    Type type;
    bool used;
} Rule;

static Rule parse_rule(Pool *pool, const char *text) {
    static const struct {
        const char *name;
        Type type;
    } levels[] = {{"int8", I8}, {"int16", I16}, {"float32", F32}};
    const char *equals = strrchr(text, '=');
    Rule rule = {
        .type = levels[CHOOSE(pool->cx, "precision", equals ? equals + 1 : text, levels)].type};
    if (equals) rule.glob = pool_format(pool, "%.*s", (int)(equals - text), text);
    return rule;
}

// A module's path also selects everything inside it.
static bool matches_path(Pool *pool, const char *glob, const char *path) {
    for (char *rest = pool_string(pool, path), *end = rest; end; end = strrchr(rest, '.')) {
        if (end != rest) *end = '\0';
        if (!fnmatch(glob, rest, 0)) return true;
        if (*rest == '.') break;
    }
    return false;
}

// An entry matches in full, or by what follows its last dot.
static bool matches_list(Pool *pool, const char *glob, const char *list) {
    char *rest = NULL;
    for (char *entry = strtok_r(pool_string(pool, list), ",", &rest); entry;
         entry = strtok_r(NULL, ",", &rest)) {
        const char *dot = strrchr(entry, '.');
        if (!fnmatch(glob, entry, 0) || (dot && !fnmatch(glob, dot + 1, 0))) return true;
    }
    return false;
}

// There may be several globs, with commas between, as in the label of a fused layer.
static bool matches(Pool *pool, const char *globs, const Origin *origin) {
    if (!globs) return true;
    char *rest = NULL;
    for (char *glob = strtok_r(pool_string(pool, globs), ",", &rest); glob;
         glob = strtok_r(NULL, ",", &rest))
        if ((origin->path && matches_path(pool, glob, origin->path)) ||
            (origin->types && matches_list(pool, glob, origin->types)) ||
            (origin->name && matches_list(pool, glob, origin->name)))
            return true;
    return false;
}

static bool would_overflow_int8(const Node *node) {
    int length = shape_last(&node_input(node, 0)->shape);
    if (node->op == OP_MATMUL) return length > INT32_MAX / (255 * 255);
    return (node->op == OP_LAYER_NORM || node->op == OP_RMS_NORM) && length > MAX_NORM_CHANNELS;
}

static void assign_precision(Draft *draft, Pool *scratch, const Node *node, Rule *rules) {
    Facts *facts = node_facts(draft, node);
    facts->precision = I8;
    for (Rule *rule = rules; rule < rules + draft->options->precision_count; rule++) {
        if (!matches(scratch, rule->glob, &node->origin)) continue;
        rule->used = facts->pinned = true;
        facts->precision = rule->type;
    }
    if (facts->precision == I8 && would_overflow_int8(node)) facts->precision = I16;
    bool inverts = node->op == OP_SOFTMAX && node->attributes.alpha < 0; // which no table can
    if (node->op == OP_CUSTOM || node->op == OP_NPU || inverts) facts->precision = F32;
}

void assign_precisions(Draft *draft) {
    Pool *scratch = pool_new(draft->pool->cx);
    int count = draft->options->precision_count;
    Rule *rules = NEW_ARRAY(scratch, Rule, count);
    for (int i = 0; i < count; i++) rules[i] = parse_rule(scratch, draft->options->precisions[i]);
    draft->precision = I8;
    for (int i = 0; i < count; i++)
        if (!rules[i].glob) draft->precision = rules[i].type;
    const Node *example = NULL;
    for (int i = 0; i < draft->program->methods.count; i++) {
        FOR_EACH_NODE (node, draft->program->methods.items[i]) {
            assign_precision(draft, scratch, node, rules);
            if (!example || (!is_filter(example) && is_filter(node))) example = node;
        }
    }
    for (int i = 0; i < count; i++)
        if (rules[i].glob && !rules[i].used)
            fail(scratch->cx,
                 "--precision '%s' matches no layer; give a module's class, or its path, such as "
                 "'%s'. `wick inspect` lists them",
                 draft->options->precisions[i], example ? node_label(example) : "*");
    pool_free(scratch);
}
