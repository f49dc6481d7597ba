/* msprof's forms that work on what was recorded: --export=on, --parse=on, --query=on and so on. */
#pragma once

#include "cli/command.h"

/* Whether a command line without a command is one of them. */
bool is_msprof_offline(char *const *args);

/* It has no name of its own, so it is not among the registered commands. */
extern const struct command msprof_offline_command;
