/* The list of commands. */
#pragma once

#include "cli/command.h"

/* In the help's order, NULL-terminated. */
extern const struct command *const all_commands[];

const struct command *command_find(const char *name);
