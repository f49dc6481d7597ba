/* What advisor, compare and cluster share: msprof-analyze's common options. */
#pragma once

#include "cli/command.h"
#include "output/document.h"

struct analysis_config {
	const char *input;  /* -d */
	const char *output; /* -o */
	bool force;
};

/* For a group whose offset is that of a struct analysis_config. */
extern const struct option_spec analysis_options[];

/* Takes a missing -d from the operands, which may hold nothing else. As command_parse() returns. */
bool analysis_take_input(const struct command *command, char **operands,
			 struct analysis_config *config, int *status);

/* Makes the directory, with its parents, and checks that it can be written. */
int analysis_make_output(const char *directory, struct error *err);

/* The last line of standard output. */
void analysis_print_written(const char *files, const char *directory);

/* Writes NAME.json, NAME.html and NAME.xlsx, and prints the document. */
int analysis_write(const struct document *document, const char *directory, const char *name,
		   struct error *err);
