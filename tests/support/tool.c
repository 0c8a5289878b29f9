#include "support/tool.h"

#include <stdio.h>

static void print_line(void *user, const char *text) {
    (void)user;
    fprintf(stderr, "%s\n", text);
}

int tool_main(void (*run)(Pool *pool, char **arguments, int count), int argc, char **argv) {
    Context *cx = context_new();
    cx->on_note = print_line;
    Guard guard;
    if (CATCH(cx, &guard)) {
        int status = cx->usage_error ? 2 : 1;
        print_line(NULL, cx->error);
        context_free(cx);
        return status;
    }
    run(pool_new(cx), argv + 1, argc - 1);
    guard_leave(cx);
    context_free(cx);
    return 0;
}
