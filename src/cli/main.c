// The command line: arguments in, a report out. It uses the public headers alone.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "wick/commands.h"

enum { SUCCESS, FAILURE, WRONG_USAGE };

typedef struct {
    const char *name, *operand, *summary, *example;
    wick_report *(*run)(const char *path, const wick_options *options);
} Command;

static const Command commands[] = {
    {"compile", "MODEL", "turn a .pt2, .tflite, .pte or .wick model into a folder of C",
     "model.pt2 --target cortex-m55 --calibrate samples.npy -o out", wick_compile},
    {"run", "DIR", "run a compiled model, or DIR/model.wick, on the host or an emulator",
     "out --input x.npy --output y.npy --on qemu", wick_run},
    {"verify", "DIR", "compare the source model, the host and the device, layer by layer",
     "out --data samples.npy --labels labels.npy", wick_verify},
    {"profile", "DIR", "list modelled cycles, RAM and flash for each layer", "out", wick_profile},
    {"inspect", "MODEL|DIR", "list operators, shapes and copies, or what is unsupported",
     "model.pt2", wick_inspect},
    {"runtime", "DIR|CPU", "write the loader for .wick files, with a model's kernels or all",
     "cortex-m55 -o firmware/wick", wick_runtime},
    {0},
};

typedef struct {
    const Command *command;
    wick_context *context;
    wick_options *options;
    const char *path;
    bool json;
} Invocation;

static bool reads(const Command *command, const wick_option_info *option) {
    size_t length = strlen(command->name);
    for (const char *at = option->commands; (at = strstr(at, command->name)); at += length)
        if (at[length] == ' ' || !at[length]) return true;
    return false;
}

static void print_commands(FILE *out) {
    fputs("usage: wick COMMAND [OPTIONS]\n\n", out);
    for (const Command *command = commands; command->name; command++)
        fprintf(out, "  %-8s %-10s %s\n", command->name, command->operand, command->summary);
    fputs("\nexamples:\n", out);
    for (const Command *command = commands; command->name; command++)
        fprintf(out, "  wick %s %s\n", command->name, command->example);
    fputs("\n'wick COMMAND --help' lists a command's options, and 'wick --version' the release.\n",
          out);
}

static void print_options(const Command *command) {
    printf("usage: wick %s %s [OPTIONS]\n%s\n\n", command->name, command->operand,
           command->summary);
    const wick_option_info *option;
    for (int i = 0; (option = wick_option_at(i)); i++) {
        if (!reads(command, option)) continue;
        int width = printf("  --%s %s", option->name, option->argument ? option->argument : "");
        printf("%*s%s\n", width < 36 ? 36 - width : 1, "", option->help);
    }
    printf("  %-34s%s\n\nexample: wick %s %s\n", "--json", "print the report as JSON",
           command->name, command->example);
}

__attribute__((format(printf, 1, 2))) static int wrong_usage(const char *message, ...) {
    va_list arguments;
    va_start(arguments, message);
    fputs("wick: ", stderr);
    vfprintf(stderr, message, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    return WRONG_USAGE;
}

static int library_error(const wick_context *context) {
    fprintf(stderr, "%swick: %s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", wick_error(context));
    return wick_error_is_usage(context) ? WRONG_USAGE : FAILURE;
}

static void show_note(void *user, const char *text) {
    (void)user;
    fprintf(stderr, "%s\n", text);
}

static void show_progress(void *user, const char *task, int done, int total) {
    (void)user;
    fputs("\r\033[K", stderr);
    if (done < total) fprintf(stderr, "%s %d/%d", task, done, total);
}

// Takes --name, --name VALUE or --name=VALUE from the front of `*words`.
static int take_option(Invocation *call, char ***words) {
    char *word = **words, *value = strchr(word, '=');
    if (value) *value++ = '\0';
    const char *name = strcmp(word, "-o") ? word + strspn(word, "-") : "output";
    const wick_option_info *option = wick_option_named(call->context, name);
    if (!option) return library_error(call->context);
    if (!reads(call->command, option))
        return wrong_usage("--%s is not an option of %s, but of: %s", name, call->command->name,
                           option->commands);
    const char *next = (*words)[1];
    if (option->argument && !value && next && strncmp(next, "--", 2) != 0) value = *++*words;
    return wick_options_set(call->options, name, value) ? SUCCESS : library_error(call->context);
}

static int take_arguments(Invocation *call, char **words) {
    int status = SUCCESS;
    for (; *words && status == SUCCESS; words++) {
        if (!strcmp(*words, "--json"))
            call->json = true;
        else if (**words == '-')
            status = take_option(call, &words);
        else if (!call->path)
            call->path = *words;
        else
            status = wrong_usage("%s takes one %s, but got '%s' and '%s'", call->command->name,
                                 call->command->operand, call->path, *words);
    }
    if (status != SUCCESS || call->path) return status;
    return wrong_usage("%s is missing, as in: wick %s %s", call->command->operand,
                       call->command->name, call->command->example);
}

static int execute(Invocation *call, char **words) {
    wick_context_listen(call->context, show_note, isatty(STDERR_FILENO) ? show_progress : NULL,
                        NULL);
    call->options = wick_options_new(call->context);
    if (!call->options) return library_error(call->context);
    int status = take_arguments(call, words);
    if (status != SUCCESS) return status;
    const wick_report *report = call->command->run(call->path, call->options);
    if (!report) return library_error(call->context);
    fputs(call->json ? report->json : report->text, stdout);
    return report->passed && !fflush(stdout) ? SUCCESS : FAILURE;
}

static int unknown_command(wick_context *context, const char *name) {
    enum { COUNT = sizeof commands / sizeof *commands - 1 };
    const char *names[COUNT];
    for (int i = 0; i < COUNT; i++) names[i] = commands[i].name;
    wick_choice_named(context, "command", name, names, COUNT);
    return library_error(context);
}

static bool asks_for_help(char **words) {
    for (; *words; words++)
        if (!strcmp(*words, "--help") || !strcmp(*words, "-h")) return true;
    return false;
}

int main(int count, char **words) {
    const char *first = count > 1 ? words[1] : "";
    if (!strcmp(first, "--version")) return printf("wick %s\n", wick_version()) < 0;
    const Command *command = commands;
    while (command->name && strcmp(command->name, first) != 0) command++;
    if (asks_for_help(words) || !strcmp(first, "help")) {
        command->name ? print_options(command) : print_commands(stdout);
        return SUCCESS;
    }
    if (!*first) {
        print_commands(stderr);
        return WRONG_USAGE;
    }
    Invocation call = {command, wick_context_new()};
    if (!call.context) return FAILURE;
    int status = command->name ? execute(&call, words + 2) : unknown_command(call.context, first);
    wick_context_free(call.context);
    return status;
}
