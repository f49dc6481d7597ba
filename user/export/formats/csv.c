/* report.csv: titled tables, one after another with an empty line between. */
#include "analyze/part.h"
#include "export/exporter.h"
#include "output/table.h"

/* Each is there even with no rows. Its query is export/formats/csv/NAME.sql. */
static const struct {
	const char *title, *name;
} sections[] = {
	{ "PROFILE DETAILS", "details" },      { "LOSSES", "losses" },
	{ "THREAD SUMMARY", "threads" },       { "FUNCTION SUMMARY", "functions" },
	{ "WAIT SUMMARY", "waits" },	       { "PTHREAD API SUMMARY", "pthread" },
	{ "SYSTEM CALL SUMMARY", "syscalls" }, { "LOCK SUMMARY", "locks" },
	{ "MARK SUMMARY", "marks" },	       { "CALL SUMMARY", "calls" },
};

static int write_section(struct model *model, const char *name, FILE *out, struct error *err)
{
	g_autofree char *path = g_strdup_printf("export/formats/csv/%s.sql", name);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int64_t count = sql_prepare_file(model->db, path, &rows, err);

	if (count == 0)
		count = table_write(rows, &(struct table_style){ .format = TABLE_CSV }, out, err);
	return (int)MIN(count, 0);
}

int export_csv(const struct export_request *request, FILE *out, struct error *err)
{
	int rc = parts_require(request->model, "run functions", err);

	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(sections); i++) {
		fprintf(out, "%s%s\n", i ? "\n" : "", sections[i].title);
		rc = write_section(request->model, sections[i].name, out, err);
	}
	return rc;
}
