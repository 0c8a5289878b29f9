#include "api/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/guard.h"
#include "base/choices.h"

static const wick_option_info option_info[OPTION_COUNT] = {
#define OPTION(enumerator, ...) [enumerator] = {__VA_ARGS__},
#include "api/options.def"
#undef OPTION
};

Options *options_new(Pool *pool) {
    Options *options = NEW(pool, Options);
    options->pool = pool;
    return options;
}

static void check_choice(Pool *pool, const wick_option_info *info, const char *value) {
    Names choices = {0};
    char *rest = pool_string(pool, info->argument);
    for (char *choice; (choice = strtok_r(rest, "|", &rest));) VEC_PUSH(pool, &choices, choice);
    choose(pool->cx, pool_format(pool, "--%s", info->name), value, choices.items, choices.count,
           sizeof *choices.items);
}

void options_set(Options *options, const char *name, const char *value) {
    Pool *pool = options->pool;
    int option = CHOOSE(pool->cx, "option", name, option_info);
    const char *argument = option_info[option].argument;
    if (argument && (!value || !*value))
        fail_usage(pool->cx, "--%s needs a value: %s", name, argument);
    if (!argument && value) fail_usage(pool->cx, "--%s takes no value", name);
    if (argument && strchr(argument, '|')) check_choice(pool, &option_info[option], value);
    if (argument && !strcmp(argument, "BYTES")) parse_bytes(pool->cx, value);
    if (!argument || !strstr(argument, "...")) options->values[option].count = 0;
    VEC_PUSH(pool, &options->values[option], pool_string(pool, value ? value : ""));
}

const char *option_text(const Options *options, Option option, const char *otherwise) {
    return options->values[option].count ? options->values[option].items[0] : otherwise;
}

const char *option_required(const Options *options, Option option) {
    const wick_option_info *info = &option_info[option];
    if (!options->values[option].count)
        fail_usage(options->pool->cx, "--%s %s is missing: %s", info->name, info->argument,
                   info->help);
    return options->values[option].items[0];
}

bool option_is(const Options *options, Option option, const char *value) {
    return options->values[option].count && !strcmp(options->values[option].items[0], value);
}

size_t parse_bytes(Context *cx, const char *text) {
    static const struct {
        const char *suffix;
        double bytes;
    } units[] = {{"", 1},       {"B", 1},       {"K", 1024},     {"KB", 1024},
                 {"KiB", 1024}, {"M", 1 << 20}, {"MB", 1 << 20}, {"MiB", 1 << 20}};
    char *end = NULL;
    double number = strtod(text, &end);
    for (int i = 0; i < COUNT_OF(units); i++) {
        double bytes = number * units[i].bytes;
        if (!strcasecmp(end + strspn(end, " "), units[i].suffix) && bytes >= 1 &&
            bytes <= UINT32_MAX)
            return (size_t)bytes;
    }
    fail_usage(cx, "'%s' is not a size; write bytes as 20000, 64K or 1M", text);
}

size_t option_bytes(const Options *options, Option option) {
    const char *text = option_text(options, option, NULL);
    return text ? parse_bytes(options->pool->cx, text) : 0;
}

int option_numbers(const Options *options, Option option, double *numbers, int most) {
    const char *text = option_text(options, option, NULL);
    int count = 0;
    for (const char *at = text; at && count < most;) {
        char *end = NULL;
        numbers[count] = strtod(at, &end);
        if (end == at || isnan(numbers[count++]) || (*end && *end != ',')) break;
        if (!*end) return count;
        at = end + 1;
    }
    if (!text) return 0;
    const wick_option_info *info = &option_info[option];
    fail_usage(options->pool->cx, "--%s takes %s, not '%s'", info->name, info->argument, text);
}

wick_options *wick_options_new(wick_context *context) {
    GUARD(context, NULL);
    Options *options = options_new(pool_new(context));
    guard_leave(context);
    return options;
}

void wick_options_free(wick_options *options) {
    if (options) pool_free(options->pool);
}

bool wick_options_set(wick_options *options, const char *name, const char *value) {
    GUARD(options->pool->cx, false);
    options_set(options, name, value);
    guard_leave(options->pool->cx);
    return true;
}

const wick_option_info *wick_option_at(int index) {
    return index >= 0 && index < OPTION_COUNT ? &option_info[index] : NULL;
}

const wick_option_info *wick_option_named(wick_context *context, const char *name) {
    GUARD(context, NULL);
    const wick_option_info *info = &option_info[CHOOSE(context, "option", name, option_info)];
    guard_leave(context);
    return info;
}

int wick_choice_named(wick_context *context, const char *kind, const char *name,
                      const char *const *choices, int count) {
    GUARD(context, -1);
    int index = choose(context, kind, name, choices, count, sizeof *choices);
    guard_leave(context);
    return index;
}
