/* report.csv: the sections of csv.sql, each under its title. */
#include "analyze/view.h"
#include "export/exporter.h"

int export_csv(const struct export_request *request, FILE *out, struct error *err)
{
	struct document document;
	int64_t rows = view_open(request->model, view_load("export/formats/csv.sql"), NULL,
				 &document, err);

	document.keeps_empty = true;
	if (rows == 0)
		rows = document_write(&document, TABLE_CSV, out, err);
	return (int)MIN(rows, 0);
}
