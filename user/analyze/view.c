/* Reads the views' files. */
#include "analyze/view.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/findings.h"
#include "analyze/part.h"
#include "analyze/script.h"
#include "base/embedded.h"

#define VIEWS_FOLDER "analyze/views/"

/* Its script lasts as long as the program, as do the strings taken from it. */
static struct view_section *read_section(const char *origin, const char *text)
{
	const struct script *script = script_built_in(origin, text);
	const char *heading = script_field(script, "section", "");
	const char *layout = script_field(script, "layout", "");
	const char *stacks = script_field(script, "stacks", NULL);
	const char *rows = script_field(script, "rows", "0");
	const char *blank = strchr(heading, ' ');
	const struct view_section section = {
		.name = g_strndup(heading, strcspn(heading, " ")),
		.title = blank ? blank + 1 : NULL,
		.note = script_field(script, "note", NULL),
		.layout = !strcmp(layout, "lines")    ? LAYOUT_LINES
			  : !strcmp(layout, "fields") ? LAYOUT_FIELDS
						      : LAYOUT_TABLE,
		.stacks = !stacks		    ? STACKS_BRIEF
			  : !strcmp(stacks, "full") ? STACKS_FULL
						    : STACKS_AS_IDS,
		.rows = g_ascii_strtoll(rows, NULL, 10),
		.cut_quietly = g_str_has_suffix(rows, "quietly"),
		.script = script,
	};

	return g_memdup2(&section, sizeof(section));
}

static struct view *read_view(const struct embedded_file *file)
{
	g_auto(GStrv) texts =
		g_regex_split_simple("\n(?=-- section: )", file->text, G_REGEX_RAW, 0);
	const struct script *script = script_built_in(file->path, texts[0]);
	const char *name = file->path + strlen(VIEWS_FOLDER);
	struct view view = {
		.name = g_strndup(name, strcspn(name, ".")),
		.description = script_field(script, "view", ""),
		.position =
			(int)g_ascii_strtoll(script_field(script, "position", "1000"), NULL, 10),
		.operand = script_field(script, "operand", NULL),
		.unmeasured_by = script_field(script, "unmeasured_by", NULL),
		.empty = script_field(script, "empty", NULL),
		.csv_section = script_field(script, "csv", NULL),
		.script = script,
		.sections = g_ptr_array_new(),
	};

	for (char **text = texts + 1; *text; text++) {
		struct view_section *section = read_section(file->path, *text);

		if (!strcmp(section->name, "refusal"))
			view.refusal = section;
		else
			g_ptr_array_add(view.sections, section);
	}
	return g_memdup2(&view, sizeof(view));
}

static int by_position(const void *a, const void *b)
{
	return (*(struct view *const *)a)->position - (*(struct view *const *)b)->position;
}

const struct view *const *view_list(void)
{
	static GPtrArray *views;
	const struct embedded_file *file = NULL;

	if (!views) {
		views = g_ptr_array_new();
		while ((file = embedded_next(VIEWS_FOLDER, file)))
			g_ptr_array_add(views, read_view(file));
		g_ptr_array_sort(views, by_position);
		g_ptr_array_add(views, NULL);
	}
	return (const struct view *const *)views->pdata;
}

const struct view *view_find(const char *name)
{
	for (const struct view *const *view = view_list(); *view; view++)
		if (!strcmp((*view)->name, name))
			return *view;
	return NULL;
}

const struct view_section *view_find_section(const struct view *view, const char *name)
{
	for (guint i = 0; i < view->sections->len; i++) {
		const struct view_section *section = view->sections->pdata[i];

		if (!strcmp(section->name, name))
			return section;
	}
	return NULL;
}

int view_prepare(struct model *model, const struct view *view, const struct view_section *section,
		 const char *operand, sqlite3_stmt **rows, struct error *err)
{
	int rc = parts_require(model, script_field(view->script, "needs", NULL), err);

	if (rc == 0 && script_field(view->script, "findings", NULL))
		rc = advisor_add_findings(model, err);
	if (rc == 0)
		rc = part_run_once(model, view, view->script->sql, err);
	if (rc == 0)
		rc = sql_prepare(model->db, section->script->sql, rows, err);
	if (rc == 0 && operand)
		sqlite3_bind_text(*rows, sqlite3_bind_parameter_index(*rows, ":operand"), operand,
				  -1, SQLITE_TRANSIENT);
	return rc;
}
