/* The importer of Chrome traces, from the file to the model. */
#include "fuzz.h"
#include "model/import/trace_reader.h"
#include "model/model.h"

static int count_event(void *context, const struct trace_event *event G_GNUC_UNUSED,
		       struct error *err G_GNUC_UNUSED)
{
	++*(size_t *)context;
	return 0;
}

static void ignore_property(void *context G_GNUC_UNUSED, enum trace_property name G_GNUC_UNUSED,
			    const char *value G_GNUC_UNUSED)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t events = 0;
	const struct trace_sink sink = { count_event, ignore_property, &events };
	g_autoptr(Model) model = NULL;
	struct error err;
	struct trace_damage damage;

	g_assert(g_file_set_contents_full("trace.json", (const char *)data, size,
					  G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	/* A model is slow to make, and most inputs never reach it. */
	if (trace_read("trace.json", &sink, &damage, &err) == 0 && events)
		model_open("trace.json", &model, &err);
	return 0;
}
