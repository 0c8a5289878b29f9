// Errors and diagnostics. fail() unwinds to the nearest guard, which frees every pool made since,
// so code between the two neither checks results nor cleans up.
#pragma once

#include <locale.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct wick_context Context;
typedef struct Pool Pool;

typedef struct Guard {
    jmp_buf jump;
    struct Guard *outer;
    uint64_t first_pool;
    int subject_count;
    locale_t outer_locale;
} Guard;

enum { ERROR_BYTES = 16384, MAX_SUBJECTS = 8 };

// A bound on the bytes that a context's pools hold. Zero is none.
typedef struct {
    uint64_t bytes;
    const char *refusal;
} Ceiling;

struct wick_context {
    char error[ERROR_BYTES];
    bool usage_error; // the caller asked for something impossible; no file is at fault
    Guard *guard;
    locale_t locale; // in force under a guard, so that numbers have a decimal point
    const char *subjects[MAX_SUBJECTS];
    int subject_count;
    Pool *newest_pool;
    uint64_t pools_made, pool_bytes;
    Ceiling ceiling;
    const struct wick_custom_op *newest_custom_op; // a parsed graph finds its own here, by name
    void (*on_note)(void *user, const char *text);
    void (*on_progress)(void *user, const char *task, int done, int total);
    void *user;
};

Context *context_new(void);
void context_free(Context *cx); // frees its pools too

// A message gives the cause, then the remedy: "the data is constant; calibrate on real samples".
_Noreturn void fail(Context *cx, const char *message, ...) PRINTF_LIKE(2);
_Noreturn void fail_usage(Context *cx, const char *message, ...) PRINTF_LIKE(2);
_Noreturn void fail_again(Context *cx); // passes on the error that a guard caught

// Subjects, such as a file and then a layer, lead the message of any failure while they are pushed.
void subject_push(Context *cx, const char *subject);
void subject_pop(Context *cx);

void note(Context *cx, const char *message, ...) PRINTF_LIKE(2);
void progress(Context *cx, const char *task, int done, int total);

// Guard guard;
// if (CATCH(cx, &guard)) return false; // cx->error has the message, and the guard is gone
// ...
// guard_leave(cx);
#define CATCH(cx, guard) setjmp(guard_enter(cx, guard)->jump)
Guard *guard_enter(Context *cx, Guard *guard);
void guard_leave(Context *cx);
