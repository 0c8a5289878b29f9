#include "plan/flash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/writer.h"

// Of the generated code, with GCC or Clang at -Os and above.
enum { DISPATCHER_BYTES = 640, METHOD_BYTES = 160, LAYER_BYTES = 16, PORT_BYTES = 4 };
enum { BATCHES = 16, LAYERS_NAMED = 3 };

// Several rows of a kernel list may be for one function.
static bool is_same_kernel(const Kernel *a, const Kernel *b) {
    return !strcmp(a->name, b->name);
}

static bool is_in_use(const Plan *plan, const Kernel *kernel) {
    for (int i = 0; i < plan->kernels.count; i++)
        if (is_same_kernel(plan->kernels.items[i], kernel)) return true;
    return false;
}

// What a kernel takes beyond the code that it shares with the plan's other kernels.
static int own_code_bytes(const Plan *plan, const Kernel *kernel) {
    for (int i = 0; kernel->shared && i < plan->kernels.count; i++) {
        const Kernel *other = plan->kernels.items[i];
        if (other->shared == kernel->shared && !is_same_kernel(other, kernel))
            return kernel->code_bytes - kernel->shared->bytes;
    }
    return kernel->code_bytes;
}

static size_t bytes_if_new(Map *seen, Bytes bytes) {
    if (!bytes.size || map_get_bytes(seen, bytes)) return 0;
    map_put_bytes(seen, bytes, seen);
    return ROUND_UP(bytes.size, BLOCK_ALIGN);
}

void count_flash(Pool *pool, Plan *plan) {
    Map seen = {pool};
    size_t total = DISPATCHER_BYTES + ROUND_UP(plan->constant_operands.size, BLOCK_ALIGN) +
                   ROUND_UP(plan->lowered->initial_state.size, BLOCK_ALIGN);
    for (int i = 0; i < plan->layers.count; i++) {
        PlannedLayer *layer = &plan->layers.items[i];
        const Variant *variant = layer->variant;
        layer->flash =
            bytes_if_new(&seen, variant->params) + bytes_if_new(&seen, variant->constants);
        total += layer->flash + LAYER_BYTES;
        if (is_in_use(plan, variant->kernel)) continue;
        total += own_code_bytes(plan, variant->kernel);
        VEC_PUSH(pool, &plan->kernels, variant->kernel);
    }
    for (int m = 0; m < plan->methods.count; m++) {
        const Graph *graph = plan->lowered->methods.items[m].graph;
        total += METHOD_BYTES + plan->methods.items[m].schedule.size +
                 PORT_BYTES * (graph->inputs.count + graph->outputs.count);
    }
    plan->flash_bytes = total;
}

// Giving up a kernel altogether, or the larger constants of one layer.
typedef struct {
    const Kernel *kernel;
    int layer;
    double cycles_per_byte;
} Saving;

static bool is_ruled_out(const Plan *plan, Saving saving, const Variant *variant) {
    if (saving.kernel) return is_same_kernel(variant->kernel, saving.kernel);
    return variant->constants.size >= plan->layers.items[saving.layer].variant->constants.size;
}

static double whole_cost(const Variant *variant) {
    return call_cost(variant, variant->footprint.rows);
}

// The fastest variant that is left, among the kernels in use if there is one.
static const Variant *substitute(const Plan *plan, const Task *task, Saving saving) {
    const Variant *best = NULL;
    for (int i = 0; i < task->variants.count; i++) {
        const Variant *variant = task->variants.items[i];
        if (is_ruled_out(plan, saving, variant)) continue;
        if (!best || (is_in_use(plan, variant->kernel) && !is_in_use(plan, best->kernel)))
            best = variant;
    }
    return best;
}

static double price_of(const Problem *problem, const Plan *plan, Saving saving) {
    double cycles = 0, bytes = saving.kernel ? own_code_bytes(plan, saving.kernel) : 0;
    const Kernel *added = NULL;
    int end = saving.kernel ? problem->tasks.count : saving.layer + 1;
    for (int i = saving.layer; i < end; i++) {
        const Variant *now = plan->layers.items[i].variant;
        if (!is_ruled_out(plan, saving, now)) continue;
        const Variant *next = substitute(plan, &problem->tasks.items[i], saving);
        if (!next) return INFINITY;
        cycles += whole_cost(next) - whole_cost(now);
        bytes += (double)now->constants.size - (double)next->constants.size;
        if (next->kernel == added || is_in_use(plan, next->kernel)) continue;
        added = next->kernel;
        bytes -= own_code_bytes(plan, added);
    }
    return bytes > 0 ? cycles / bytes : INFINITY;
}

