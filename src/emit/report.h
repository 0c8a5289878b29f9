// report.html: one file with no script, which loads nothing else.
#pragma once

#include "formats/json.h"
#include "plan/plan.h"
#include "quant/noise.h"

// `metadata` is that of model.json. `noise` may be null.
Bytes emit_report(Pool *pool, const Plan *plan, const json_t *metadata, const Noise *noise);
