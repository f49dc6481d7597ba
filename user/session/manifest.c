#include "session/manifest.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/output_file.h"

#define MAX_MANIFEST_BYTES (4 << 20)

struct manifest {
	GTree *keys;
	bool clean;
};

static gboolean write_key(void *key, void *value, void *json)
{
	g_autofree char *number = g_strdup_printf("%lld", strtoll(value, NULL, 10));

	json_break_line(json);
	if (strcmp(number, value) == 0)
		json_literal(json, key, number);
	else
		json_string(json, key, value);
	return false;
}

static int write_object(FILE *out, void *context, struct error *err G_GNUC_UNUSED)
{
	const struct manifest *manifest = context;
	struct json json = { .out = out, .readable = true };

	json_object(&json, NULL);
	g_tree_foreach(manifest->keys, write_key, &json);
	json_break_line(&json);
	json_bool(&json, "clean", manifest->clean);
	json_end(&json);
	json_finish(&json);
	return 0;
}

int manifest_write(int dir_fd, GTree *keys, bool clean, struct error *err)
{
	struct output_target target = { .dir_fd = dir_fd, .path = MANIFEST_NAME };
	struct manifest manifest = { keys, clean };

	return output_write(&target, write_object, &manifest, err);
}

/*
 * The text from the key's value on, for g_free; or NULL. Inside a string a quote is escaped, so a
 * quoted name and a colon can only be a key.
 */
static char *find_value(const char *session_dir, const char *key)
{
	g_autofree char *path = g_build_filename(session_dir, MANIFEST_NAME, NULL);
	g_autofree char *label = g_strdup_printf("\"%s\":", key);
	g_autoptr(GString) text = g_string_sized_new(MAX_MANIFEST_BYTES);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	const char *found;
	ssize_t size;

	if (fd < 0)
		return NULL;
	size = read(fd, text->str, MAX_MANIFEST_BYTES);
	close(fd);
	g_string_set_size(text, MAX(size, 0));
	found = strstr(text->str, label);
	return found ? g_strchug(g_strdup(found + strlen(label))) : NULL;
}

bool manifest_is_clean(const char *session_dir)
{
	g_autofree char *value = find_value(session_dir, "clean");

	return value && g_str_has_prefix(value, "true");
}

int64_t manifest_number(const char *session_dir, const char *key)
{
	g_autofree char *value = find_value(session_dir, key);

	return value ? strtoll(value, NULL, 10) : 0;
}
