// The frame of a program in tests/tools.
#pragma once

#include "base/pool.h"

// Gives `run` the arguments after the program's name, prints its notes and any failure, and
// returns the exit status.
int tool_main(void (*run)(Pool *pool, char **arguments, int count), int argc, char **argv);
