/* The formats of `unspool export`. */
#pragma once

#include "base/output_file.h"
#include "export/exporter.h"

struct export_format {
	const char *name;
	const char *suffix;
	exporter *write; /* NULL for many files */
	const char *description;
	bool takes_weight;
	bool suits_terminal; /* it is lines of text */
};

/* Ends with one that has no name. */
extern const struct export_format export_formats[];

/* Runs an exporter into a file that appears whole or not at all. */
int export_to(struct output_target *target, exporter *write, const struct export_request *request,
	      struct error *err);
