/* The file or socket that a wait or a call is about. */
#pragma once

#include "record/core/recording.h"

/* A path, a socket's addresses, or such as "pipe:[7]". The caller frees it. */
char *object_name(const struct object_event *object);

void on_object_event(struct thread *thread, const struct object_event *event);

/* For an event that has an object: a path, "pipe:[12]" or "tcp 10.0.0.1:80->10.0.0.2:4711". */
const char *thread_object(struct recording *recording, const struct thread *thread);
