// Checks the quantised outputs against the float ones, and raises layers to int16 until they pass.
#include "quant/compare.h"
#include "quant/sensitivity.h"

enum { FEWEST_CHECKED = 4, SPARE_DECIBELS = 3 };

typedef struct {
    Draft *draft;
    const Program *source;
    Sampling sampling;
    Type *precisions; // by value id, as the user left them
    Suspects suspects;
} Search;

typedef struct {
    Program *program;
    double sqnr; // of the worst output
    const char *output;
} Trial;

// Class indices and masks have no noise to speak of, so the scores behind them stand in.
static bool makes_decisions(const Program *program) {
    for (int i = 0; i < program->methods.count; i++) {
        FOR_EACH_NODE (node, program->methods.items[i])
            if (is_decision(node)) return true;
    }
    return false;
}

static void consider(Trial *trial, Pool *pool, const Fidelity *fidelity) {
    if (fidelity->signal == 0 || sqnr_of(fidelity) >= trial->sqnr) return;
    trial->sqnr = sqnr_of(fidelity);
    trial->output = pool_string(pool, fidelity->name);
}

static void consider_method(Trial *trial, Pool *pool, const Graph *graph,
                            const Comparison *comparison) {
    for (int i = 0; i < comparison->outputs.count; i++)
        if (graph->outputs.items[i].source_type == F32 ||
            is_quantised(&graph->outputs.items[i].value->quant))
            consider(trial, pool, &comparison->outputs.items[i]);
    for (int i = 0; i < comparison->layers.count; i++) {
        const Fidelity *layer = &comparison->layers.items[i];
        const Node *user = layer->node ? value_only_user(node_result(layer->node)) : NULL;
        if (is_decision(user)) consider(trial, pool, layer);
    }
}

static Trial try_draft(const Search *search) {
    Trial trial = {lower_draft(search->draft), INFINITY};
    Pool *pool = pool_new(search->draft->pool->cx);
    const Comparison *comparisons = compare_methods(
        pool, search->source, trial.program, search->sampling, makes_decisions(search->source));
    for (int i = 0; i < trial.program->methods.count; i++)
        consider_method(&trial, search->draft->pool, trial.program->methods.items[i],
                        &comparisons[i]);
    pool_free(pool);
    return trial;
}

static bool is_in(const Draft *draft, const Value *value, const Group *group) {
    return facts_of(draft, value)->group == group;
}

// A group is 16 bits wide throughout once its makers make that and its users take it.
static void raise_around(const Draft *draft, const Group *group) {
    FOR_EACH_DRAFT_NODE (node, draft) {
        Facts *facts = node_facts(draft, node);
        const Value *result = node_result(node);
        bool involved =
            is_in(draft, result, group) && (!has_free_result(node) || result->output_uses);
        for (int i = 0; i < node->inputs.count; i++)
            involved |= is_in(draft, node_input(node, i), group);
        if (involved && !facts->pinned && facts->precision == I8) facts->precision = I16;
    }
}

static Trial try_raising(const Search *search, int count) {
    Draft *draft = search->draft;
    for (int id = 0; id < draft->values.count; id++)
        draft->facts[id].precision = search->precisions[id];
    for (int i = 0; i < count; i++) raise_around(draft, search->suspects.items[i].group);
    return try_draft(search);
}

static const char *suspect_names(const Search *search, int most) {
    LayerNames names = {{search->draft->pool}};
    for (int i = 0; i < MIN(most, search->suspects.count) && names.count < NAMED_LAYERS; i++)
        name_layer(&names, search->suspects.items[i].label);
    return written_text(&names.text);
}

