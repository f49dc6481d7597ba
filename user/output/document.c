#include "output/document.h"

#include "base/embedded.h"
#include "base/output_file.h"
#include "output/html.h"
#include "output/table/workbook.h"

#define PAGE_FOLDER "output/page/document/"

const char *const table_format_names[] = { "text", "csv", "json", NULL };

static table_writer *const writers[] = {
	[TABLE_TEXT] = table_write_text, [TABLE_CSV] = table_write_csv,
	[TABLE_JSON] = table_write_json, [TABLE_XLSX] = table_write_sheet,
	[TABLE_HTML] = table_write_html, [TABLE_PAGE] = table_write_page,
};

static void begin_page(FILE *out, const struct document *document)
{
	html_page_begin(out, document->title, embedded_find(PAGE_FOLDER "document.css")->text);
	fputs("<header id=\"head\" class=\"toolbar\">\n", out);
	html_element(out, "h1", "grow", document->title);
	fputs("</header>\n", out);
	html_element(out, "p", "muted", document->subtitle);
	fputs("<noscript><p class=\"warning\">This page's tables need JavaScript. The files beside it "
	      "have the same figures.</p></noscript>\n",
	      out);
}

static void end_page(FILE *out)
{
	html_write_script(out, PAGE_FOLDER);
	html_page_end(out);
}

static void begin(struct table_output *output)
{
	const struct document *document = output->document;

	if (output->format == TABLE_JSON) {
		json_object(output->json, NULL);
	} else if (output->format == TABLE_XLSX) {
		workbook_open(output);
	} else if (output->format == TABLE_HTML) {
		begin_page(output->out, document);
	}
}

static void end(struct table_output *output)
{
	if (output->format == TABLE_JSON && output->rc == 0)
		json_end(output->json);
	else if (output->format == TABLE_XLSX)
		workbook_finish(output);
	else if (output->format == TABLE_HTML)
		end_page(output->out);
	json_finish(output->json);
}

int64_t document_write(const struct document *document, enum table_format format, FILE *out,
		       struct error *err)
{
	struct json json = { .out = out, .readable = true };
	struct table_output output = { document, format, writers[format], out, &json, .err = err };

	begin(&output);
	table_write_sections(&output, NULL, NULL);
	end(&output);
	return output.rc < 0 ? output.rc : output.rows;
}

struct saving {
	const struct document *document;
	enum table_format format;
};

static int write_file(FILE *out, void *context, struct error *err)
{
	const struct saving *saving = context;
	const int64_t rows = document_write(saving->document, saving->format, out, err);

	return (int)MIN(rows, 0);
}

int document_save(const struct document *document, enum table_format format, int dir_fd,
		  const char *path, struct error *err)
{
	struct output_target target = { .dir_fd = dir_fd, .path = path };

	return output_write(&target, write_file, &(struct saving){ document, format }, err);
}

int document_add_to_json(const struct document *document, enum table_format format,
			 struct json *json, struct error *err)
{
	struct table_output output = { document,  format, writers[format],
				       json->out, json,	  .err = err };

	table_write_sections(&output, NULL, NULL);
	return output.rc;
}

int document_write_rows(sqlite3_stmt *rows, enum table_format format, FILE *out, struct error *err)
{
	const struct section section = { 0 };
	const struct document document = { sqlite3_db_handle(rows), .only = &section,
					   .verbatim = true };
	struct json json = { .out = out, .readable = true };
	struct table_output output = { &document, format, writers[format], out, &json, .err = err };

	table_write(&output, &section, rows, NULL);
	json_finish(&json);
	return output.rc;
}
