#pragma once

#include <linux/types.h>

#include "base/error.h"
#include "settings.h"

/* Turns a glob into the automaton that the kernel side matches process names with. */
int name_pattern_compile(const char *glob, struct name_pattern *pattern, struct error *err);
