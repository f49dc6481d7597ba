#include "analyze/part.h"

#include <errno.h>
#include <string.h>

#include "analyze/parts/parts.h"
#include "base/embedded.h"
#include "output/format.h"

#define NEEDS "-- needs: "

static const struct part {
	const char *name;
	int (*make)(sqlite3 *db, struct error *err);
} parts[] = {
	{ "concurrency", make_concurrency },
	{ "mark_totals", make_mark_totals },
	{ "source", make_source },
	{ "spin_rules", make_spin_rules },
};

int part_run_once(struct model *model, const void *owner, const char *sql, struct error *err)
{
	return g_hash_table_add(model->ran, (void *)owner) ? sql_run(model->db, sql, err) : 0;
}

static const struct embedded_file *file_of(const char *name)
{
	g_autofree char *path = g_strdup_printf("analyze/parts/%s.sql", name);

	return embedded_find(path);
}

static int make_part(struct model *model, const char *name, struct error *err)
{
	const struct embedded_file *file = file_of(name);
	bool known = file != NULL;
	int rc = file ? part_run_once(model, file, file->text, err) : 0;

	for (const struct part *part = parts; rc == 0 && part < parts + G_N_ELEMENTS(parts);
	     part++) {
		if (strcmp(part->name, name) != 0)
			continue;
		known = true;
		if (g_hash_table_add(model->ran, (void *)part))
			rc = part->make(model->db, err);
	}
	return known ? rc : fail(err, -ENOENT, "no part of the analysis is called %s", name);
}

/* Puts the names at the head of the queue, in their order. */
static void push_names(GQueue *queue, const char *line)
{
	g_autofree char *text = g_strndup(line, strcspn(line, "\n"));
	g_auto(GStrv) names = g_strsplit(text, " ", -1);

	for (guint i = g_strv_length(names); i > 0; i--)
		g_queue_push_head(queue, (void *)g_intern_string(names[i - 1]));
}

int parts_require(struct model *model, const char *names, struct error *err)
{
	g_autoptr(GHashTable) expanded = g_hash_table_new(NULL, NULL);
	g_autoptr(GQueue) queue = g_queue_new();
	int rc = 0;

	if (g_hash_table_add(model->ran, (void *)format_add_sql_functions))
		format_add_sql_functions(model->db);
	push_names(queue, names ? names : "");
	while (rc == 0 && !g_queue_is_empty(queue)) {
		char *name = g_queue_peek_head(queue);
		const struct embedded_file *file = file_of(name);
		const char *needs = file ? strstr(file->text, NEEDS) : NULL;

		if (needs && g_hash_table_add(expanded, name))
			push_names(queue, needs + strlen(NEEDS));
		else
			rc = make_part(model, g_queue_pop_head(queue), err);
	}
	return rc;
}
