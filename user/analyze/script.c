#include "analyze/script.h"

#include <errno.h>
#include <string.h>

#include "base/text_file.h"

static void free_parameter(void *data)
{
	struct script_parameter *parameter = data;

	g_free(parameter->name);
	g_free(parameter->value);
	g_free(parameter->help);
	g_free(parameter);
}

void script_free(struct script *script)
{
	if (!script)
		return;
	g_free(script->origin);
	g_free(script->sql);
	g_hash_table_unref(script->fields);
	g_ptr_array_unref(script->parameters);
	g_free(script);
}

static int add_parameter(struct script *script, const char *text, struct error *err)
{
	g_auto(GStrv) parts = g_regex_split_simple(
		"^([A-Za-z]\\w*)\\s*=\\s*(?|'([^']*)'|(\\S+))\\s*(.*)$", text, G_REGEX_RAW, 0);
	struct script_parameter *parameter;

	if (g_strv_length(parts) < 4)
		return fail(err, -EINVAL,
			    "%s: cannot read \"param: %s\"; write \"param: NAME = DEFAULT  HELP\"",
			    script->origin, text);
	parameter = g_new(struct script_parameter, 1);
	*parameter = (struct script_parameter){ g_strdup(parts[1]), g_strdup(parts[2]),
						g_strdup(parts[3]) };
	g_ptr_array_add(script->parameters, parameter);
	return 0;
}

/* Takes a line of the header, with those that continue it. One that has no key is a comment. */
static int add_field(struct script *script, char *line, struct error *err)
{
	char *key = g_strstrip(line);
	char *colon = key + strspn(key, "abcdefghijklmnopqrstuvwxyz_");

	if (*colon != ':')
		return 0;
	*colon = '\0';
	if (strcmp(key, "param") == 0)
		return add_parameter(script, g_strchug(colon + 1), err);
	g_hash_table_insert(script->fields, g_strdup(key), g_strdup(g_strchug(colon + 1)));
	return 0;
}

static int read_header(struct script *script, struct error *err)
{
	g_auto(GStrv) lines = g_strsplit(script->sql, "\n", -1);
	g_autoptr(GString) field = g_string_new("");
	int rc = 0;

	for (char **each = lines; rc >= 0 && *each; each++) {
		char *line = g_strstrip(*each);

		if (!*line)
			continue;
		if (!g_str_has_prefix(line, "--"))
			break;
		if (!g_str_has_prefix(line, "--  ") && !g_str_has_prefix(line, "--\t")) {
			rc = add_field(script, field->str, err);
			g_string_truncate(field, 0);
		}
		g_string_append_printf(field, " %s", g_strchug(line + 2));
	}
	return rc < 0 ? rc : add_field(script, field->str, err);
}

int script_parse(const char *origin, const char *text, struct script **out, struct error *err)
{
	struct script *script = g_new(struct script, 1);
	int rc;

	*script = (struct script){
		.origin = g_strdup(origin),
		.sql = g_strdup(text),
		.fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.parameters = g_ptr_array_new_with_free_func(free_parameter),
	};
	rc = read_header(script, err);
	if (rc < 0)
		g_clear_pointer(&script, script_free);
	*out = script;
	return rc;
}

struct script *script_built_in(const char *origin, const char *text)
{
	struct script *script;
	struct error err;

	if (script_parse(origin, text, &script, &err) < 0)
		g_error("%s", err.message);
	return script;
}

int script_load(const char *path, struct script **script, struct error *err)
{
	g_autofree char *text = NULL;
	const int rc = text_file_read(path, &text, err);

	*script = NULL;
	return rc < 0 ? rc : script_parse(path, text, script, err);
}

const char *script_field(const struct script *script, const char *key, const char *fallback)
{
	const char *value = g_hash_table_lookup(script->fields, key);

	return value ? value : fallback;
}

struct script_parameter *script_parameter(const struct script *script, const char *name)
{
	for (guint i = 0; i < script->parameters->len; i++) {
		struct script_parameter *parameter = script->parameters->pdata[i];

		if (strcmp(parameter->name, name) == 0)
			return parameter;
	}
	return NULL;
}

static bool is_number(const char *text)
{
	char *end;

	g_ascii_strtod(text, &end);
	return end != text && !*end && strpbrk(text, "0123456789");
}

bool script_parameter_is_number(const struct script_parameter *parameter)
{
	return is_number(parameter->value);
}

int script_parameter_set(struct script_parameter *parameter, const char *value, struct error *err)
{
	if (is_number(parameter->value) && !is_number(value))
		return fail(err, -EINVAL, "%s cannot be '%s'; give a number, such as %s",
			    parameter->name, value, parameter->value);
	g_free(parameter->value);
	parameter->value = g_strdup(value);
	return 0;
}
