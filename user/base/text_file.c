#include "base/text_file.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/log.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void warn_unless_utf8(const char *path, const char *text)
{
	const char *bad;
	int line = 1;

	if (g_utf8_validate(text, -1, &bad))
		return;
	for (const char *at = text; at < bad; at++)
		line += *at == '\n';
	log_warning("%s:%d is not UTF-8, so its letters may be misread; save the file as UTF-8",
		    path, line);
}

int text_file_read(const char *path, char **text, struct error *err)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *bytes = NULL;
	const char *from;
	gsize size;
	char *to;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return fail(err, -ENOENT, "%s is not a file; check the path", path);
	if (!g_file_get_contents(path, &bytes, &size, &error))
		return fail(err, -EIO, "%s; check its permissions", error->message);
	if (strlen(bytes) != size)
		return fail(err, -EINVAL, "%s holds NUL bytes; save it as UTF-8 text", path);
	from = bytes + (g_str_has_prefix(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	/* g_string_replace() would take quadratic time. */
	for (to = bytes; *from; from++)
		if (from[0] != '\r' || from[1] != '\n')
			*to++ = *from;
	*to = '\0';
	*text = g_strdelimit(g_steal_pointer(&bytes), "\r", '\n');
	warn_unless_utf8(path, *text);
	return 0;
}

int text_check_typed(const char *line, struct error *err)
{
	static const char *const lookalikes[] = { "\u00a0", "\u2018", "\u2019",
						  "\u201c", "\u201d", BYTE_ORDER_MARK };

	for (size_t i = 0; i < G_N_ELEMENTS(lookalikes); i++)
		if (strstr(line, lookalikes[i]))
			return fail(err, -EINVAL,
				    "the line holds U+%04X; retype it with plain blanks and quotes",
				    g_utf8_get_char(lookalikes[i]));
	return 0;
}

static bool has_suffix(const char *name, const char *suffix)
{
	return strlen(name) > strlen(suffix) &&
	       g_ascii_strcasecmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

int text_files_in(const char *directory, const char *suffix, char ***paths, struct error *err)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) dir = g_dir_open(directory, 0, &error);
	g_autofree char *from_notepad = g_strconcat(suffix, ".txt", NULL);
	GPtrArray *found;
	const char *name;

	if (!dir)
		return fail(err, -ENOENT, "%s; give a directory of NAME%s files", error->message,
			    suffix);
	found = g_ptr_array_new();
	while ((name = g_dir_read_name(dir))) {
		if (name[0] != '.' && has_suffix(name, suffix))
			g_ptr_array_add(found, g_build_filename(directory, name, NULL));
		else if (name[0] != '.' && has_suffix(name, from_notepad))
			log_warning("%s/%s is left out; name it NAME%s", directory, name, suffix);
	}
	g_ptr_array_sort(found, by_text);
	g_ptr_array_add(found, NULL);
	*paths = (char **)g_ptr_array_free(found, false);
	return **paths ? 0
		       : fail(err, -ENOENT, "%s holds no such files; name each NAME%s", directory,
			      suffix);
}
