/* The part `source`: SQL functions that find a function by name, and read its source. */
#include <string.h>
#include <sys/stat.h>

#include "analyze/parts/parts.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/text_file.h"

enum {
	LARGEST_SOURCE = 16 << 20,
	TAB_STOP = 4
};

static const char *text_of(sqlite3_value *value)
{
	const char *text = (const char *)sqlite3_value_text(value);

	return text ? text : "";
}

/* The path comes from debug information, and may name anything. */
static GPtrArray *read_lines(const char *path)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = NULL;
	struct error ignored;
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size ||
	    status.st_size > LARGEST_SOURCE || text_file_read(path, &text, &ignored) < 0)
		return lines;
	for (const char *line = text; *line;) {
		size_t length = strcspn(line, "\n");

		g_ptr_array_add(lines, g_strchomp(g_strndup(line, length)));
		line += length + (line[length] == '\n');
	}
	return lines;
}

static char *expand_tabs(const char *line)
{
	GString *expanded = g_string_new(NULL);

	for (; *line; line++) {
		if (*line == '\t')
			g_string_append_printf(expanded, "%*s",
					       TAB_STOP - (int)(expanded->len % TAB_STOP), "");
		else
			g_string_append_c(expanded, *line);
	}
	return g_string_free(expanded, FALSE);
}

/* source_line(path, number): NULL if there is no such line. */
static void source_line(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	GHashTable *files = sqlite3_user_data(context);
	const char *path = text_of(args[0]);
	int64_t number = sqlite3_value_int64(args[1]);
	GPtrArray *lines = g_hash_table_lookup(files, path);

	if (!lines) {
		lines = read_lines(path);
		g_hash_table_insert(files, g_strdup(path), lines);
	}
	if (number >= 1 && number <= lines->len)
		sqlite3_result_text(context, expand_tabs(lines->pdata[number - 1]), -1, g_free);
}

static void source_changed_ns(sqlite3_context *context, G_GNUC_UNUSED int count,
			      sqlite3_value **args)
{
	struct stat status;

	if (stat(text_of(args[0]), &status) == 0)
		sqlite3_result_int64(context,
				     status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec);
}

/* "solve" names "void ns::solve<int>(int)" and the compiler's copy "solve.isra.0". */
static bool names(const char *wanted, const char *function)
{
	for (const char *at = strstr(function, wanted); *wanted && at;
	     at = strstr(at + 1, wanted)) {
		bool starts = at == function || strchr(": ", at[-1]);
		bool in_parameters = memchr(function, '(', at - function) && function[0] != '(';

		if (starts && !in_parameters && strchr("(<.[", at[strlen(wanted)]))
			return true;
	}
	return sqlite3_strglob(wanted, function) == 0;
}

static void names_function(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	sqlite3_result_int(context, names(text_of(args[0]), text_of(args[1])));
}

/* nearest_name(word, names one a line) */
static void nearest_name(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	g_auto(GStrv) all = g_strsplit(text_of(args[1]), "\n", -1);

	sqlite3_result_text(
		context,
		text_nearest(text_of(args[0]), (const char *const *)all, g_strv_length(all)), -1,
		SQLITE_TRANSIENT);
}

int make_source(sqlite3 *db, struct error *err)
{
	/* Direct only, so that a view planted in a database cannot read files. */
	const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
	GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);

	if (sqlite3_create_function_v2(db, "source_line", 2, flags, files, source_line, NULL, NULL,
				       (GDestroyNotify)g_hash_table_unref) ||
	    sqlite3_create_function(db, "source_changed_ns", 1, flags, NULL, source_changed_ns,
				    NULL, NULL) ||
	    sqlite3_create_function(db, "names_function", 2, flags, NULL, names_function, NULL,
				    NULL) ||
	    sqlite3_create_function(db, "nearest_name", 2, flags, NULL, nearest_name, NULL, NULL))
		return sql_fail(db, err);
	return 0;
}
