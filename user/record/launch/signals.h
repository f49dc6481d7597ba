/* Signals to unspool end a recording, or are passed on to the wrapped app. */
#pragma once

#include <stdbool.h>

#include "record/keeper/keeper.h"
#include "record/launch/app.h"

/* Blocks them, and returns the descriptor that they arrive on. Call it before starting a thread. */
int signals_open(void);

/* From now on SIGUSR1 is unspool's own: it is counted, and not passed on. */
void signals_claim_usr1(void);
unsigned int signals_usr1_count(void);

/* Acts on those that have come. Returns the first that asks unspool itself to stop, or 0. */
int signals_handle(int fd, struct app *app, struct keeper *keeper);
