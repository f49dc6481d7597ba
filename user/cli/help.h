/* The pieces of the help. */
#pragma once

#include <stdio.h>

#include "base/options.h"

#define HELP_TAGLINE "show where every thread's time went, and who made it wait"

void help_print_options(FILE *out, const struct option_group *groups);

/* A short term, with its text wrapped beside it. */
void help_print_entry(FILE *out, const char *term, const char *text);

/* `heading` is NULL unless one starts here. Adjacent groups with one title, or none, share it. */
typedef void help_visitor(void *context, const char *heading, const char *term, const char *text);
void help_visit_options(const struct option_group *groups, help_visitor *visit, void *context);
