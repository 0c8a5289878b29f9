#include "emit/report.h"

#include <math.h>
#include <string.h>

#include "base/files.h"
#include "emit/metadata.h"
#include "emit/report_parts.h"

static const char style[] =
    ":root{color-scheme:light dark;--line:#8884;--faint:#8882}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}\n"
    "h1{margin:0;overflow-wrap:anywhere}h2{margin:2rem 0 .5rem}p{margin:.4rem 0}\n"
    ".note,dt,th,small{opacity:.72}.note{overflow-wrap:anywhere}\n"
    "dl{display:flex;flex-wrap:wrap;gap:.6rem;margin:1.2rem 0}\n"
    "dl div{background:var(--faint);border-radius:.4rem;padding:.6rem .9rem;flex:1 1 auto}\n"
    "dd{margin:0;font-size:1.35rem;font-weight:600}dd small{font-size:.8rem;font-weight:400}\n"
    ".table{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:.9rem}\n"
    "th,td{padding:.25rem .5rem;text-align:left;border-bottom:1px solid var(--line)}\n"
    "td.name{overflow-wrap:anywhere;min-width:9rem}tbody tr:hover{background:var(--faint)}\n"
    "td.inner{padding-left:1.5rem}tr.note{overflow-wrap:normal}\n"
    ".n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}\n"
    "td.share{background:linear-gradient(90deg,#4a90d955 var(--share),#0000 0)}\n"
    "i{display:inline-block;width:.7em;height:.7em;margin-left:.4em;background:var(--c)}\n"
    ".c0{--c:#4a90d9}.c1{--c:#e69f00}.c2{--c:#2aa876}.c3{--c:#cc79a7}.c4{--c:#d55e00}"
    ".c5{--c:#8172d6}.input{--c:#888}.scratch{--c:#8883}\n"
    "rect{fill:var(--c);fill-opacity:.6;stroke:var(--c);stroke-width:3}rect:hover{fill-opacity:1}\n"
    "rect.scratch{stroke:#888;stroke-dasharray:10}rect.call{stroke:none}\n"
    "path{stroke:var(--line);stroke-width:3}\n"
    "text{font-size:42px;fill:currentColor;text-anchor:end}\n"
    "text.number{text-anchor:middle;pointer-events:none}\n";

typedef struct {
    Writer out;
    Pool *pool;
    const Plan *plan;
    const json_t *metadata;
    const Noise *noise;
} Page;

static const char *text_at(const Page *page, const json_t *object, const char *key) {
    return html_text(page->pool, json_text_at(object, key));
}

static const char *count_at(const Page *page, const json_t *object, const char *key) {
    return with_commas(page->pool, json_int_at(object, key));
}

static const char *joined(const Page *page, const json_t *list, const char *between) {
    Writer out = {page->pool};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        write_text(&out, "%s%s", i ? between : "",
                   json_is_string(item)
                       ? html_text(page->pool, json_string_value(item))
                       : pool_format(page->pool, "%lld", json_integer_value(item)));
    }
    return written_text(&out);
}

static const char *shape_of(const Page *page, const json_t *object) {
    return joined(page, json_object_get(object, "shape"), "&times;");
}

static const char *ratio_text(const Page *page, const Map *ratios, const char *name) {
    const double *decibels = map_get(ratios, name);
    if (!decibels) return "";
    return *decibels >= 200 ? "exact" : pool_format(page->pool, "%.1f", *decibels);
}

static const MethodNoise *noise_of(const Page *page, int method) {
    bool measured = page->noise && method >= 0 && page->noise->methods[method].samples;
    return measured ? &page->noise->methods[method] : NULL;
}

static void put_cell(Page *page, const char *kind, const char *html) {
    write_text(&page->out, *kind ? "<td class=\"%s\">%s</td>" : "<td%s>%s</td>", kind, html);
}

// Headings end with bars. One that starts with '>' is over numbers.
static void open_table(Page *page, const char *headings) {
    write_text(&page->out, "<div class=\"table\"><table><thead><tr>");
    for (const char *at = headings; *at; at = strchr(at, '|') + 1) {
        write_text(&page->out, *at == '>' ? "<th class=\"n\">" : "<th>");
        at += *at == '>';
        write_text(&page->out, "%.*s</th>", (int)strcspn(at, "|"), at);
    }
    write_text(&page->out, "</tr></thead><tbody>");
}

