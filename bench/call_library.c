// call_library COMMAND PATH [OPTION VALUE]...: one command through libwick, for commands.py.
#include <stdio.h>
#include <string.h>

#include "wick/commands.h"

static const struct {
    const char *name;
    wick_report *(*run)(const char *path, const wick_options *options);
} commands[] = {{"compile", wick_compile},
                {"run", wick_run},
                {"verify", wick_verify},
                {"profile", wick_profile},
                {"inspect", wick_inspect}};

static bool passes(wick_context *context, int count, char **words) {
    wick_options *options = wick_options_new(context);
    for (int i = 3; i + 1 < count; i += 2)
        if (!wick_options_set(options, words[i], words[i + 1])) return false;
    for (size_t i = 0; count > 2 && i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(commands[i].name, words[1]) != 0) continue;
        const wick_report *report = commands[i].run(words[2], options);
        return report && report->passed;
    }
    return false;
}

int main(int count, char **words) {
    wick_context *context = wick_context_new();
    bool passed = passes(context, count, words);
    if (!passed) fprintf(stderr, "it failed: %s\n", wick_error(context));
    wick_context_free(context);
    return !passed;
}
