/* report.html: the files of page/, around the JSON that page.h writes. */
#include "output/html.h"

#include <string.h>

#include "base/embedded.h"
#include "export/export.h"
#include "export/page.h"

#define FOLDER "export/page/"
#define ENTRY_SCRIPT FOLDER "main.js"

/* The modules become one, so their imports, which take one line each, are left out. */
static void write_module(FILE *out, const char *text)
{
	while (*text) {
		const char *end = strchrnul(text, '\n');

		if (!g_str_has_prefix(text, "import "))
			fprintf(out, "%.*s\n", (int)(end - text), text);
		text = *end ? end + 1 : end;
	}
}

static void write_script(FILE *out)
{
	const struct embedded_file *file = NULL;

	fputs("<script type=\"module\">\n", out);
	while ((file = embedded_next(FOLDER, file)))
		if (g_str_has_suffix(file->path, ".js") && !g_str_equal(file->path, ENTRY_SCRIPT))
			write_module(out, file->text);
	write_module(out, embedded_find(ENTRY_SCRIPT)->text);
	fputs("</script>\n", out);
}

int export_html(const struct export_request *request, FILE *out, struct error *err)
{
	g_autofree char *subject = export_subject(request->model->db);
	g_autofree char *title = g_strconcat(subject, " · unspool", NULL);
	int rc;

	html_page_begin(out, title, embedded_find(FOLDER "report.css")->text);
	fputs(embedded_find(FOLDER "body.html")->text, out);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	rc = page_write_data(request->model, out, err);
	fputs("</script>\n", out);
	write_script(out);
	html_page_end(out);
	return rc;
}
