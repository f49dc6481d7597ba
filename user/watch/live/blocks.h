/* The live view off a terminal: a few lines on standard error for each refresh. */
#pragma once

#include "watch/live/analyst.h"
#include "watch/live/board.h"

/* Stalls that end after `*told_ns` are news, and move it on. */
void blocks_print(const struct board *board, const struct analyst *analyst, int64_t *told_ns);
