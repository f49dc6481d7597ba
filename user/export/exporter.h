/* An exporter writes a model to a stream in one format, in bounded memory. export.c lists them. */
#pragma once

#include "model/model.h"

enum stack_weight {
	WEIGHT_WALL,
	WEIGHT_CPU,
	WEIGHT_WAIT
};

extern const char *const stack_weight_names[];

struct export_request {
	struct model *model;
	enum stack_weight weight;
	sqlite3_stmt *rows; /* for the exporter of one query */
};

typedef int exporter(const struct export_request *request, FILE *out, struct error *err);

exporter export_chrome_trace;
exporter export_chrome_marks; /* the marks alone */
exporter export_csv;
exporter export_flamegraph;
exporter export_folded;
exporter export_html;
exporter export_perfetto;
exporter export_pprof;

/* What was recorded, in a word or two. For g_free. */
char *export_subject(sqlite3 *db);
