/* The pieces of the help. */
#pragma once

#include <stdio.h>

#include "base/options.h"

#define HELP_TAGLINE "show where every thread's time went, and who made it wait"

/* Neighbouring groups with one title, or with none, share a heading. */
void help_print_options(FILE *out, const struct option_group *groups);

/* A short term, with its text wrapped beside it. */
void help_print_entry(FILE *out, const char *term, const char *text);

/* An option's help, with its choices where it does not name them. The caller frees it. */
char *help_describe_option(const struct option_spec *spec);
