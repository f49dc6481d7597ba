#include "analyze/summary.h"

#include <errno.h>

#include "analyze/view.h"

int summary_print_view(sqlite3 *db, const char *name, FILE *out, struct error *err)
{
	const struct view *view = view_find(name);

	if (!view)
		return fail(err, -ENOENT, "there is no view called %s", name);
	return view_write(db, view, &(struct view_request){ 0 }, out, err);
}

int summary_print(sqlite3 *db, FILE *out, struct error *err)
{
	return summary_print_view(db, "summary", out, err);
}
