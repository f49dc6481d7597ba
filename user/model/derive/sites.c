/* Fills stack_site: picks the frames that stand for each stack. */
#include "model/derive/steps.h"
#include "model/json_ids.h"

/* A wait or a wake-up is in the scheduler for no more frames than this. */
#define SCHEDULER_FRAMES 8

/* In the order in which they serve as a stack's own code. */
enum role {
	PROGRAM,
	LIBRARY,
	RUNTIME,
	INTERPRETER,
	LIBC,
	KERNEL
};

struct frame {
	uint32_t id;
	enum role role;
	GQuark runtime;
	bool inlined, spins, schedules, is_script, has_name, has_source;
};

static const char frames_sql[] =
	"SELECT id, CASE role WHEN 'program' THEN 0 WHEN 'library' THEN 1 WHEN 'runtime' THEN 2"
	" WHEN 'interpreter' THEN 3 WHEN 'kernel' THEN 5 ELSE 4 END, runtime, inlined,"
	" EXISTS (SELECT 1 FROM frame_trait WHERE frame_id = id AND trait = 'spin'),"
	" EXISTS (SELECT 1 FROM frame_trait WHERE frame_id = id AND trait = 'scheduler'),"
	" EXISTS (SELECT 1 FROM frame_trait WHERE frame_id = id AND trait = 'script'), has_name, source != '' FROM frame";

/* An array by id, in which a lost frame is all zero. */
static int load_frames(sqlite3 *db, GArray *frames, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(db, frames_sql, &rows, err);

	g_array_set_size(frames, 1);
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const guint id = (guint)sqlite3_column_int(rows, 0);

		g_array_set_size(frames, MAX(frames->len, id + 1));
		g_array_index(frames, struct frame, id) = (struct frame){
			id,
			sqlite3_column_int(rows, 1),
			g_quark_from_string(sql_column_text(rows, 2)),
			sqlite3_column_int(rows, 3),
			sqlite3_column_int(rows, 4),
			sqlite3_column_int(rows, 5),
			sqlite3_column_int(rows, 6),
			sqlite3_column_int(rows, 7),
			sqlite3_column_int(rows, 8),
		};
	}
	return rc;
}

static guint find_own(const struct frame *stack, guint depth)
{
	guint own = 0;

	for (guint i = 0; i < depth; i++)
		if (stack[i].role < stack[own].role)
			own = i;
	/* Under a script, native code with no source is somebody else's. */
	for (guint i = own; !stack[own].has_source && !stack[own].is_script && i < depth; i++)
		if (stack[i].is_script && stack[i].role == stack[own].role)
			return i;
	for (guint i = 0; stack[own].role == KERNEL && i + 1 < MIN(depth, SCHEDULER_FRAMES); i++)
		if (stack[i].schedules)
			own = i + 1;
	return own;
}

static guint find_leaf(const struct frame *stack, guint depth)
{
	for (guint i = 0; i < depth; i++)
		if (stack[i].role != KERNEL && !stack[i].inlined)
			return i;
	return 0;
}

/* A runtime also runs the program's tasks from inside its waits, and those are work. */
static bool spins(const struct frame *stack, guint depth)
{
	GQuark runtime = 0;

	for (guint i = 0; i < depth; i++) {
		const bool is_same_runtime = !runtime || runtime == stack[i].runtime;

		if (stack[i].spins)
			return is_same_runtime;
		if (stack[i].inlined || stack[i].role >= LIBC)
			continue;
		if (stack[i].role != RUNTIME || !is_same_runtime)
			return false;
		runtime = stack[i].runtime;
	}
	return false;
}

static void bind_site(sqlite3_stmt *insert, const struct frame *stack, guint depth)
{
	const guint own = find_own(stack, depth);
	guint site = own, parent;

	for (guint i = own; i + 1 < depth && stack[i].inlined; i++)
		if (stack[i + 1].role == stack[own].role)
			site = i + 1;
	parent = site + 1;
	while (parent < depth && (stack[parent].inlined || stack[parent].role != stack[own].role))
		parent++;
	/* An address tells little, so the caller is the nearest one that has a name. */
	for (guint i = parent; i < depth && !stack[parent].has_name; i++)
		if (stack[i].has_name && stack[i].role == stack[own].role)
			parent = i;
	sql_bind_id(insert, 2, stack[0].id);
	sql_bind_id(insert, 3, stack[find_leaf(stack, depth)].id);
	sql_bind_id(insert, 4, stack[own].id);
	sql_bind_id(insert, 5, stack[site].id);
	sql_bind_id(insert, 6, parent < depth && stack[own].role != LIBC ? stack[parent].id : 0);
	sqlite3_bind_int(insert, 7, spins(stack, depth));
}

int derive_sites(sqlite3 *db, struct error *err)
{
	g_autoptr(GArray) frames = g_array_new(false, true, sizeof(struct frame));
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct frame));
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(sqlite3_stmt) stacks = NULL, insert = NULL;
	int rc = load_frames(db, frames, err);

	if (rc == 0)
		rc = sql_prepare(db, "SELECT id, frames FROM stack", &stacks, err);
	if (rc == 0)
		rc = sql_prepare(db, "REPLACE INTO stack_site VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
				 &insert, err);
	while (rc >= 0 && (rc = sql_step(stacks, err)) > 0) {
		json_ids_parse(ids, sql_column_text(stacks, 1));
		g_array_set_size(stack, 0);
		for (guint i = 0; i < ids->len; i++) {
			const uint32_t id = g_array_index(ids, uint32_t, i);

			g_array_append_val(stack, g_array_index(frames, struct frame,
								id < frames->len ? id : 0));
		}
		sqlite3_clear_bindings(insert);
		sqlite3_bind_value(insert, 1, sqlite3_column_value(stacks, 0));
		if (stack->len)
			bind_site(insert, (const struct frame *)stack->data, stack->len);
		rc = sql_step(insert, err);
	}
	return rc;
}
