#pragma once

#include "record/core/queue.h"

/* Takes each event to whoever handles its type. The context is the recording. */
event_handler dispatch_event;
