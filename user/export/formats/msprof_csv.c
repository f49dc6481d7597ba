#include "export/formats/msprof_csv.h"

#include <string.h>

#include "base/embedded.h"
#include "export/exporter.h"
#include "output/table.h"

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

int msprof_csv_write(sqlite3 *db, const char *name, FILE *out, struct error *err)
{
	static const struct table_style style = { .format = TABLE_CSV, .verbatim = true };
	g_autofree char *path = g_strconcat(FOLDER, name, EXTENSION, NULL);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int64_t rc = sql_prepare_file(db, path, &rows, err);

	if (rc == 0)
		rc = table_write(rows, &style, out, err);
	return (int)MIN(rc, 0);
}

int export_msprof_table(const struct export_request *request, FILE *out, struct error *err)
{
	return msprof_csv_write(request->model->db, request->table, out, err);
}
