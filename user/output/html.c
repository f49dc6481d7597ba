#include "output/html.h"

#include "base/embedded.h"
#include "output/escape.h"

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
	fprintf(out, "</title>\n<style>\n%s%s</style>\n</head>\n<body>\n",
		embedded_find("output/page/base.css")->text, style ? style : "");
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
