/* What commands that read a recording share: INPUT, and the options that narrow it. */
#pragma once

#include "cli/command.h"
#include "model/model.h"

#define MAX_TRACE_OPTIONS 256

struct input_config {
	const char *path;	 /* NULL for the newest session here */
	const char *symbol_path; /* may be NULL */
	const char *traces[MAX_TRACE_OPTIONS +
			   1]; /* to lay over it, or their directories; NULL ends them */
	struct model_filter filter;
	bool is_for_summary; /* the caller then keeps the model, once that is printed */
};

option_parser parse_runtimes;

#define RUNTIMES_OPTION                                                                                    \
	{                                                                                                  \
		.name = "runtimes", .value = "DIR", .parse = parse_runtimes,                               \
		.help = "Also read each NAME.txt of this directory, which describes a runtime. Repeatable" \
	}

/* Three tables, each for a group whose offset is that of a struct input_config. */
extern const struct option_spec input_options[];     /* -i, --symbol-path, --runtimes */
extern const struct option_spec narrowing_options[]; /* --thread, --pid, --from and the like */
extern const struct option_spec span_options[]; /* of those, --from, --to, --range and --with */

/*
 * Takes INPUT from the operands, which may hold nothing else, and checks the narrowing options.
 * Returns false when the command has only to return *status.
 */
bool input_take(const struct command *command, char **operands, struct input_config *input,
		int *status);

/* Opens and narrows the model, showing progress meanwhile. */
int input_open(const struct input_config *input, struct model **model, struct error *err);

/* One line on standard error if the recording lacks anything that model_open() did not tell. */
void input_warn_of_losses(sqlite3 *db);
