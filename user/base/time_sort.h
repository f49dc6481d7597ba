#pragma once

#include <glib.h>

/* Sorts an array of structures that begin with an int64_t. Equal ones keep their order. */
void sort_by_time(GArray *array);
