/* Reads the views' files. */
#include "analyze/view.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/findings.h"
#include "analyze/part.h"
#include "analyze/script.h"
#include "base/embedded.h"

#define VIEWS_FOLDER "analyze/views/"

static unsigned int read_formats(const char *words)
{
	static const char *const names[] = {
		[TABLE_TEXT] = "text", [TABLE_CSV] = "csv",   [TABLE_JSON] = "json",
		[TABLE_XLSX] = "xlsx", [TABLE_HTML] = "html", [TABLE_PAGE] = "page"
	};
	unsigned int formats = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		formats |= strstr(words, names[i]) ? 1U << i : 0;
	return formats;
}

static enum table_layout read_layout(const char *name)
{
	for (int i = 0; table_layout_names[i]; i++)
		if (!strcmp(name, table_layout_names[i]))
			return (enum table_layout)i;
	g_error("no layout is called %s", name);
}

/* The section points into its script, which is added to `scripts`. */
static struct section *read_section(const char *origin, const char *text, GPtrArray *scripts)
{
	struct script *script = script_built_in(origin, text);
	const char *heading = script_field(script, "section", "");
	const char *booleans = script_field(script, "booleans", NULL);
	const char *stacks = script_field(script, "stacks", NULL);
	const char *rows = script_field(script, "rows", "0");
	const char *blank = strchr(heading, ' ');
	const struct section section = {
		.name = g_strndup(heading, strcspn(heading, " ")),
		.title = blank ? blank + 1 : NULL,
		.note = script_field(script, "note", NULL),
		.sql = script->sql,
		.formats = read_formats(script_field(script, "formats", "")),
		.layout = read_layout(script_field(script, "layout", "table")),
		.stacks = !stacks		    ? STACKS_BRIEF
			  : !strcmp(stacks, "full") ? STACKS_FULL
						    : STACKS_AS_IDS,
		.rows = g_ascii_strtoll(rows, NULL, 10),
		.cut_quietly = g_str_has_suffix(rows, "quietly"),
		.is_long = g_str_has_suffix(rows, "of many"),
		.booleans = booleans ? g_strsplit(booleans, " ", -1) : NULL,
		.parent = script_field(script, "parent", NULL),
	};

	g_ptr_array_add(scripts, script);
	return g_memdup2(&section, sizeof(section));
}

static struct view *read_view(const struct embedded_file *file)
{
	g_auto(GStrv) texts =
		g_regex_split_simple("\n(?=-- section: )", file->text, G_REGEX_RAW, 0);
	const struct script *script = script_built_in(file->path, texts[0]);
	const char *name = strrchr(file->path, '/') + 1;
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
		.section_scripts = g_ptr_array_new(),
	};

	for (char **text = texts + 1; *text; text++) {
		struct section *section = read_section(file->path, *text, view.section_scripts);

		if (!strcmp(section->name, "refusal"))
			view.refusal = section;
		else
			g_ptr_array_add(view.sections, section);
	}
	return g_memdup2(&view, sizeof(view));
}

const struct view *view_load(const char *path)
{
	static GData *loaded;

	if (!g_datalist_get_data(&loaded, path))
		g_datalist_set_data(&loaded, path, read_view(embedded_find(path)));
	return g_datalist_get_data(&loaded, path);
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

const struct section *view_find_section(const struct view *view, const char *name)
{
	for (guint i = 0; i < view->sections->len; i++) {
		const struct section *section = view->sections->pdata[i];

		if (!strcmp(section->name, name))
			return section;
	}
	return NULL;
}

static int check_refusal(sqlite3 *db, const struct section *refusal, const char *operand,
			 struct error *err)
{
	g_autoptr(sqlite3_stmt) reasons = NULL;
	int rc = sql_prepare(db, refusal->sql, &reasons, err);

	if (rc < 0)
		return rc;
	sqlite3_bind_text(reasons, sqlite3_bind_parameter_index(reasons, ":operand"), operand, -1,
			  SQLITE_STATIC);
	rc = sql_step(reasons, err);
	return rc > 0 ? fail(err, -ENODATA, "%s", sql_column_text(reasons, 0)) : rc;
}

int view_open(struct model *model, const struct view *view, const char *operand,
	      struct document *document, struct error *err)
{
	int rc = parts_require(model, script_field(view->script, "needs", NULL), err);

	if (rc == 0 && script_field(view->script, "findings", NULL))
		rc = advisor_find(model, NULL, err);
	if (rc == 0)
		rc = part_run_once(model, view, view->script->sql, err);
	if (rc == 0 && view->refusal)
		rc = check_refusal(model->db, view->refusal, operand, err);
	*document = (struct document){
		.db = model->db,
		.name = view->name,
		.sections = view->sections,
		.operand = operand,
		.title = script_field(view->script, "title", NULL),
		.more = script_field(view->script, "more", "--top 0 shows all"),
	};
	return rc;
}
