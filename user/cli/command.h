/* A command is one file, which defines one of these and has a row in commands.c. */
#pragma once

#include <stdio.h>

#include "base/options.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_REGRESSION = 3,
	EXIT_COLLECT_FAILED = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

struct command {
	const char *name;
	const char *summary;	     /* one line */
	const char *usage;	     /* what follows the name; one form a line */
	const char *examples;	     /* one a line; may be NULL */
	const char *const *operands; /* words to complete, NULL-terminated; may be NULL */
	const struct option_group *groups;
	const struct option_group *(*make_groups)(void); /* called once, when groups is NULL */
	void (*print_details)(FILE *out); /* more for the help and the man page; may be NULL */
	bool takes_app; /* options end at the first operand, and wrong usage is status 125 */
	/* Returns the exit status. args follow the command's name, and end with NULL. */
	int (*run)(const struct command *self, char **args);
};

extern const struct command collect_command, report_command, export_command, query_command,
	advisor_command, compare_command, cluster_command, doctor_command, grant_command;

/* Never NULL. */
const struct option_group *command_groups(const struct command *command);

/*
 * Parses args into config, leaving the operands in args. Returns false when the command has
 * nothing more to do than return *status, as help or an error was printed.
 */
bool command_parse(const struct command *command, char **args, void *config, int *status);

/* Prints what is wrong with the usage, and returns the status for it. */
int command_misused(const struct command *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Prints the error, and returns the status for a failure. */
int command_failed(const struct command *command, const struct error *err);
