/* What advisor, compare and cluster share: msprof-analyze's common options. */
#pragma once

#include "cli/command.h"
#include "output/document.h"

struct analysis_config {
	const char *input;  /* -d */
	const char *output; /* -o */
	bool force, agent;
	bool is_silent; /* another command prints for --agent */
};

/* For a group whose offset is that of a struct analysis_config. */
extern const struct option_spec analysis_options[];

/* Takes a missing -d from the operands, which may hold nothing else. As command_parse() returns. */
bool analysis_take_input(const struct command *command, char **operands,
			 struct analysis_config *config, int *status);

/* Makes the directory, with its parents, and checks that it can be written. */
int analysis_make_output(const char *directory, struct error *err);

/* For an option of msprof-analyze's that changes nothing here. It says so, with its help. */
option_parser parse_no_effect;

/* Prints the error, for --agent also as JSON, and returns the status for a failure. */
int analysis_failed(const struct command *command, const struct analysis_config *config,
		    const struct error *err);

/* Prints the document and the names of the files; for --agent, as one JSON object. */
int analysis_print(const struct analysis_config *config, const struct document *document,
		   const char *files, const char *directory, struct error *err);

/* Writes NAME.json, NAME.html and NAME.xlsx, and prints the document. */
int analysis_write(const struct analysis_config *config, const struct document *document,
		   const char *directory, const char *name, struct error *err);
