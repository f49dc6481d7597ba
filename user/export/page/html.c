/* report.html: the files of web/, around the recording as JSON. */
#include "output/html.h"

#include "analyze/part.h"
#include "base/embedded.h"
#include "export/exporter.h"
#include "export/page/page.h"

#define FOLDER "export/page/web/"

/* Room for stacks and names is limited and goes to the first to ask, so the totals come early. */
static page_writer *const writers[] = {
	page_write_threads,	  page_write_totals, page_write_causes,	  page_write_events,
	page_write_other_threads, page_write_stacks, page_write_spinning, page_write_counters,
	page_write_reports,	  page_write_about,
};

static int write_data(struct model *model, FILE *out, struct error *err)
{
	struct page page;
	int rc = page_open(&page, model, out, err);

	if (rc >= 0)
		rc = parts_require(model, "busy stalls trace_ranges", err);
	for (size_t i = 0; rc >= 0 && !ferror(out) && i < G_N_ELEMENTS(writers); i++)
		rc = writers[i](&page, err);
	page_close(&page);
	return rc;
}

int export_html(const struct export_request *request, FILE *out, struct error *err)
{
	g_autofree char *subject = export_subject(request->model->db);
	g_autofree char *title = g_strconcat(subject, " · unspool", NULL);
	int rc;

	html_page_begin(out, title, embedded_find(FOLDER "report.css")->text);
	fputs(embedded_find(FOLDER "body.html")->text, out);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	rc = write_data(request->model, out, err);
	fputs("</script>\n", out);
	html_write_script(out, FOLDER);
	html_page_end(out);
	return rc;
}
