/* The page's words: what was run, what is missing, and what to look at. */
#include "analyze/findings.h"
#include "analyze/part.h"
#include "export/exporter.h"
#include "export/page/page.h"

/* Each gives a list of rows of text, from export/page/about/NAME.sql. */
static const char *const lists[] = {
	"facts", "warnings", "findings", "caveats", "empty", "phrases"
};

static int write_list(struct page *page, const char *name, struct error *err)
{
	g_autofree char *path = g_strdup_printf("export/page/about/%s.sql", name);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_file(page->model->db, path, &rows, err);

	page_begin_list(page, name);
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		json_array(&page->json, NULL);
		for (int column = 0; column < sqlite3_column_count(rows); column++)
			page_write_text(page, NULL, sql_column_text(rows, column));
		json_end(&page->json);
	}
	json_end(&page->json);
	return rc;
}

int page_write_about(struct page *page, struct error *err)
{
	g_autofree char *subject = export_subject(page->model->db);
	g_autofree char *command = model_text(page->model->db, "command");
	int rc = parts_require(page->model, "caveats", err);

	if (rc == 0)
		rc = advisor_find(page->model, NULL, err);

	page_write_text(page, "title", subject);
	page_write_text(page, "command", command);
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(lists); i++)
		rc = write_list(page, lists[i], err);
	return rc;
}