static bool apply_saving(Problem *problem, const Plan *plan, Saving saving) {
    bool changed = false;
    int end = saving.kernel ? problem->tasks.count : saving.layer + 1;
    for (Task *task = &problem->tasks.items[saving.layer]; task < problem->tasks.items + end;
         task++) {
        if (!substitute(plan, task, saving)) continue;
        int kept = 0;
        for (int i = 0; i < task->variants.count; i++)
            if (!is_ruled_out(plan, saving, task->variants.items[i]))
                task->variants.items[kept++] = task->variants.items[i];
        changed |= kept < task->variants.count;
        task->variants.count = kept;
    }
    return changed;
}

static int by_price(const void *left, const void *right) {
    const Saving *a = left, *b = right;
    if (a->cycles_per_byte != b->cycles_per_byte)
        return a->cycles_per_byte < b->cycles_per_byte ? -1 : 1;
    return a->layer - b->layer;
}

bool give_up_speed_for_flash(Problem *problem, const Plan *plan) {
    int layers = problem->tasks.count, count = layers + plan->kernels.count;
    Saving *savings = NEW_ARRAY(problem->pool, Saving, count);
    for (int i = 0; i < count; i++) {
        savings[i] = i < layers ? (Saving){.layer = i} : (Saving){plan->kernels.items[i - layers]};
        savings[i].cycles_per_byte = price_of(problem, plan, savings[i]);
    }
    qsort(savings, count, sizeof *savings, by_price);
    int applied = 0;
    for (int i = 0; i < count && isfinite(savings[i].cycles_per_byte); i++) {
        applied += apply_saving(problem, plan, savings[i]);
        if (applied > layers / BATCHES) break;
    }
    return applied > 0;
}

// Layers that are called equally often go by how much of their time is spent on reading weights.
static int by_reading(const void *left, const void *right) {
    const PlannedLayer *a = *(PlannedLayer *const *)left, *b = *(PlannedLayer *const *)right;
    if (a->calls != b->calls) return b->calls - a->calls;
    double rate_a = (double)a->weight_traffic / a->cycles,
           rate_b = (double)b->weight_traffic / b->cycles;
    return rate_a != rate_b ? (rate_a < rate_b ? 1 : -1) : (a < b ? -1 : 1);
}

void choose_sections(Pool *pool, Plan *plan, const Memories *memories) {
    PlannedLayer **layers = NEW_ARRAY(pool, PlannedLayer *, plan->layers.count);
    for (int i = 0; i < plan->layers.count; i++) layers[i] = &plan->layers.items[i];
    qsort(layers, plan->layers.count, sizeof *layers, by_reading);
    Map sections = {pool}; // by contents, since equal weights are stored once
    for (const Memory *memory = memories->items; memory < memories->items + memories->count;
         memory++) {
        size_t left = memory->holds_weights ? memory->bytes : 0;
        for (int i = 0; i < plan->layers.count && left; i++) {
            Bytes weights = layers[i]->variant->constants;
            size_t bytes = ROUND_UP(weights.size, BLOCK_ALIGN);
            if (!bytes || bytes > left || map_get_bytes(&sections, weights)) continue;
            map_put_bytes(&sections, weights, (void *)memory->name);
            left -= bytes;
        }
    }
    for (int i = 0; i < plan->layers.count && sections.count; i++)
        if (layers[i]->variant->constants.size)
            layers[i]->section = map_get_bytes(&sections, layers[i]->variant->constants);
}

static int by_flash(const void *left, const void *right) {
    const PlannedLayer *a = left, *b = right;
    return (a->flash < b->flash) - (a->flash > b->flash);
}

void fail_on_flash(Pool *pool, const Plan *plan, size_t budget, size_t least) {
    PlannedLayer *layers = pool_copy(pool, plan->layers.items, plan->layers.count * sizeof *layers);
    qsort(layers, plan->layers.count, sizeof *layers, by_flash);
    Writer largest = {pool};
    for (int i = 0; i < MIN(plan->layers.count, LAYERS_NAMED); i++)
        if (planned_node(&layers[i]))
            write_text(&largest, "%s %s (%zu bytes)",
                       largest.size ? "," : "; the largest layers are",
                       node_label(layers[i].layer->node), layers[i].flash);
    fail(pool->cx,
         "the model does not fit in %zu bytes of flash; the least that would do is --flash %zu%s",
         budget, least, written_text(&largest));
}
