/* Runs SQL files and registered functions as one ordered list. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/log.h"
#include "model/internal.h"

DECLARE_REGISTRY(derive_steps, struct model_step);
DECLARE_REGISTRY(narrow_steps, struct model_step);

static int compare_steps(const void *left, const void *right)
{
	const struct model_step *a = left, *b = right;

	return a->order != b->order ? a->order - b->order : strcmp(a->name, b->name);
}

static int run_step(sqlite3 *db, const struct model_step *step, struct error *err)
{
	int64_t start = clock_ns(CLOCK_MONOTONIC);
	int rc = step->run ? step->run(db, err) : sql_run_file(db, step->name, err);

	if (getenv("UNSPOOL_TIME_STEPS"))
		log_note("%8.1f ms  %s", (double)(clock_ns(CLOCK_MONOTONIC) - start) / NS_PER_MS,
			 step->name);
	return rc;
}

static int run_steps(sqlite3 *db, const char *folder, const struct model_step *const *begin,
		     const struct model_step *const *end, struct error *err)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct model_step));
	const struct embedded_file *file = NULL;
	int rc;

	for (; begin != end; begin++)
		g_array_append_vals(steps, *begin, 1);
	while ((file = embedded_next(folder, file))) {
		struct model_step step = {
			.order = (int)strtol(file->path + strlen(folder), NULL, 10),
			.name = file->path,
		};

		g_array_append_val(steps, step);
	}
	g_array_sort(steps, compare_steps);

	rc = sql_run(db, "SAVEPOINT steps", err);
	for (guint i = 0; rc >= 0 && i < steps->len; i++)
		rc = run_step(db, &g_array_index(steps, struct model_step, i), err);
	return rc < 0 ? rc : sql_run(db, "RELEASE steps", err);
}

int model_derive(sqlite3 *db, struct error *err)
{
	return run_steps(db, "model/derive/", derive_steps_begin, derive_steps_end, err);
}

int model_run_narrow_steps(sqlite3 *db, struct error *err)
{
	return run_steps(db, "model/narrow/", narrow_steps_begin, narrow_steps_end, err);
}
