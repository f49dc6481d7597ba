#include "analyze/rules.h"

#include <errno.h>
#include <string.h>

#include "analyze/script_check.h"
#include "base/embedded.h"
#include "base/text.h"
#include "base/text_file.h"

static void free_rule(void *data)
{
	struct rule *rule = data;

	g_free(rule->name);
	script_free(rule->script);
	g_free(rule);
}

static struct rule *find_rule(const GPtrArray *rules, const char *name)
{
	for (guint i = 0; i < rules->len; i++)
		if (strcmp(((struct rule *)rules->pdata[i])->name, name) == 0)
			return rules->pdata[i];
	return NULL;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct rule *const *)a)->name, (*(struct rule *const *)b)->name);
}

/* Takes the script over. */
static void add_rule(GPtrArray *rules, struct script *script)
{
	struct rule *rule = g_new(struct rule, 1);

	rule->name = g_path_get_basename(script->origin);
	*strrchr(rule->name, '.') = '\0';
	rule->script = script;
	g_ptr_array_remove(rules, find_rule(rules, rule->name));
	g_ptr_array_add(rules, rule);
	g_ptr_array_sort(rules, by_name);
}

int rules_built_in(GPtrArray **rules, struct error *err)
{
	const struct embedded_file *file = NULL;

	*rules = g_ptr_array_new_with_free_func(free_rule);
	while ((file = embedded_next("analyze/rules/", file))) {
		struct script *script;
		const int rc = script_parse(file->path, file->text, &script, err);

		if (rc < 0)
			return rc;
		add_rule(*rules, script);
	}
	return 0;
}

static int add_file(GPtrArray *rules, const char *path, struct error *err)
{
	static const char *const groups[] = { "schedule", "computation", "all", NULL };
	static const char *const shares[] = { "run", "busy", NULL };
	static const char *const keys[] = { "title", "advice", "group", "share",
					    "needs", "param",  NULL };
	struct script *script;
	const int rc = script_load(path, &script, err);

	if (rc < 0)
		return rc;
	add_rule(rules, script);
	if (script_check_header(script, keys, err) < 0)
		return -EINVAL;
	if (!g_strv_contains(groups, script_field(script, "group", "all")))
		return fail(err, -EINVAL, "%s: no group '%s'; choose schedule or computation", path,
			    script_field(script, "group", ""));
	if (!g_strv_contains(shares, script_field(script, "share", "run")))
		return fail(err, -EINVAL, "%s: no share '%s'; choose run or busy", path,
			    script_field(script, "share", ""));
	return 0;
}

int rules_add_directory(GPtrArray *rules, const char *directory, struct error *err)
{
	g_auto(GStrv) paths = NULL;
	int rc = text_files_in(directory, ".sql", &paths, err);

	for (char **path = paths; rc == 0 && *path; path++)
		rc = add_file(rules, *path, err);
	return rc;
}

static int no_such_rule(const GPtrArray *rules, const char *name, struct error *err)
{
	g_autofree const char **names = g_new(const char *, rules->len);
	const char *nearest;

	for (guint i = 0; i < rules->len; i++)
		names[i] = ((struct rule *)rules->pdata[i])->name;
	nearest = text_nearest(name, names, rules->len);
	if (nearest)
		return fail(err, -ENOENT, "no rule '%s'; did you mean %s?", name, nearest);
	return fail(err, -ENOENT, "no rule '%s'; --list shows them", name);
}

int rules_set(GPtrArray *rules, const char *setting, struct error *err)
{
	g_auto(GStrv) parts =
		g_regex_split_simple("^([^=]+)\\.(\\w+)=(.+)$", setting, G_REGEX_RAW, 0);
	struct script_parameter *parameter;
	const struct rule *rule;

	if (g_strv_length(parts) < 4)
		return fail(err, -EINVAL, "cannot read --set %s; write RULE.PARAMETER=VALUE",
			    setting);
	rule = find_rule(rules, parts[1]);
	if (!rule)
		return no_such_rule(rules, parts[1], err);
	parameter = script_parameter(rule->script, parts[2]);
	if (!parameter)
		return fail(err, -ENOENT, "%s has no parameter '%s'; --list shows them", parts[1],
			    parts[2]);
	return script_parameter_set(parameter, parts[3], err);
}

void rules_keep_group(GPtrArray *rules, const char *group)
{
	for (guint i = rules->len; i-- > 0;) {
		const struct rule *rule = rules->pdata[i];
		const char *own = script_field(rule->script, "group", "all");

		if (strcmp(own, "all") != 0 && strcmp(own, group) != 0)
			g_ptr_array_remove_index(rules, i);
	}
}
