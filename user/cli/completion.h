/* Completion scripts, written from the commands' own tables. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "cli/command.h"

enum completes_as {
	AS_NOTHING,
	AS_CHOICES,
	AS_FILES,
	AS_DIRECTORIES
};

/* What an option's value can be completed with. *choices, between blanks, is for g_free(). */
enum completes_as completion_of_value(const struct option_spec *spec, char **choices);

/* The command's options that its help shows: an array of const struct option_spec *. */
GPtrArray *completion_options(const struct command *command);

void completion_write_bash(const struct command *const *commands, FILE *out);
void completion_write_zsh(const struct command *const *commands, FILE *out);
void completion_write_fish(const struct command *const *commands, FILE *out);
