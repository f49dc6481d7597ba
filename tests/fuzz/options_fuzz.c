/* The options of collect, one word a line. Nothing is run. */
#include "cli/collect_options.h"
#include "fuzz.h"
#include "record/core/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) words = g_strsplit(text, "\n", 64);
	g_autofree char **args = g_memdup2(words, (g_strv_length(words) + 1) * sizeof(*words));
	g_autoptr(GArray) sources = g_array_new(FALSE, TRUE, sizeof(struct source_instance));
	struct collect_arguments *arguments = collect_arguments_new(sources);
	struct error err = { "" };
	int rc = options_parse(collect_option_groups(), true, args, arguments, &err);

	if (rc == 0)
		rc = collect_arguments_resolve(arguments, args, &err);
	g_assert(rc >= 0 || err.message[0]);
	collect_arguments_free(arguments);
	return 0;
}
