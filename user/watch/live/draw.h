#pragma once

#include "watch/live/screen.h"

/* Also scrolls, so that the cursor's row is in view. */
void screen_draw(struct screen *screen);
