#include "base/text_file.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int text_file_read(const char *path, char **text, struct error *err)
{
	g_autoptr(GString) clean = NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *bytes = NULL;
	gsize size;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return fail(err, -ENOENT, "%s is not a file; check the path", path);
	if (!g_file_get_contents(path, &bytes, &size, &error))
		return fail(err, -EIO, "%s; check its permissions", error->message);
	if (strlen(bytes) != size)
		return fail(err, -EINVAL, "%s holds NUL bytes; save it as UTF-8 text", path);
	clean = g_string_new(bytes);
	if (g_str_has_prefix(bytes, BYTE_ORDER_MARK))
		g_string_erase(clean, 0, strlen(BYTE_ORDER_MARK));
	g_string_replace(clean, "\r\n", "\n", 0);
	*text = g_strdelimit(g_strdup(clean->str), "\r", '\n');
	return 0;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

int text_files_in(const char *directory, const char *suffix, char ***paths, struct error *err)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) dir = g_dir_open(directory, 0, &error);
	GPtrArray *found;
	const char *name;

	if (!dir)
		return fail(err, -ENOENT, "%s; give a directory of NAME%s files", error->message,
			    suffix);
	found = g_ptr_array_new();
	while ((name = g_dir_read_name(dir)))
		if (name[0] != '.' && g_str_has_suffix(name, suffix))
			g_ptr_array_add(found, g_build_filename(directory, name, NULL));
	g_ptr_array_sort(found, by_text);
	g_ptr_array_add(found, NULL);
	*paths = (char **)g_ptr_array_free(found, false);
	return **paths ? 0
		       : fail(err, -ENOENT, "%s holds no such files; name each NAME%s", directory,
			      suffix);
}
