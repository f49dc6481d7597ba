/* Ends the program with one line when memory runs out, in whatever library that happens. */
#pragma once

#include <stddef.h>

/*
 * From now on, a failed request for up to `largest_bytes` ends the program with this status. A
 * larger one is left to its caller, unless that is GLib.
 */
void out_of_memory_exits(int status, size_t largest_bytes);
