/* Where the probes go in a module that holds KUPL. */
#pragma once

#include <linux/types.h>

#include "kupl_events.h"
#include "record/sources/probes/uprobes.h"

#define KUPL_PROGRAM "on_kupl"

/* Returns KUPL_IGNORED for a module without KUPL. Call it again to restore removed probes. */
enum kupl_probe_status kupl_probe_library(struct uprobes *uprobes, struct probed_module *module,
					  const char *symbol_path, bool with_polling);

/* Takes away the probes that an idle worker spins through. */
void kupl_remove_polling_probes(struct uprobes *uprobes);
