#include "output/html.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/embedded.h"
#include "output/escape.h"

#define KIT "output/page/kit/"

void html_page_begin(FILE *out, const char *title, const char *style)
{
	fputs("<!DOCTYPE html>\n"
	      "<html lang=\"en\">\n"
	      "<head>\n"
	      "<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	      "<meta name=\"generator\" content=\"unspool " UNSPOOL_VERSION "\">\n"
	      "<title>",
	      out);
	markup_write_text(out, title);
	fprintf(out, "</title>\n<style>\n%s%s%s</style>\n</head>\n<body>\n",
		embedded_find(KIT "theme.css")->text, embedded_find(KIT "parts.css")->text,
		style ? style : "");
}

/* The modules are joined into one, so their imports, which must be one line each, are dropped. */
static bool is_needed(const char *line)
{
	const bool begins_comment = g_str_has_prefix(line, "/**");

	if (begins_comment || line[0] == '*')
		return begins_comment && strstr(line, "*/") && !g_str_has_suffix(line, "*/");
	return *line && !g_str_has_prefix(line, "import ") && !g_str_has_prefix(line, "//");
}

/* Lines of comments and indentation would be a third of a small page. */
static void write_module(FILE *out, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++)
		if (is_needed(g_strchug(*line)))
			fprintf(out, "%s\n", *line);
}

static void write_modules(FILE *out, const char *folder, const struct embedded_file *except)
{
	const struct embedded_file *file = NULL;

	while ((file = embedded_next(folder, file)))
		if (g_str_has_suffix(file->path, ".js") && file != except)
			write_module(out, file->text);
}

void html_write_script(FILE *out, const char *folder)
{
	g_autofree char *path = g_strconcat(folder, "main.js", NULL);
	const struct embedded_file *entry = embedded_find(path);

	fputs("<script type=\"module\">\n", out);
	write_modules(out, KIT, NULL);
	write_modules(out, folder, entry);
	write_module(out, entry->text);
	fputs("</script>\n", out);
}

void html_page_end(FILE *out)
{
	fputs("</body>\n</html>\n", out);
}

void html_element(FILE *out, const char *tag, const char *css_class, const char *text)
{
	fprintf(out, css_class ? "<%s class=\"%s\">" : "<%s>", tag, css_class);
	markup_write_text(out, text);
	fprintf(out, "</%s>\n", tag);
}