static void close_table(Page *page) {
    write_text(&page->out, "\n</tbody></table></div>\n");
}

static void put_head(Page *page) {
    const json_t *metadata = page->metadata, *source = json_object_get(metadata, "source");
    const char *file = html_text(page->pool, path_file_name(json_text_at(source, "path")));
    const char *title = *file ? file : text_at(page, metadata, "name"),
               *npu = text_at(page, metadata, "npu");
    write_text(&page->out,
               "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" "
               "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
               "<title>%s: wick report</title>\n<style>\n%s</style>\n<h1>%s</h1>\n"
               "<p class=\"note\">Compiled by wick " WICK_VERSION " for %s (%s kernels)%s%s.",
               title, style, title, text_at(page, metadata, "target"),
               text_at(page, metadata, "isa"), *npu ? " with " : "", npu);
    if (*file) write_text(&page->out, " SHA-256 %s", text_at(page, source, "sha256"));
    write_text(&page->out, "</p>\n");
}

static void put_figure(Page *page, const char *label, const char *value, const char *unit) {
    write_text(&page->out, "<div><dt>%s</dt><dd>%s <small>%s</small></dd></div>\n", label, value,
               unit);
}

static void put_summary(Page *page) {
    const json_t *metadata = page->metadata;
    const Plan *plan = page->plan;
    write_text(&page->out, "<dl id=\"summary\">\n");
    put_figure(page, "Arena", count_at(page, metadata, "arena_bytes"), "bytes");
    if (plan->state_bytes)
        put_figure(page, "State", count_at(page, metadata, "state_bytes"), "bytes");
    for (int i = 0; i < plan->further.count; i++)
        put_figure(page, html_text(page->pool, plan->further.items[i].name),
                   with_commas(page->pool, (int64_t)plan->further.items[i].bytes), "bytes");
    put_figure(page, "Stack, at most", count_at(page, metadata, "stack_bytes"), "bytes");
    put_figure(page, "Flash, at most", count_at(page, metadata, "flash_bytes"), "bytes");
    put_figure(page, "Cycles, estimated",
               with_commas(page->pool, (int64_t)plan->methods.items[0].cycles),
               plan->methods.count > 1 ? "in the first method" : "");
    put_figure(page, "Precision", joined(page, json_object_get(metadata, "precisions"), ", "), "");
    put_figure(page, "Operators", count_at(page, metadata, "cpu_operators"), "on the CPU");
    if (plan->lowered->target.npu)
        put_figure(page, "NPU", count_at(page, metadata, "npu_regions"),
                   json_int_at(metadata, "npu_regions") == 1 ? "region" : "regions");
    write_text(&page->out, "</dl>\n");
}

static void put_port_rows(Page *page, const json_t *ports, const char *direction,
                          const MethodNoise *noise, const Map *ratios) {
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *port = json_array_get(ports, i);
        bool is_float = !strcmp(json_text_at(port, "type"), "float32");
        double scale = json_real_value(json_object_get(port, "scale"));
        write_text(&page->out, "\n<tr><td>%s %zu</td>", direction, i);
        put_cell(page, "name", text_at(page, port, "name"));
        put_cell(page, "", text_at(page, port, "type"));
        put_cell(page, "", shape_of(page, port));
        put_cell(page, "n", is_float ? "" : pool_format(page->pool, "%.6g", scale));
        put_cell(page, "n",
                 is_float ? ""
                          : pool_format(page->pool, "%d", (int)json_int_at(port, "zero_point")));
        if (noise)
            put_cell(page, "n", ratios ? ratio_text(page, ratios, json_text_at(port, "name")) : "");
    }
}

static void put_ports(Page *page, const json_t *method, const MethodNoise *noise) {
    open_table(page, pool_format(page->pool, "Port|Name|Type|Shape|>Scale|>Zero point|%s",
                                 noise ? ">SQNR, dB|" : ""));
    put_port_rows(page, json_object_get(method, "inputs"), "input", noise, NULL);
    put_port_rows(page, json_object_get(method, "outputs"), "output", noise,
                  noise ? &noise->outputs : NULL);
    close_table(page);
}

