/* Reads the views' files. */
#include "analyze/view.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/advisor/advisor.h"
#include "analyze/part.h"
#include "base/embedded.h"

#define VIEWS_FOLDER "analyze/views/"

enum {
	LAST_POSITION = 1000
};

/* The value of a line "-- key: value", or NULL. */
static const char *value_of(const char *line, const char *key)
{
	g_autofree char *prefix = g_strdup_printf("-- %s: ", key);

	return g_str_has_prefix(line, prefix) ? line + strlen(prefix) : NULL;
}

static bool take_text(const char *line, const char *key, char **field)
{
	const char *value = value_of(line, key);

	if (value) {
		g_free(*field);
		*field = g_strdup(value);
	}
	return value != NULL;
}

static struct view_section *new_section(const char *heading)
{
	struct view_section *section = g_new0(struct view_section, 1);
	const char *blank = strchr(heading, ' ');

	section->name = g_strndup(heading, strcspn(heading, " "));
	section->title = blank ? g_strdup(blank + 1) : NULL;
	section->stacks = STACKS_BRIEF;
	section->sql = g_string_new(NULL);
	return section;
}

static void read_section_line(struct view_section *section, const char *line)
{
	const char *layout = value_of(line, "layout");
	const char *stacks = value_of(line, "stacks");
	const char *rows = value_of(line, "rows");

	if (layout) {
		section->layout = !strcmp(layout, "lines") ? LAYOUT_LINES : LAYOUT_FIELDS;
	} else if (stacks) {
		section->stacks = !strcmp(stacks, "full") ? STACKS_FULL : STACKS_AS_IDS;
	} else if (rows) {
		section->rows = g_ascii_strtoll(rows, NULL, 10);
		section->cut_quietly = g_str_has_suffix(rows, "quietly");
	} else if (!take_text(line, "note", &section->note)) {
		g_string_append_printf(section->sql, "%s\n", line);
	}
}

static void read_view_line(struct view *view, const char *line)
{
	const char *position = value_of(line, "position");

	if (position)
		view->position = (int)g_ascii_strtoll(position, NULL, 10);
	else if (!take_text(line, "view", &view->description) &&
		 !take_text(line, "csv", &view->csv_section) &&
		 !take_text(line, "operand", &view->operand) &&
		 !take_text(line, "unmeasured-by", &view->unmeasured_by) &&
		 !take_text(line, "needs", &view->needs) && !take_text(line, "empty", &view->empty))
		g_string_append_printf(view->shared_sql, "%s\n", line);
}

static struct view *read_view(const struct embedded_file *file)
{
	g_auto(GStrv) lines = g_strsplit(file->text, "\n", -1);
	const char *name = file->path + strlen(VIEWS_FOLDER);
	struct view *view = g_new0(struct view, 1);
	struct view_section *section = NULL;

	view->name = g_strndup(name, strcspn(name, "."));
	view->description = g_strdup("");
	view->position = LAST_POSITION;
	view->shared_sql = g_string_new(NULL);
	view->sections = g_ptr_array_new();
	for (char **line = lines; *line; line++) {
		const char *heading = value_of(*line, "section");

		if (heading) {
			section = new_section(heading);
			if (!strcmp(section->name, "refusal"))
				view->refusal = section;
			else
				g_ptr_array_add(view->sections, section);
		} else if (section) {
			read_section_line(section, *line);
		} else {
			read_view_line(view, *line);
		}
	}
	return view;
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
	int rc = parts_require(model, view->needs, err);

	if (rc == 0 && view->needs && strstr(view->needs, "findings"))
		rc = advisor_add_findings(model, err);
	if (rc == 0)
		rc = part_run_once(model, view, view->shared_sql->str, err);
	if (rc == 0)
		rc = sql_prepare(model->db, section->sql->str, rows, err);
	if (rc == 0 && operand)
		sqlite3_bind_text(*rows, sqlite3_bind_parameter_index(*rows, ":operand"), operand,
				  -1, SQLITE_TRANSIENT);
	return rc;
}
