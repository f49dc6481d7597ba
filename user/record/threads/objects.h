#pragma once

#include <linux/types.h>

#include "thread_events.h"

/* A file's path, "pipe:[12]" or "tcp 10.0.0.1:80->10.0.0.2:4711", for g_free. */
char *object_name(const struct object_event *object);
