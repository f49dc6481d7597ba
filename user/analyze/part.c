#include "analyze/part.h"

#include <errno.h>
#include <string.h>

#include "base/embedded.h"
#include "output/format.h"

#define MADE_KEY "parts"
#define NEEDS "-- needs: "

DECLARE_REGISTRY(parts, struct part);

/* The set of what was made on this connection. model_close() frees it. */
static GHashTable *made_on(sqlite3 *db)
{
	GHashTable *made = g_dataset_get_data(db, MADE_KEY);

	if (!made) {
		made = g_hash_table_new(NULL, NULL);
		g_dataset_set_data_full(db, MADE_KEY, made, (GDestroyNotify)g_hash_table_unref);
		format_add_sql_functions(db);
	}
	return made;
}

int part_run_once(sqlite3 *db, const void *owner, const char *sql, struct error *err)
{
	return g_hash_table_add(made_on(db), (void *)owner) ? sql_run(db, sql, err) : 0;
}

static const struct embedded_file *file_of(const char *name)
{
	g_autofree char *path = g_strdup_printf("analyze/parts/%s.sql", name);

	return embedded_find(path);
}

static int make_part(sqlite3 *db, const char *name, struct error *err)
{
	const struct embedded_file *file = file_of(name);
	bool known = file != NULL;
	int rc = file ? part_run_once(db, file, file->text, err) : 0;

	for (const struct part *const *part = parts_begin; rc == 0 && part < parts_end; part++) {
		if (strcmp((*part)->name, name) != 0)
			continue;
		known = true;
		if (g_hash_table_add(made_on(db), (void *)*part))
			rc = (*part)->make(db, err);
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

int parts_require(sqlite3 *db, const char *names, struct error *err)
{
	g_autoptr(GHashTable) expanded = g_hash_table_new(NULL, NULL);
	g_autoptr(GQueue) queue = g_queue_new();
	int rc = 0;

	made_on(db);
	push_names(queue, names ? names : "");
	while (rc == 0 && !g_queue_is_empty(queue)) {
		char *name = g_queue_peek_head(queue);
		const struct embedded_file *file = file_of(name);
		const char *needs = file ? strstr(file->text, NEEDS) : NULL;

		if (needs && g_hash_table_add(expanded, name))
			push_names(queue, needs + strlen(NEEDS));
		else
			rc = make_part(db, g_queue_pop_head(queue), err);
	}
	return rc;
}
