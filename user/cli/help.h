/* The help, written from the commands' own tables. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

#define HELP_TAGLINE "show where every thread's time went, and who made it wait"

void help_print_overview(FILE *out);
void help_print_command(const struct command *command, FILE *out);

/* A short term, with its text wrapped beside it. */
void help_print_entry(FILE *out, const char *term, const char *text);

/* An option's help, with its choices where it does not name them. The caller frees it. */
char *help_describe_option(const struct option_spec *spec);
