/* Options, under the names and in the spelling of the command line. */
#ifndef WICK_OPTIONS_H
#define WICK_OPTIONS_H

#include "wick/wick.h"

typedef struct wick_options wick_options;

WICK_API wick_options *wick_options_new(wick_context *context);
WICK_API void wick_options_free(wick_options *options);

/* wick_options_set(options, "ram", "64K") is --ram 64K. A switch takes a null value. A repeatable
 * option gains a value, and any other is replaced. */
WICK_API bool wick_options_set(wick_options *options, const char *name, const char *value);

typedef struct {
    const char *name;
    const char *argument; /* null for a switch */
    const char *commands; /* those that read it, with spaces between */
    const char *help;
} wick_option_info;

/* Lists the options: null past the last. */
WICK_API const wick_option_info *wick_option_at(int index);
/* An unknown name fails with a suggestion. */
WICK_API const wick_option_info *wick_option_named(wick_context *context, const char *name);
/* For a front end's own words: the index of `name` in `choices`, or -1 and the same suggestion. */
WICK_API int wick_choice_named(wick_context *context, const char *kind, const char *name,
                               const char *const *choices, int count);

#endif
