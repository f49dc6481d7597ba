/* The kernel's BTF: its own, or else a file that the user gave. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

bool kernel_has_own_types(void);

/* For a kernel without BTF; any other keeps its own. Fails if the file has no kernel's types. */
int kernel_types_give(const char *path, struct error *err);

/* NULL if there are none. */
const char *kernel_types_path(void);

/* Whether any type, field or function has this name. */
bool kernel_types_have(const char *name);
