/* The watcher behind --live. */
#pragma once

#include "session/watch_link.h"

/* Whether the terminal's type allows a screen. */
bool live_can_draw(void);

/* Draws a screen if the link has the terminal, and else prints blocks. */
int live_run(const struct watch_link *link, const void *unused);
