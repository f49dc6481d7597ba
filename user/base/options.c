#include "base/options.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "base/text.h"

struct match {
	const struct option_group *group;
	const struct option_spec *spec;
};

char **option_spellings(const struct option_spec *spec)
{
	g_auto(GStrv) aliases = g_strsplit(spec->alias ? spec->alias : "", " ", -1);
	GPtrArray *all = g_ptr_array_new();

	for (char **alias = aliases; *alias; alias++)
		if (**alias && !g_str_has_prefix(*alias, "--"))
			g_ptr_array_add(all, g_strdup(*alias));
	g_ptr_array_add(all, g_strconcat(strlen(spec->name) > 1 ? "--" : "-", spec->name, NULL));
	for (char **alias = aliases; *alias; alias++)
		if (g_str_has_prefix(*alias, "--"))
			g_ptr_array_add(all, g_strdup(*alias));
	g_ptr_array_add(all, NULL);
	return (char **)g_ptr_array_free(all, FALSE);
}

/* msprof joins words with dashes and msprof-analyze with underscores, so either will do. */
static bool same_spelling(const char *a, const char *b)
{
	for (size_t i = 0; a[i] || b[i]; i++) {
		bool both_join = i > 2 && a[i] && b[i] && strchr("-_", a[i]) && strchr("-_", b[i]);

		if (a[i] != b[i] && !both_join)
			return false;
	}
	return true;
}

static bool find_option(const struct option_group *groups, const char *word, struct match *match)
{
	for (const struct option_group *group = groups; group->options; group++) {
		for (const struct option_spec *spec = group->options; spec->name; spec++) {
			g_auto(GStrv) spellings = option_spellings(spec);

			for (char **spelling = spellings; *spelling; spelling++) {
				if (same_spelling(*spelling, word)) {
					*match = (struct match){ group, spec };
					return true;
				}
			}
		}
	}
	return false;
}

static int unknown_option(const struct option_group *groups, const char *word, struct error *err)
{
	g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
	const char *nearest;

	g_ptr_array_add(known, g_strdup("help"));
	for (const struct option_group *group = groups; group->options; group++) {
		for (const struct option_spec *spec = group->options; spec->name; spec++) {
			g_auto(GStrv) spellings = option_spellings(spec);

			for (char **spelling = spellings; *spelling; spelling++)
				if (g_str_has_prefix(*spelling, "--"))
					g_ptr_array_add(known, g_strdup(*spelling + 2));
		}
	}
	nearest = text_nearest(word + strspn(word, "-"), (const char *const *)known->pdata,
			       known->len);
	if (nearest)
		return fail(err, -EINVAL, "unknown option %s; did you mean --%s?", word, nearest);
	return fail(err, -EINVAL, "unknown option %s", word);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "-H");
}

/* Separates "--name=value", and a number that follows a letter directly, as in "-p123". */
static char *split_option(const char *word, const char **value)
{
	size_t length = strcspn(word, "=");

	if (g_ascii_isalpha(word[1]) && g_ascii_isdigit(word[2])) {
		*value = word + 2;
		return g_strndup(word, 2);
	}
	*value = word[length] ? word + length + 1 : NULL;
	return g_strndup(word, length);
}

/* Returns how many words the option at args[0] takes up, or an error. */
static int parse_option(const struct option_group *groups, char **args, void *config,
			struct error *err)
{
	const char *value;
	g_autofree char *name = split_option(args[0], &value);
	struct error cause = { "" };
	struct match match;
	int words = 1;
	int rc;

	if (!find_option(groups, name, &match))
		return unknown_option(groups, name, err);
	if (!match.spec->value && value)
		return fail(err, -EINVAL, "%s takes no value; leave out '%s'", name, value);
	if (match.spec->value && !value) {
		value = args[words++];
		if (!value)
			return fail(err, -EINVAL, "%s needs a value; write %s %s", name, name,
				    match.spec->value);
	}
	rc = match.spec->parse(match.spec, value,
			       (char *)config + match.group->offset + match.spec->field, &cause);
	if (rc < 0)
		return fail(err, rc, "%s: %s", name, cause.message);
	return words;
}

int options_parse(const struct option_group *groups, bool stop_at_operand, char **args,
		  void *config, struct error *err)
{
	char **operand = args;

	while (*args) {
		int words;

		if (!strcmp(*args, "--")) {
			args++;
			break;
		}
		if ((*args)[0] != '-' || !(*args)[1]) {
			if (stop_at_operand)
				break;
			*operand++ = *args++;
			continue;
		}
		if (asks_for_help(*args))
			return OPTIONS_HELP;
		words = parse_option(groups, args, config, err);
		if (words < 0)
			return words;
		args += words;
	}
	while (*args)
		*operand++ = *args++;
	*operand = NULL;
	return 0;
}