// With activations at their widest, the layers to blame are those where the signal falls furthest.
static const char *lossy_names(const Search *search, const Trial *trial) {
    Pool *pool = search->draft->pool;
    const Comparison *comparisons =
        compare_methods(pool, search->source, trial->program, search->sampling, true);
    Suspects losses = {0};
    for (int i = 0; i < trial->program->methods.count; i++) {
        double least = 200;
        for (int at = 0; at < comparisons[i].layers.count; at++) {
            const Fidelity *layer = &comparisons[i].layers.items[at];
            if (!layer->node || sqnr_of(layer) >= least) continue;
            double added = pow(10, -sqnr_of(layer) / 10) - pow(10, -least / 10);
            VEC_PUSH(pool, &losses,
                     (Suspect){.label = node_label(layer->node), .noise = added, .order = at});
            least = sqnr_of(layer);
        }
    }
    sort_suspects(&losses);
    Search named = *search;
    if (losses.count) named.suspects = losses;
    return suspect_names(&named, INT32_MAX);
}

static int raised_layers(const Search *search) {
    int count = 0;
    FOR_EACH_DRAFT_NODE (node, search->draft)
        count += node_facts(search->draft, node)->precision !=
                     search->precisions[node_result(node)->id] &&
                 op_info[node->op].quant != QUANT_SAME;
    return count;
}

// The best that int16 can do, which must be enough.
static double widest_sqnr(const Search *search) {
    double wanted = search->draft->options->min_sqnr;
    Trial trial = try_raising(search, search->suspects.count);
    bool raised = raised_layers(search);
    if (trial.sqnr < wanted)
        fail(search->draft->pool->cx,
             "the output '%s' has a signal-to-noise ratio of %.1f dB%s, below --min-sqnr %g. The "
             "layers that lose most are: %s. Give them --precision 'LAYER=%s', calibrate on more "
             "typical data, or lower --min-sqnr",
             trial.output, trial.sqnr, raised ? " even with 16-bit activations" : "", wanted,
             raised ? lossy_names(search, &trial) : suspect_names(search, search->suspects.count),
             raised ? "float32" : "int16");
    program_free(trial.program);
    return trial.sqnr;
}

// Grows the count until it passes, and then halves the gap.
static Trial raise_fewest(const Search *search, const Trial *first) {
    double wanted = search->draft->options->min_sqnr;
    // The fewest that just pass on these samples would fall short on others.
    double aim = widest_sqnr(search) - 1;
    aim = CLAMP(aim, wanted, wanted + SPARE_DECIBELS);
    int failing = 0, passing = -1, raised = 0, all = search->suspects.count;
    Trial best = {0};
    while (passing < 0 || passing - failing > 1 + passing / 16) {
        int count = passing < 0 ? MIN(4 * failing + 1, all) : (failing + passing) / 2;
        Trial trial = try_raising(search, count);
        if (trial.sqnr >= aim || count == all) {
            program_free(best.program);
            best = trial, passing = count, raised = raised_layers(search);
        } else {
            program_free(trial.program);
            failing = count;
        }
    }
    note(search->draft->pool->cx,
         "the output '%s' had %.1f dB, below --min-sqnr %g, so %d %s int16, around: %s",
         first->output, first->sqnr, wanted, raised,
         raised == 1 ? "layer now takes" : "layers now take", suspect_names(search, passing));
    return best;
}

Program *lower_accurately(Draft *draft, const Program *source) {
    for (int id = 0; id < draft->values.count; id++)
        if (draft->facts[id].needed == I16) raise_around(draft, draft->facts[id].group);
    if (draft->options->min_sqnr == -INFINITY) return lower_draft(draft);
    int limit = affordable_samples(draft, FEWEST_CHECKED);
    Search search = {draft, source, draft_sampling(draft, "checking accuracy", limit)};
    Trial trial = try_draft(&search);
    if (trial.sqnr < draft->options->min_sqnr) {
        program_free(trial.program);
        search.precisions = NEW_ARRAY(draft->pool, Type, draft->values.count);
        for (int id = 0; id < draft->values.count; id++)
            search.precisions[id] = draft->facts[id].precision;
        search.suspects = rank_suspects(draft);
        trial = raise_fewest(&search, &trial);
    }
    if (trial.output)
        note(draft->pool->cx, "signal-to-noise ratio against float, on calibration data: %.1f dB",
             trial.sqnr);
    return trial.program;
}
