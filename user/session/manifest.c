#include "session/manifest.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/output_file.h"

#define MAX_MANIFEST_BYTES (4 << 20)

struct manifest {
	GTree *keys;
	bool clean;
};

static void write_string(FILE *out, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	fputc('"', out);
	for (const unsigned char *c = (const unsigned char *)valid; *c; c++) {
		if (*c < ' ' || *c == 0x7f)
			fprintf(out, "\\u%04x", *c);
		else
			fprintf(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
	}
	fputc('"', out);
}

static gboolean write_key(void *key, void *value, void *out)
{
	g_autofree char *number = g_strdup_printf("%lld", strtoll(value, NULL, 10));

	fputs("  ", out);
	write_string(out, key);
	fputs(": ", out);
	if (strcmp(number, value) == 0)
		fputs(number, out);
	else
		write_string(out, value);
	fputs(",\n", out);
	return false;
}

static int write_object(FILE *out, void *context, struct error *err G_GNUC_UNUSED)
{
	const struct manifest *manifest = context;

	fputs("{\n", out);
	g_tree_foreach(manifest->keys, write_key, out);
	fprintf(out, "  \"clean\": %s\n}\n", manifest->clean ? "true" : "false");
	return 0;
}

int manifest_write(int dir_fd, GTree *keys, bool clean, struct error *err)
{
	struct output_target target = { .dir_fd = dir_fd, .path = MANIFEST_NAME };
	struct manifest manifest = { keys, clean };

	return output_write(&target, write_object, &manifest, err);
}

/* Inside a string a quote is escaped, so a quoted name and a colon can only be a key. */
int64_t manifest_number(const char *session_dir, const char *key)
{
	g_autofree char *path = g_build_filename(session_dir, MANIFEST_NAME, NULL);
	g_autofree char *label = g_strdup_printf("\"%s\":", key);
	g_autoptr(GString) text = g_string_sized_new(MAX_MANIFEST_BYTES);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	const char *found;
	ssize_t size;

	if (fd < 0)
		return 0;
	size = read(fd, text->str, MAX_MANIFEST_BYTES);
	close(fd);
	g_string_set_size(text, MAX(size, 0));
	found = strstr(text->str, label);
	return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}
