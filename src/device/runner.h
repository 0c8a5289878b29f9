// The parts of device_run().
#pragma once

#include "base/writer.h"
#include "device/run.h"
#include "emit/wick_file.h"

// One kernel call of a method, as its schedule gives it.
typedef struct {
    int layer;
    uint32_t first_row, row_count, output; // the last is an address
} ScheduledCall;
typedef VEC(ScheduledCall) ScheduledCalls;

// Builds boards/runner around a folder's generated code, or around the file itself.
Firmware build_runner(Pool *pool, const DeviceRun *run, const WickFile *file,
                      const Program *program, Bytes script);

// Fails if the file's tables or this schedule are out of bounds.
ScheduledCalls scheduled_calls(Pool *pool, const WickFile *file, int method);

// Adds to a script what each step of the method writes, which the firmware then records.
void write_trace_spans(Writer *script, const WickFile *file, int method);
void replay_trace(Pool *pool, const DeviceRun *run, const WickFile *file, Bytes trace);
