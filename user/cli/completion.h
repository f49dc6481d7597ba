/* Completion scripts, written from the commands' own tables. */
#pragma once

#include "cli/command.h"

extern const char *const completion_shells[];

/* `shell` is an index in completion_shells. */
void completion_write(int shell, const struct command *const *commands, FILE *out);