// The NPU runs a region as one, so its operators have no costs of their own.
static void put_region(Page *page, const Graph *region, const MethodNoise *noise) {
    FOR_EACH_NODE (node, region) {
        const Value *result = node_result(node);
        json_t *dims = json_owned(page->pool, json_ints(result->shape.dims, result->shape.rank));
        write_text(&page->out, "\n<tr class=\"note\"><td></td>");
        put_cell(page, "name inner", html_text(page->pool, node_label(node)));
        put_cell(page, "", html_text(page->pool, node_op_name(node)));
        put_cell(page, "", joined(page, dims, "&times;"));
        put_cell(page, "", html_text(page->pool, node_precision(node)));
        write_text(&page->out, "<td>on the NPU</td><td></td><td></td><td></td><td></td>");
        if (noise)
            put_cell(page, "n",
                     result->name ? ratio_text(page, &noise->results, result->name) : "");
    }
}

static bool is_last_of_its_node(const Plan *plan, int index) {
    const Layer *next = index + 1 < plan->layers.count ? plan->layers.items[index + 1].layer : NULL;
    return !next || next->node != plan->layers.items[index].layer->node;
}

static void put_layer(Page *page, int index, int method) {
    const PlannedLayer *planned = &page->plan->layers.items[index];
    const json_t *layer = json_array_get(json_object_get(page->metadata, "layers"), index);
    const Node *node = planned_node(planned);
    const MethodNoise *noise = noise_of(page, method);
    double share = fmin(planned->cycles / fmax(page->plan->methods.items[method].cycles, 1), 1);
    write_text(&page->out,
               "\n<tr><td class=\"n\">%d<i class=\"c%d\"></i></td>"
               "<td class=\"name\" title=\"%s\">%s</td>",
               index, index % LAYER_COLOURS, text_at(page, layer, "sources"),
               text_at(page, layer, "layer"));
    put_cell(page, "", text_at(page, layer, "operator"));
    put_cell(page, "", shape_of(page, layer));
    put_cell(page, "", text_at(page, layer, "precision"));
    put_cell(page, "", text_at(page, layer, "kernel"));
    put_cell(page, "n", count_at(page, layer, "calls"));
    write_text(&page->out, "<td class=\"n share\" style=\"--share:%.0f%%\">%s</td>", 100 * share,
               count_at(page, layer, "estimated_cycles"));
    put_cell(page, "n", count_at(page, layer, "ram_bytes"));
    put_cell(page, "n", count_at(page, layer, "flash_bytes"));
    bool gives_result = node && is_last_of_its_node(page->plan, index);
    if (noise)
        put_cell(page, "n",
                 gives_result ? ratio_text(page, &noise->results, json_text_at(layer, "result"))
                              : "");
    if (gives_result && node->npu && node->npu->source) put_region(page, node->npu->source, noise);
}

// The mover serves every method, and is listed with the first.
static void put_layers(Page *page, int method) {
    const MethodNoise *noise = noise_of(page, method);
    open_table(page, pool_format(page->pool,
                                 ">#|Layer|Operator|Shape|Precision|Kernel|>Calls|"
                                 ">Cycles, estimated|>Arena|>Flash|%s",
                                 noise ? ">SQNR, dB|" : ""));
    for (int i = 0; i < page->plan->layers.count; i++)
        if (MAX(page->plan->layers.items[i].method, 0) == method) put_layer(page, i, method);
    close_table(page);
    write_text(&page->out,
               "<p class=\"note\">Cycles are the planner's estimates, not measurements; "
               "<code>wick profile</code> models the built firmware. Arena is the "
               "bytes in use while the layer runs. ");
    if (noise)
        write_text(&page->out,
                   "SQNR is against the float model, on %d of the calibration samples.</p>\n",
                   noise->samples);
    else
        write_text(&page->out, "There is no SQNR, since nothing was calibrated.</p>\n");
}

