#include "base/titles.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define LONGEST_WHOLE_TITLE 48

struct titles {
	GHashTable *programs; /* by name */
};

struct program {
	GHashTable *cmdlines; /* a set */
	GHashTable *uses;     /* of each argument: how many of those have it */
};

static void free_program(void *data)
{
	struct program *program = data;

	g_hash_table_unref(program->cmdlines);
	g_hash_table_unref(program->uses);
	g_free(program);
}

struct titles *titles_new(void)
{
	struct titles *titles = g_new(struct titles, 1);

	titles->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_program);
	return titles;
}

void titles_free(struct titles *titles)
{
	g_hash_table_unref(titles->programs);
	g_free(titles);
}

static guint uses_of(const struct program *program, const char *word)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(program->uses, word));
}

void titles_add(struct titles *titles, const char *name, const char *cmdline)
{
	struct program *program = g_hash_table_lookup(titles->programs, name);
	g_autoptr(GHashTable) seen = NULL;
	g_auto(GStrv) words = NULL;

	if (!program) {
		program = g_new(struct program, 1);
		program->cmdlines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		program->uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		g_hash_table_insert(titles->programs, g_strdup(name), program);
	}
	if (!g_hash_table_add(program->cmdlines, g_strdup(cmdline)))
		return;
	seen = g_hash_table_new(g_str_hash, g_str_equal);
	words = g_strsplit(cmdline, " ", -1);
	for (char **word = words; *word; word++) {
		if (g_hash_table_add(seen, *word))
			g_hash_table_insert(program->uses, g_strdup(*word),
					    GUINT_TO_POINTER(uses_of(program, *word) + 1));
	}
}

static const char *without_directory(const char *cmdline)
{
	const char *slash = memrchr(cmdline, '/', strcspn(cmdline, " "));

	return slash && *cmdline == '/' ? slash + 1 : cmdline;
}

char *titles_get(const struct titles *titles, const char *name, const char *cmdline)
{
	const struct program *program = g_hash_table_lookup(titles->programs, name);
	const guint kinds = program ? g_hash_table_size(program->cmdlines) : 0;
	const char *command = without_directory(cmdline);
	g_autoptr(GHashTable) seen = NULL;
	g_auto(GStrv) words = NULL;
	GString *title;

	if (kinds < 2 || strlen(command) <= LONGEST_WHOLE_TITLE)
		return g_strdup(*command ? command : name);
	seen = g_hash_table_new(g_str_hash, g_str_equal);
	words = g_strsplit(command, " ", -1);
	title = g_string_new(words[0]);
	for (char **word = words + 1; *word; word++) {
		if (**word && 2 * uses_of(program, *word) <= kinds && g_hash_table_add(seen, *word))
			g_string_append_printf(title, " %s", *word);
	}
	return g_string_free(title, FALSE);
}
