#include "emit/c_parts.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_TEXT = 120, MAX_NAME = 48 };

void put(Source *source, const char *pattern, ...) {
    Writer named = {source->out.pool};
    for (const char *at = pattern; *at;) {
        size_t length = strcspn(at, "@^");
        write_bytes(&named, at, length);
        at += length;
        if (*at)
            write_text(&named, "%s",
                       *at++ == '@' ? source->name : in_capitals(named.pool, source->name));
    }
    va_list arguments;
    va_start(arguments, pattern);
    write_text_list(&source->out, written_text(&named), arguments);
    va_end(arguments);
}

const char *in_capitals(Pool *pool, const char *text) {
    char *copy = pool_string(pool, text);
    for (char *at = copy; *at; at++) *at = (char)toupper((unsigned char)*at);
    return copy;
}

static bool is_alphanumeric(char c) {
    return c > 0 && c < 127 && isalnum((unsigned char)c);
}

bool is_identifier(const char *text) {
    bool is_valid = isalpha((unsigned char)*text);
    for (; *text; text++) is_valid &= is_alphanumeric(*text) || *text == '_';
    return is_valid;
}

const char *plain_text(Pool *pool, const char *text) {
    char *copy = pool_format(pool, "%.*s", MAX_TEXT, text ? text : "");
    for (char *at = copy; *at; at++)
        if (!is_alphanumeric(*at) && !strchr(" .,:;-+=/()[]'", *at)) *at = '_';
    return copy;
}

const char *identifier_part(Pool *pool, const char *text) {
    char *part = pool_alloc(pool, MAX_NAME + 2, 1);
    int length = 0;
    for (const char *at = text ? text : ""; *at && length < MAX_NAME; at++) {
        if (!is_alphanumeric(*at)) continue;
        if (length && !is_alphanumeric(at[-1])) part[length++] = '_';
        part[length++] = *at;
    }
    return length ? part : NULL;
}

// A name that is unusable, or that could give another's symbols, yields to the method's number.
const char *method_infix(Pool *pool, const Program *program, int method) {
    static const char *const reserved[] = {"input_", "output_", "wick", "method"};
    if (!method) return "";
    Graph *const *methods = program->methods.items;
    const char *part = identifier_part(pool, methods[method]->name);
    for (int i = 0; part && i < COUNT_OF(reserved); i++)
        if (!strncasecmp(part, reserved[i], strlen(reserved[i]))) part = NULL;
    for (int i = 1; part && i < method; i++) {
        const char *other = identifier_part(pool, methods[i]->name);
        if (other && !strcasecmp(part, other)) part = NULL;
    }
    return part ? pool_format(pool, "_%s", part) : pool_format(pool, "_method%d", method);
}

const char *memory_parameters(Pool *pool, const Plan *plan, bool with_types) {
    const char *type = with_types ? "void *" : "";
    Writer out = {pool};
    write_text(&out, "%sarena", type);
    if (plan->state_bytes) write_text(&out, ", %sstate", type);
    for (int i = 0; i < plan->further.count; i++)
        write_text(&out, ", %s%s_memory", type, plan->further.items[i].name);
    return written_text(&out);
}

void check_model_name(Context *cx, const char *name) {
    // NAME.h lies on the include path, where it must not hide a header that the firmware needs.
    static const char *const taken[] = {"assert",  "board",   "ctype",  "errno",  "features",
                                        "float",   "limits",  "math",   "newlib", "stdarg",
                                        "stdbool", "stddef",  "stdint", "stdio",  "stdlib",
                                        "string",  "strings", "time",   "wick"};
    if (!is_identifier(name) || strlen(name) > MAX_NAME)
        fail_usage(cx,
                   "'%s' cannot name a model; use a letter, then up to %d letters, digits and "
                   "underscores",
                   name, MAX_NAME - 1);
    for (int i = 0; i < COUNT_OF(taken); i++)
        if (!strcasecmp(name, taken[i]) || !strncasecmp(name, "wick_", strlen("wick_")))
            fail_usage(cx, "the name '%s' clashes with a header; choose another", name);
}
