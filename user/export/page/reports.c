/* The views of `unspool report` that the page's script cannot work out, as finished tables. */
#include <errno.h>

#include "analyze/view.h"
#include "export/page/page.h"

/* The script has its own tables for these, which follow the selection. */
static const char *const left_to_script[] = { "summary",  "threads", "functions", "waits",
					      "syscalls", "stalls",  NULL };

/* The other views go through every event several times: too slow to wait for in a large run. */
static const char *const quick_views[] = { "causes", "deadlocks", "critical-path", "placement",
					   NULL };
#define MAX_EVENTS_FOR_ALL_VIEWS 200000

static int write_view(struct page *page, const struct view *view, struct error *err)
{
	struct document document;
	const int rc = view_open(page->model, view, NULL, &document, err);

	if (rc < 0)
		return rc == -ENODATA ? 0 : rc;
	document.origin_ns = page->start_ns;
	document.estimated = model_int(page->model->db, "apportioned", 0);
	return document_add_to_json(&document, TABLE_PAGE, &page->json, err);
}

int page_write_reports(struct page *page, struct error *err)
{
	const int64_t events = sql_int(
		page->model->db,
		"SELECT (SELECT total(count) FROM off_cpu_group) + (SELECT count(*) FROM mark)", 0);
	g_autoptr(GString) left_out = g_string_new(NULL);
	int rc = 0;

	page_begin_list(page, "reports");
	for (const struct view *const *view = view_list(); rc == 0 && *view; view++) {
		const char *name = (*view)->name;

		if ((*view)->operand || g_strv_contains(left_to_script, name))
			continue;
		if (events <= MAX_EVENTS_FOR_ALL_VIEWS || g_strv_contains(quick_views, name))
			rc = write_view(page, *view, err);
		else
			g_string_append_printf(left_out, "%s%s", left_out->len ? ", " : "", name);
	}
	json_end(&page->json);
	if (left_out->len)
		page_note(page, "It lacks the details that `unspool report --view` gives for %s.",
			  left_out->str);
	return rc;
}
