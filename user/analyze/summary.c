#include "analyze/summary.h"

#include <errno.h>

#include "analyze/view.h"

int summary_print_view(struct model *model, const char *name, FILE *out, struct error *err)
{
	const struct view *view = view_find(name);

	if (!view)
		return fail(err, -ENOENT, "there is no view called %s", name);
	return view_write(model, view, &(struct view_request){ 0 }, out, err);
}

int summary_print(struct model *model, FILE *out, struct error *err)
{
	return summary_print_view(model, "summary", out, err);
}
