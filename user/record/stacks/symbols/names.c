#include "record/stacks/symbols/names.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

static void clear_frame(void *element)
{
	struct source_frame *frame = element;

	g_free(frame->function);
	g_free(frame->file);
	g_free(frame->same_code_as);
}

GArray *source_frames_new(void)
{
	GArray *frames = g_array_new(false, false, sizeof(struct source_frame));

	g_array_set_clear_func(frames, clear_frame);
	return frames;
}

void source_frames_add(GArray *frames, char *function, const char *file, int line)
{
	struct source_frame frame = { .file = g_strdup(file), .line = line };

	frame.function = function;
	g_array_append_val(frames, frame);
}

/* Name the parts and clones that a compiler makes of a function after that function. */
static void cut_clone_suffix(char *name)
{
	static const char *const suffixes[] = { ".cold",      ".part",	   ".isra",
						".constprop", ".lto_priv", ".localalias",
						".llvm",      ".__uniq",   ".abi0" };

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		size_t length = strlen(suffixes[i]);
		char *found = strstr(name, suffixes[i]);

		if (found && found > name && (!found[length] || found[length] == '.'))
			*found = '\0';
	}
}

char *name_demangled(const char *symbol)
{
	g_autofree char *name = g_strndup(symbol, strcspn(symbol, "@") ?: strlen(symbol));
	const char *outlined;
	char *plain, *result;

	cut_clone_suffix(name);
	if (g_str_has_prefix(name, "__GI_"))
		return g_strdup(name + strlen("__GI_"));
	plain = cplus_demangle(name, DMGL_AUTO | DMGL_ANSI);
	if (!plain)
		return g_steal_pointer(&name);
	/* The body of an OpenMP region is told from the function that holds it. */
	outlined = strstr(name, "._omp_fn.");
	result = g_strconcat(plain, outlined, NULL);
	free(plain);
	return result;
}
