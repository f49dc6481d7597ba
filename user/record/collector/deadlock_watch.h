/* Reports a deadlock while the program still hangs. */
#pragma once

#include "record/core/recording.h"

/* Call it after a tick. */
void watch_for_deadlock(struct recording *recording);

/* Waits for a report that is being printed. */
void finish_deadlock_report(struct recording *recording);
