/* Prints a view's sections. */
#include <errno.h>
#include <string.h>

#include "analyze/view.h"
#include "output/escape.h"
#include "output/progress.h"
#include "output/terminal.h"

struct writing {
	struct model *model;
	const struct view *view;
	const struct view_request *request;
	const struct view_section *only;
	FILE *out;
	int sections; /* how many have been written */
	int64_t rows;
};

/* NULL for all. CSV is for programs that expect one table, so it gets the first unless told. */
static const struct view_section *only_section(const struct view *view,
					       const struct view_request *request)
{
	const char *name = request->section;

	if (!name && request->format == TABLE_CSV) {
		const struct view_section *first = view->sections->pdata[0];

		name = view->csv_section ? view->csv_section : first->name;
	}
	return name ? view_find_section(view, name) : NULL;
}

static struct table_style style_of(const struct writing *writing,
				   const struct view_section *section)
{
	const struct view_request *request = writing->request;
	struct table_style style = {
		.format = request->format,
		.layout = section->layout,
		.stacks = request->full_stacks && section->stacks ? STACKS_FULL : section->stacks,
		.title = section->title,
		.note = section->note,
		.spaced = writing->rows > 0,
		.estimated = model_int(writing->model->db, "apportioned", 0),
		.origin_ns = sql_int(writing->model->db,
				     "SELECT value FROM main.session WHERE key = 'start_ns'", 0),
		.max_rows = request->format == TABLE_TEXT ? section->rows : 0,
		.more = section->cut_quietly ? NULL : "--top 0 shows all",
	};

	if (request->rows)
		style.max_rows = MAX(request->rows, 0);
	if (request->format == TABLE_CSV && writing->only)
		style.title = NULL;
	else if (request->format == TABLE_CSV && !style.title)
		style.title = section->name;
	return style;
}

static int write_section(struct writing *writing, const struct view_section *section,
			 struct error *err)
{
	struct table_style style = style_of(writing, section);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int64_t count;
	int rc = view_prepare(writing->model, writing->view, section, writing->request->operand,
			      &rows, err);

	if (rc < 0)
		return rc;
	if (style.format == TABLE_JSON) {
		progress_end();
		fputs(writing->sections ? ",\n" : "\n", writing->out);
		json_write_string(writing->out, section->name);
		fputs(": ", writing->out);
	}
	count = table_write(rows, &style, writing->out, err);
	if (count < 0)
		return (int)count;
	writing->sections++;
	writing->rows += count;
	return 0;
}

static int write_sections(struct writing *writing, struct error *err)
{
	const GPtrArray *sections = writing->view->sections;
	int rc = 0;

	if (writing->only)
		return write_section(writing, writing->only, err);
	for (guint i = 0; rc == 0 && i < sections->len; i++)
		rc = write_section(writing, sections->pdata[i], err);
	return rc;
}

/* Why the view's figures are unknown or partial, for g_free; NULL if they are not. */
static char *why_unmeasured(const struct writing *writing)
{
	g_autofree char *backend = model_text(writing->model->db, "backend");
	const char *backends = writing->view->unmeasured_by;

	return backend && backends && strstr(backends, backend)
		       ? model_text(writing->model->db, "backend_lacks")
		       : NULL;
}

static void begin_json(const struct writing *writing)
{
	g_autofree char *narrowed = model_text(writing->model->db, "narrowed");
	g_autofree char *unmeasured = why_unmeasured(writing);

	progress_end();
	fputs("{\"view\": ", writing->out);
	json_write_string(writing->out, writing->view->name);
	fputs(", \"narrowed\": ", writing->out);
	json_write_string(writing->out, narrowed);
	fputs(", \"unmeasured\": ", writing->out);
	json_write_string(writing->out, unmeasured);
	fprintf(writing->out, ", \"apportioned\": %s, \"sections\": {",
		model_int(writing->model->db, "apportioned", 0) ? "true" : "false");
}

static void end_text(const struct writing *writing)
{
	struct terminal terminal = terminal_of(writing->out);
	g_autofree char *narrowed = model_text(writing->model->db, "narrowed");
	g_autofree char *unmeasured = why_unmeasured(writing);
	g_autofree char *remark = NULL;

	if (unmeasured) {
		g_autofree char *warning =
			g_strdup_printf("%s, as this was recorded in %s.",
					writing->rows ? "Incomplete" : "Unknown", unmeasured);

		fputs(writing->rows ? "\n" : "", writing->out);
		terminal_write_wrapped(&terminal, TONE_WARNING, 0, warning);
	} else if (!writing->rows)
		terminal_write_wrapped(&terminal, TONE_PLAIN, 0,
				       writing->view->empty && !writing->only
					       ? writing->view->empty
					       : "Nothing of this kind was recorded.");
	if (!narrowed)
		return;
	remark = g_strdup_printf(
		"Narrowed to %s.%s", narrowed,
		model_int(writing->model->db, "apportioned", 0)
			? " Totals are apportioned to that span, and so are estimates."
			: "");
	fputc('\n', writing->out);
	terminal_write_wrapped(&terminal, TONE_FAINT, 0, remark);
}

static int check_refusal(const struct writing *writing, struct error *err)
{
	g_autoptr(sqlite3_stmt) reasons = NULL;
	int rc = view_prepare(writing->model, writing->view, writing->view->refusal,
			      writing->request->operand, &reasons, err);

	if (rc == 0)
		rc = sql_step(reasons, err);
	return rc > 0 ? fail(err, -ENOENT, "%s", sql_column_text(reasons, 0)) : rc;
}

int view_write(struct model *model, const struct view *view, const struct view_request *request,
	       FILE *out, struct error *err)
{
	struct writing writing = { .model = model,
				   .view = view,
				   .request = request,
				   .only = only_section(view, request),
				   .out = out };
	int rc = view->refusal ? check_refusal(&writing, err) : 0;

	if (rc == 0 && request->format == TABLE_JSON)
		begin_json(&writing);
	if (rc == 0)
		rc = write_sections(&writing, err);
	progress_end();
	if (rc == 0 && request->format == TABLE_JSON)
		fputs("}}\n", out);
	else if (rc == 0 && request->format == TABLE_TEXT)
		end_text(&writing);
	return rc;
}
