/* From raw/ to a summary, with records that are intact and yet make no sense. */
#include <glib/gstdio.h>

#include "analyze/view.h"
#include "model/model.h"
#include "segment.h"

static void remove_databases(const char *session)
{
	g_autoptr(GDir) directory = g_dir_open(session, 0, NULL);
	const char *name;

	while ((name = g_dir_read_name(directory))) {
		g_autofree char *path = g_build_filename(session, name, NULL);

		g_unlink(path);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *session = input_as_session(data, size);
	g_autoptr(Model) model = NULL;
	struct error err;

	remove_databases(session);
	if (model_open(session, &model, &err) == 0)
		view_write(model, view_find("summary"), &(struct view_request){ 0 }, stdout, &err);
	return 0;
}
