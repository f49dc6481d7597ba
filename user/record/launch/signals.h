/* Signals to unspool end a recording, or are passed on to the wrapped app. */
#pragma once

#include <stdbool.h>

#include "record/keeper/keeper.h"
#include "record/launch/app.h"

/* Blocks them, and returns the descriptor that they arrive on. Call it before starting a thread. */
int signals_open(void);

/* Acts on those that have come. Returns the first that asks unspool itself to stop, or 0. */
int signals_handle(int fd, struct app *app, struct keeper *keeper);