static void put_method(Page *page, int index) {
    const json_t *method = json_array_get(json_object_get(page->metadata, "methods"), index);
    const char *of = page->plan->methods.count > 1
                         ? pool_format(page->pool, ": %s", text_at(page, method, "name"))
                         : "";
    write_text(&page->out, "<h2>Inputs and outputs%s</h2>\n", of);
    put_ports(page, method, noise_of(page, index));
    write_text(&page->out, "<h2>Layers%s</h2>\n", of);
    put_layers(page, index);
    write_text(&page->out, "<h2>The arena over time%s</h2>\n", of);
    draw_arena(&page->out, page->plan, index);
    write_text(
        &page->out,
        "<p class=\"note\">Height is the address in bytes. A box has the colour of the layer "
        "that writes it; inputs are grey, and scratch is dashed. Boxes overlap where a "
        "result overwrites input that is used up. Point at one for its name.</p>\n");
}

static void put_copies(Page *page) {
    const json_t *copies = json_object_get(page->metadata, "copies");
    write_text(&page->out, "<h2>Layout copies</h2>\n");
    if (!json_array_size(copies)) {
        write_text(&page->out, "<p>None: no step only reorders data.</p>\n");
        return;
    }
    open_table(page, "Layer|>Bytes|Held in place by|");
    for (size_t i = 0; i < json_array_size(copies); i++) {
        const json_t *copy = json_array_get(copies, i);
        write_text(&page->out, "\n<tr>");
        put_cell(page, "name", text_at(page, copy, "layer"));
        put_cell(page, "n", count_at(page, copy, "bytes"));
        put_cell(page, "name", text_at(page, copy, "blocked_by"));
    }
    close_table(page);
}

// Null for a layer that runs as fast as the target allows.
static const char *fallback_of(const Page *page, const PlannedLayer *planned, const json_t *layer) {
    const char *source = planned->variant->kernel->source;
    const Node *node = planned_node(planned);
    if (!node || node->op == OP_NPU) return NULL;
    if (!strcmp(json_text_at(layer, "precision"), "float32")) return "computes in float";
    if (source && strstr(source, "portable/") && page->plan->lowered->target.isa > ISA_SCALAR)
        return pool_format(page->pool, "runs in portable C, with no %s kernel",
                           isa_names[page->plan->lowered->target.isa]);
    return NULL;
}

static void put_fallback(Page *page, int *count, const json_t *layer, const char *html) {
    if (!(*count)++) open_table(page, "Layer|Operator|Fallback|");
    write_text(&page->out, "\n<tr>");
    put_cell(page, "name", text_at(page, layer, "layer"));
    put_cell(page, "", text_at(page, layer, "operator"));
    put_cell(page, "name", html);
}

static void put_fallbacks(Page *page) {
    const json_t *layers = json_object_get(page->metadata, "layers");
    int count = 0;
    write_text(&page->out, "<h2>Fallbacks</h2>\n");
    const json_t *offered =
        json_object_get(json_object_get(page->metadata, "delegation"), "operators");
    for (size_t i = 0; i < json_array_size(offered); i++) {
        const json_t *layer = json_array_get(offered, i);
        if (!strcmp(json_text_at(layer, "runs_on"), "cpu"))
            put_fallback(
                page, &count, layer,
                pool_format(page->pool, "not on the NPU: %s", text_at(page, layer, "reason")));
    }
    for (int i = 0; i < page->plan->layers.count; i++) {
        const json_t *layer = json_array_get(layers, i);
        const char *fallback = fallback_of(page, &page->plan->layers.items[i], layer);
        if (fallback) put_fallback(page, &count, layer, fallback);
    }
    if (count)
        close_table(page);
    else
        write_text(&page->out, "<p>None.</p>\n");
}

Bytes emit_report(Pool *pool, const Plan *plan, const json_t *metadata, const Noise *noise) {
    Pool *scratch = pool_new(pool->cx);
    Page page = {{scratch}, scratch, plan, metadata, noise};
    put_head(&page);
    put_summary(&page);
    for (int i = 0; i < plan->methods.count; i++) put_method(&page, i);
    put_copies(&page);
    put_fallbacks(&page);
    write_text(&page.out, "</html>\n");
    Bytes html = {pool_copy(pool, page.out.data, page.out.size + 1), page.out.size};
    pool_free(scratch);
    return html;
}
