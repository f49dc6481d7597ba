/* Prints a view for `unspool report`, with what a reader must know about its figures. */
#include <string.h>

#include "analyze/view.h"
#include "output/progress.h"
#include "output/terminal.h"

struct remarks {
	const char *narrowed;	/* the filter in words, or NULL */
	const char *unmeasured; /* why the figures are unknown or partial, or NULL */
	const char *empty;	/* what to say if there is no row */
};

/* NULL for all. CSV is for programs that expect one table, so it gets the first unless told. */
static const struct section *only_section(const struct view *view,
					  const struct view_request *request)
{
	const struct section *first = view->sections->pdata[0];
	const char *name = request->section;

	if (!name && request->format == TABLE_CSV)
		name = view->csv_section ?: first->name;
	return name ? view_find_section(view, name) : NULL;
}

static int write_json(const struct document *document, const struct remarks *remarks, FILE *out,
		      struct error *err)
{
	struct json json = { .out = out, .readable = true };
	int rc;

	json_object(&json, NULL);
	json_string(&json, "view", document->name);
	json_string(&json, "narrowed", remarks->narrowed);
	json_string(&json, "unmeasured", remarks->unmeasured);
	json_bool(&json, "apportioned", document->estimated);
	json_object(&json, "sections");
	rc = document_add_to_json(document, TABLE_JSON, &json, err);
	while (rc == 0 && json.depth)
		json_end(&json);
	progress_end();
	json_finish(&json);
	return rc;
}

static void write_remarks(const struct document *document, const struct remarks *remarks,
			  bool has_rows, FILE *out)
{
	const struct terminal terminal = terminal_of(out);

	if (remarks->unmeasured) {
		g_autofree char *warning =
			g_strdup_printf("%s, as this was recorded in %s.",
					has_rows ? "Incomplete" : "Unknown", remarks->unmeasured);

		fputs(has_rows ? "\n" : "", out);
		terminal_write_wrapped(&terminal, TONE_WARNING, 0, warning);
	} else if (!has_rows) {
		terminal_write_wrapped(&terminal, TONE_PLAIN, 0, remarks->empty);
	}
	if (remarks->narrowed) {
		g_autofree char *remark = g_strdup_printf(
			"Narrowed to %s.%s", remarks->narrowed,
			document->estimated
				? " Totals are apportioned to that span, and so are estimates."
				: "");

		fputc('\n', out);
		terminal_write_wrapped(&terminal, TONE_FAINT, 0, remark);
	}
}

int view_write(struct model *model, const struct view *view, const struct view_request *request,
	       FILE *out, struct error *err)
{
	g_autofree char *narrowed = model_text(model->db, "narrowed");
	g_autofree char *backend = model_text(model->db, "backend");
	g_autofree char *lacks = model_text(model->db, "backend_lacks");
	const struct section *only = only_section(view, request);
	const struct remarks remarks = {
		narrowed,
		backend && view->unmeasured_by && strstr(view->unmeasured_by, backend) ? lacks
										       : NULL,
		view->empty && !only ? view->empty : "Nothing of this kind was recorded.",
	};
	struct document document;
	int64_t rows = view_open(model, view, request->operand, &document, err);

	document.only = only;
	document.rows = request->rows;
	document.full_stacks = request->full_stacks;
	document.estimated = model_int(model->db, "apportioned", 0);
	document.origin_ns =
		sql_int(model->db, "SELECT value FROM main.session WHERE key = 'start_ns'", 0);
	if (rows == 0)
		rows = request->format == TABLE_JSON
			       ? write_json(&document, &remarks, out, err)
			       : document_write(&document, request->format, out, err);
	progress_end();
	if (rows >= 0 && request->format == TABLE_TEXT)
		write_remarks(&document, &remarks, rows > 0, out);
	return (int)MIN(rows, 0);
}
