// Applies the --precision rules to each layer.
#include <fnmatch.h>
#include <string.h>

#include "base/choices.h"
#include "ir/arithmetic_rows.h"
#include "quant/draft.h"

typedef struct {
    const char *glob; // null for the whole model
    const char *text;
    Type type;
    bool used;
} Rule;

typedef VEC(Rule) Rules;

// There may be several globs, with commas between, as in the label of a fused layer.
static void parse_rules(Pool *pool, Rules *rules, const char *text) {
    static const struct {
        const char *name;
        Type type;
    } levels[] = {{"int8", I8}, {"int16", I16}, {"float32", F32}};
    const char *equals = strrchr(text, '=');
    Rule rule = {
        .type = levels[CHOOSE(pool->cx, "precision", equals ? equals + 1 : text, levels)].type};
    if (!equals) VEC_PUSH(pool, rules, rule);
    for (const char *glob = text; equals && glob <= equals; glob += strlen(rule.glob) + 1) {
        int length = (int)MIN(strcspn(glob, ","), (size_t)(equals - glob));
        rule.glob = pool_format(pool, "%.*s", length, glob);
        rule.text = pool_format(pool, "%s%s", rule.glob, equals);
        VEC_PUSH(pool, rules, rule);
    }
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

static bool matches(Pool *pool, const char *glob, const Origin *origin) {
    return !glob || (origin->path && matches_path(pool, glob, origin->path)) ||
           (origin->types && matches_list(pool, glob, origin->types)) ||
           (origin->name && matches_list(pool, glob, origin->name));
}

static bool would_overflow_int8(const Node *node) {
    int length = shape_last(&node_input(node, 0)->shape);
    if (node->op == OP_MATMUL) return length > INT32_MAX / (255 * 255);
    return (node->op == OP_LAYER_NORM || node->op == OP_RMS_NORM) && length > MAX_NORM_CHANNELS;
}

static void assign_precision(Draft *draft, Pool *scratch, const Node *node, Rules *rules) {
    Facts *facts = node_facts(draft, node);
    facts->precision = I8;
    for (int i = 0; i < rules->count; i++) {
        Rule *rule = &rules->items[i];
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
    Rules rules = {0};
    for (int i = 0; i < draft->options->precision_count; i++)
        parse_rules(scratch, &rules, draft->options->precisions[i]);
    draft->precision = I8;
    for (int i = 0; i < rules.count; i++)
        if (!rules.items[i].glob) draft->precision = rules.items[i].type;
    const Node *example = NULL;
    for (int i = 0; i < draft->program->methods.count; i++) {
        FOR_EACH_NODE (node, draft->program->methods.items[i]) {
            assign_precision(draft, scratch, node, &rules);
            if (!example || (!is_filter(example) && is_filter(node))) example = node;
        }
    }
    for (int i = 0; i < rules.count; i++)
        if (rules.items[i].glob && !rules.items[i].used)
            fail(scratch->cx,
                 "--precision '%s' matches no layer; give a module's class, or its path, such as "
                 "'%s'. `wick inspect` lists them",
                 rules.items[i].text, example ? node_label(example) : "*");
    pool_free(scratch);
}
