#pragma once

#include "record/core/source.h"

extern const struct source kupl_source;

/* By a process's id, the directory that its ptrace file belongs in. NULL if KUPL is not traced. */
GHashTable *kupl_trace_directories(const struct recording *recording);
