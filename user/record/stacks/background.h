#pragma once

#include <glib.h>

/* Starts a thread that leaves the collector's signals to the main thread. NULL if it cannot. */
GThread *background_thread(const char *name, GThreadFunc run, void *argument);
