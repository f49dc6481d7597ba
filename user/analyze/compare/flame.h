/* The differential flame graph. */
#pragma once

#include <stdio.h>

#include "model/model.h"

/* Writes it as a card of the page; nothing if neither run has stacks or ranges. */
int compare_write_flame_graph(sqlite3 *current, sqlite3 *base, FILE *out, struct error *err);
