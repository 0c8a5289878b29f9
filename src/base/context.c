#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"

Context *context_new(void) {
    Context *cx = calloc(1, sizeof *cx);
    if (cx) cx->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (cx && cx->locale) return cx;
    free(cx);
    return NULL;
}

void context_free(Context *cx) {
    if (!cx) return;
    pools_free_since(cx, 0);
    freelocale(cx->locale);
    free(cx);
}

// Composed apart from cx->error, which the arguments may quote.
static void set_error(Context *cx, const char *message, va_list arguments) {
    char text[ERROR_BYTES] = "";
    for (int i = 0; i < cx->subject_count && i < MAX_SUBJECTS; i++) {
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%.1000s: ", cx->subjects[i]);
    }
    size_t used = strlen(text);
    vsnprintf(text + used, sizeof text - used, message, arguments);
    memcpy(cx->error, text, sizeof text);
}

void fail(Context *cx, const char *message, ...) {
    va_list arguments;
    va_start(arguments, message);
    set_error(cx, message, arguments);
    va_end(arguments);
    cx->usage_error = false;
    fail_again(cx);
}

void fail_usage(Context *cx, const char *message, ...) {
    va_list arguments;
    va_start(arguments, message);
    set_error(cx, message, arguments);
    va_end(arguments);
    cx->usage_error = true;
    fail_again(cx);
}

void fail_again(Context *cx) {
    Guard *guard = cx->guard;
    if (!guard) { // only a test calls the internals without a guard
        fprintf(stderr, "wick: %s\n", cx->error);
        abort();
    }
    guard_leave(cx);
    cx->subject_count = guard->subject_count;
    pools_free_since(cx, guard->first_pool);
    longjmp(guard->jump, 1);
}

void subject_push(Context *cx, const char *subject) {
    if (cx->subject_count < MAX_SUBJECTS) cx->subjects[cx->subject_count] = subject;
    cx->subject_count++;
}

void subject_pop(Context *cx) {
    cx->subject_count--;
}

void note(Context *cx, const char *message, ...) {
    if (!cx->on_note) return;
    char text[ERROR_BYTES];
    va_list arguments;
    va_start(arguments, message);
    vsnprintf(text, sizeof text, message, arguments);
    va_end(arguments);
    cx->on_note(cx->user, text);
}

void progress(Context *cx, const char *task, int done, int total) {
    if (cx->on_progress) cx->on_progress(cx->user, task, done, total);
}

Guard *guard_enter(Context *cx, Guard *guard) {
    guard->outer = cx->guard;
    guard->first_pool = cx->pools_made;
    guard->subject_count = cx->subject_count;
    guard->outer_locale = uselocale(cx->locale);
    cx->guard = guard;
    return guard;
}

void guard_leave(Context *cx) {
    uselocale(cx->guard->outer_locale);
    cx->guard = cx->guard->outer;
}
