/* What KUPL PROF gives at the end of a run: its tables, and with `trace` its ptrace files. */
#pragma once

#include "model/model.h"
#include "record/core/recording.h"

/* Does nothing unless the recording traced KUPL. */
int collect_report_kupl(const struct recording *recording, struct model *model, struct error *err);
