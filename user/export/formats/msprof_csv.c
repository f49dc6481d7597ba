#include "export/formats/msprof_csv.h"

#include <string.h>

#include "base/embedded.h"
#include "export/exporter.h"
#include "output/document.h"

#define FOLDER "export/formats/msprof/"
#define EXTENSION ".sql"

int msprof_csv_names(sqlite3 *db, char ***names, struct error *err)
{
	g_autoptr(GStrvBuilder) found = g_strv_builder_new();
	const struct embedded_file *file = NULL;

	while ((file = embedded_next(FOLDER, file))) {
		g_autofree char *name = g_strndup(file->path + strlen(FOLDER),
						  strlen(file->path) - strlen(FOLDER EXTENSION));
		g_autoptr(sqlite3_stmt) rows = NULL;
		int rc = sql_prepare_file(db, file->path, &rows, err);

		if (rc == 0)
			rc = sql_step(rows, err);
		if (rc < 0)
			return rc;
		if (rc > 0)
			g_strv_builder_add(found, name);
	}
	*names = g_strv_builder_end(found);
	return 0;
}

int export_msprof_table(const struct export_request *request, FILE *out, struct error *err)
{
	g_autofree char *path = g_strconcat(FOLDER, request->table, EXTENSION, NULL);
	g_autoptr(sqlite3_stmt) rows = NULL;
	const int rc = sql_prepare_file(request->model->db, path, &rows, err);

	return rc < 0 ? rc : document_write_rows(rows, TABLE_CSV, out, err);
}
