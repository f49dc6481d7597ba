#include "model/runtimes/runtimes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/embedded.h"
#include "base/log.h"
#include "base/text_file.h"

#define FOLDER "model/runtimes/"
#define SUFFIX ".txt"

/* The user's come first, then the built-in ones. */
static GPtrArray *descriptions;
static bool is_extended;
static uint32_t checksum;

/* A name that is taken stays with the description that came first. */
static int add_description(const char *path, const char *text, struct error *err)
{
	g_autofree char *name = g_path_get_basename(path);
	struct runtime_description *description;
	int rc;

	name[strlen(name) - strlen(SUFFIX)] = '\0';
	if (!descriptions)
		descriptions = g_ptr_array_new();
	for (guint i = 0; i < descriptions->len; i++)
		if (!strcmp(((struct runtime_description *)descriptions->pdata[i])->name, name))
			return 0;
	rc = runtime_description_parse(name, path, text, &description, err);
	g_ptr_array_add(descriptions, description);
	checksum = crc32_z(checksum, (const uint8_t *)text, strlen(text));
	return rc;
}

int runtimes_add_directory(const char *directory, struct error *err)
{
	g_auto(GStrv) paths = NULL;
	int rc = text_files_in(directory, SUFFIX, &paths, err);

	is_extended = true;
	for (char **path = paths; rc == 0 && *path; path++) {
		g_autofree char *text = NULL;

		rc = text_file_read(*path, &text, err);
		if (rc == 0)
			rc = add_description(*path, text, err);
	}
	return rc;
}

bool runtimes_are_extended(void)
{
	return is_extended;
}

/* A # within a word is part of a name, as in {lambda()#1}. */
static char *without_comment(char *line)
{
	for (char *at = line; (at = strchr(at, '#')); at++)
		if (at == line || g_ascii_isspace(at[-1])) {
			*at = '\0';
			break;
		}
	return g_strstrip(line);
}

static int check_spinning_line(const char *line, struct error *err)
{
	if (g_str_has_suffix(line, "\"") || g_str_has_suffix(line, "'"))
		return fail(err, -EINVAL, "the name is in quotes; write [MODULE] FUNCTION without");
	return text_check_typed(line, err);
}

/* Each line of spinning.txt is "[MODULE] FUNCTION". A library that it names is a runtime. */
static char *describe_spinning(const char *path, const char *list)
{
	g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
	GString *text = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit_set(without_comment(*line), " \t", 2);
		g_autofree char *module = NULL, *function = NULL;
		struct error err;

		if (!words[0])
			continue;
		if (check_spinning_line(*line, &err) < 0) {
			log_warning("%s:%td is left out: %s", path, line - lines + 1, err.message);
			continue;
		}
		module = g_shell_quote(words[1] ? words[0] : "*");
		function = g_shell_quote(words[1] ? g_strstrip(words[1]) : words[0]);
		g_string_append_printf(text, "spin module=%s function=%s\n", module, function);
		if (g_str_has_prefix(module, "'lib") || strstr(module, ".so"))
			g_string_append_printf(text, "runtime module=%s\n", module);
	}
	return g_string_free(text, false);
}

/* A list that cannot be read costs a warning, and not the report. */
static void add_spinning_list(void)
{
	const char *chosen = getenv("UNSPOOL_SPINNING");
	g_autofree char *usual =
		g_build_filename(g_get_user_config_dir(), "unspool", "spinning.txt", NULL);
	const char *path = chosen && *chosen ? chosen : usual;
	g_autofree char *list = NULL, *text = NULL;
	struct error err;

	if (path == usual && !g_file_test(usual, G_FILE_TEST_EXISTS))
		return;
	if (text_file_read(path, &list, &err) == 0)
		text = describe_spinning(path, list);
	if (!text || add_description("spinning" SUFFIX, text, &err) < 0)
		log_warning("%s. Only the built-in list of spinning code is used", err.message);
}

static void *gather_facts(void *unused G_GNUC_UNUSED)
{
	GArray *facts = g_array_new(false, false, sizeof(struct runtime_fact));
	const struct embedded_file *file = NULL;
	struct error err;

	while ((file = embedded_next(FOLDER, file)))
		if (add_description(file->path, file->text, &err) < 0)
			g_error("%s", err.message);
	add_spinning_list();
	for (int is_fallback = 0; is_fallback <= 1; is_fallback++)
		for (guint i = 0; i < descriptions->len; i++) {
			const struct runtime_description *each = descriptions->pdata[i];

			if (each->is_fallback == is_fallback)
				g_array_append_vals(facts, each->facts->data, each->facts->len);
		}
	return facts;
}

const GArray *runtime_facts(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, gather_facts, NULL);
}

uint32_t runtimes_checksum(void)
{
	runtime_facts();
	return checksum;
}
