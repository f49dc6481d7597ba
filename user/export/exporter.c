#include "export/exporter.h"

const char *const stack_weight_names[] = { "wall", "cpu", "wait", NULL };

char *export_subject(sqlite3 *db)
{
	char *name = model_text(db, "app");

	if (!name)
		name = sql_text(db, "SELECT name FROM process ORDER BY start_ns, id");
	return name ? name : g_strdup("unspool");
}
