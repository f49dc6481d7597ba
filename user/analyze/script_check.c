#include "analyze/script_check.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_file.h"

struct check {
	const struct script *script;
	const char *const *keys;
	GHashTable *seen; /* keys, and ":NAME" for parameters */
	bool in_header;
	int line;
};

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* `text` is "NAME = DEFAULT  HELP". */
static int check_parameter(const struct check *check, const char *text, struct error *err)
{
	g_autofree char *name = g_strdup_printf(":%.*s", (int)strcspn(text, " \t="), text);
	const struct script_parameter *parameter = script_parameter(check->script, name + 1);

	if (!parameter)
		return 0;
	if (!g_hash_table_add(check->seen, g_strdup(name)))
		return fail(err, -EINVAL, "%s is declared twice; keep one", name + 1);
	if (matches("^\\w+\\s*=\\s*'[^']*'", text))
		return 0;
	if (matches("^[\"']|^[-+]?\\d[\\d,._]*(%|[num]?s)?$", parameter->value) &&
	    !script_parameter_is_number(parameter))
		return fail(
			err, -EINVAL,
			"cannot read the default %s; write a bare number, such as 1.5, or text in"
			" single quotes",
			parameter->value);
	return text_check_typed(parameter->value, err);
}

/* A line that is read as `key: value`. */
static int check_field(const struct check *check, const char *key, const char *value,
		       struct error *err)
{
	if (strcmp(key, "param") == 0)
		return check_parameter(check, value, err);
	if (!g_hash_table_add(check->seen, g_strdup(key)))
		return fail(err, -EINVAL,
			    "%s comes twice; write it once, and indent the lines that continue it",
			    key);
	return 0;
}

static bool sets_undeclared(const struct check *check, const char *text)
{
	g_auto(GStrv) parts = g_regex_split_simple("^\\W*(\\w+)\\s*=", text, G_REGEX_RAW, 0);

	return g_strv_length(parts) > 1 && !script_parameter(check->script, parts[1]);
}

/* "needs a trace" is more likely prose than a key that lacks its colon, as is an indented line. */
static bool lacks_colon(const char *line)
{
	return matches("^-- ?(title\\b|advice\\b|[a-z]+\\s+\\w+$)", line);
}

/* The key that a comment was meant to set, or NULL. `word` is its first, and `rest` follows. */
static const char *intended_key(const struct check *check, const char *line, const char *word,
				const char *rest)
{
	g_autofree char *lower = g_ascii_strdown(word, -1);
	const char *key = text_nearest(lower, check->keys, g_strv_length((char **)check->keys));
	const bool has_colon = matches("^(\\s|\u00a0)*(:|=|\uff1a)", rest);

	if (g_str_has_prefix(lower, "param"))
		return sets_undeclared(check, rest) && check->in_header ? "param" : NULL;
	if (!key || key[0] != lower[0] || script_field(check->script, key, NULL))
		return NULL;
	if (strcmp(lower, key) != 0)
		return has_colon && check->in_header ? key : NULL;
	return has_colon || (check->in_header && lacks_colon(line)) ? key : NULL;
}

static int check_line(const struct check *check, const char *line, struct error *err)
{
	const char *start = line + strcspn(line, G_CSET_a_2_z G_CSET_A_2_Z);
	g_autofree char *word = g_strndup(start, strspn(start, G_CSET_a_2_z G_CSET_A_2_Z "_"));
	const char *rest = start + strlen(word);
	const bool is_field = check->in_header && matches("^-- ?[a-z_]+:", line);
	const char *key;

	if (is_field && g_strv_contains(check->keys, word))
		return check_field(check, word, rest + 1 + strspn(rest + 1, " \t"), err);
	key = intended_key(check, line, word, rest);
	if (key && !check->in_header)
		return fail(err, -EINVAL,
			    "%s is outside the header; put \"-- %s: ...\" before any SQL or /* */",
			    key, key);
	if (key)
		return fail(err, -EINVAL, "cannot read \"%.60s\"; start it with \"-- %s: \"", line,
			    key);
	if (is_field && g_ascii_isspace(rest[1]))
		log_warning("%s:%d: no key is called '%s', so the line is taken for a comment",
			    check->script->origin, check->line, word);
	return 0;
}

int script_check_header(const struct script *script, const char *const *keys, struct error *err)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) lines = g_strsplit(script->sql, "\n", -1);
	struct check check = { script, keys, seen, .in_header = true };
	bool in_block = false;

	for (char **each = lines; *each; each++) {
		const char *line = g_strstrip(*each);
		const bool is_comment = g_str_has_prefix(line, "--");

		check.line++;
		check.in_header &= is_comment || !*line;
		in_block |= g_str_has_prefix(line, "/*");
		if ((is_comment || in_block) && check_line(&check, line, err) < 0)
			return fail(err, -EINVAL, "%s:%d: %s", script->origin, check.line,
				    err->message);
		in_block &= !strstr(line, "*/");
	}
	return 0;
}
