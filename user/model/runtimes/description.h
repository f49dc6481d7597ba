/* Reads the description of one runtime. docs/runtimes.md gives its form. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

/* One line of a description. */
struct runtime_fact {
	const char *runtime;
	const char *keyword; /* a role or a trait */
	int trait;	     /* its number, below 32; 0 for any role, as a frame has only one */
	/* The frames that it is about. Each list of globs may be NULL, for any. */
	bool in_kernel;
	char **modules, **functions, **files, **beside;
	/* Each may be NULL. */
	const char *kind, *lock, *call, *strip, *prefix, *align, *offset, *word, *text;
};

struct runtime_description {
	const char *name;
	bool is_fallback; /* other runtimes are built on it, so theirs come first */
	bool is_kernel;
	GArray *facts; /* of struct runtime_fact */
};

/* `path` is for messages. The description lasts as long as the program, even on failure. */
int runtime_description_parse(const char *name, const char *path, const char *text,
			      struct runtime_description **description, struct error *err);
