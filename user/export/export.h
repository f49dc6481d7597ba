/* The formats of `unspool export`. Each writes a model to a stream, in bounded memory. */
#pragma once

#include "base/output_file.h"
#include "model/model.h"

enum stack_weight {
	WEIGHT_WALL,
	WEIGHT_CPU,
	WEIGHT_WAIT
};

/* For an option's choices. */
extern const char *const stack_weight_names[];

struct export_request {
	struct model *model;
	enum stack_weight weight;
	const char *table; /* for export_msprof_table: one of msprof_csv_names() */
};

typedef int exporter(const struct export_request *request, FILE *out, struct error *err);

exporter export_chrome_trace;
exporter export_chrome_marks; /* the marks alone */
exporter export_csv;
exporter export_database;
exporter export_flamegraph;
exporter export_folded;
exporter export_html;
exporter export_msprof_table;
exporter export_perfetto;
exporter export_pprof;

/* Runs an exporter into a file that appears whole or not at all. */
int export_to(struct output_target *target, exporter *write, const struct export_request *request,
	      struct error *err);

/* What was recorded, in a word or two. For g_free. */
char *export_subject(sqlite3 *db);
