/* Marks, calls and other ranges, laid out on as many tracks as it takes for each to nest. */
#include "export/timeline/walk.h"

enum {
	THREAD,
	START,
	END,
	INSTANT,
	NAME,
	STACK,
	FIRST_ARGUMENT
};

struct range_source {
	const char *title; /* of its tracks */
	const char *category;
	const char *sql; /* the columns above, by thread and then outermost first */
};

static const struct range_source sources[] = {
	{ "marks", "mark",
	  "SELECT thread_id, start_ns, CASE WHEN kind = 'instant' THEN start_ns ELSE coalesce(end_ns,"
	  "    max(start_ns, (SELECT value + 0 FROM session WHERE key = 'end_ns'))) END AS until,"
	  "  kind = 'instant', name, 0, domain, category, shape, site, bytes,"
	  "  CASE WHEN end_ns IS NULL AND kind != 'instant' THEN 1 END AS unfinished"
	  " FROM mark ORDER BY +thread_id, start_ns, until DESC" },
	{ "syscalls", "syscall",
	  "SELECT thread_id, start_ns, end_ns, 0, name, stack_id, result, object"
	  " FROM syscall ORDER BY +thread_id, start_ns, end_ns DESC" },
	{ "OpenMP", "parallel_region",
	  "SELECT thread_id, start_ns, end_ns, 0, name, stack_id, threads, imbalance_ns"
	  " FROM parallel_region ORDER BY +thread_id, start_ns, end_ns DESC" },
	{ "Critical path", "critical_path",
	  "SELECT NULL, s.start_ns, s.end_ns, 0, t.name, stack_id, state, pid, tid"
	  " FROM path_step s JOIN thread t ON t.id = s.thread_id ORDER BY +s.start_ns" },
};

/* A range tries this many lanes and one of the rest, in turn, so that the work stays linear. */
enum {
	LANES_TRIED = 64
};

struct lane {
	const struct track *track;
	GArray *open_until; /* the ends of the ranges that are open, outermost first */
};

struct layout {
	const struct range_source *source;
	const struct walked_thread *thread; /* NULL for ranges that have none */
	GArray *lanes;
	guint turn;
};

static void clear_lane(void *lane)
{
	g_array_unref(((struct lane *)lane)->open_until);
}

static bool nests_in(const struct lane *lane, const struct slice *slice)
{
	GArray *open = lane->open_until;

	while (open->len && g_array_index(open, int64_t, open->len - 1) <= slice->start_ns)
		g_array_set_size(open, open->len - 1);
	return !open->len || g_array_index(open, int64_t, open->len - 1) >= slice->end_ns;
}

static const struct track *new_track(struct walk *walk, const struct layout *layout)
{
	const struct track *own = layout->thread ? layout->thread->track : NULL;
	const guint number = layout->lanes->len + 1;
	g_autofree char *name = number == 1
					? g_strdup(layout->source->title)
					: g_strdup_printf("%s %u", layout->source->title, number);

	/* With no states to show there, a thread's marks go on its own track. */
	if (own && !layout->thread->has_states && layout->source == sources && number == 1)
		return own;
	return walk_add_track(walk, (struct track){
					    .process = own ? own->process : walk_process(walk, 0),
					    .thread = own,
					    .tid = own ? own->tid : NO_THREAD,
					    .name = name,
				    });
}

static struct lane *lane_for(struct walk *walk, struct layout *layout, const struct slice *slice)
{
	GArray *lanes = layout->lanes;
	struct lane added;

	for (guint i = 0; i < MIN(lanes->len, LANES_TRIED + 1); i++) {
		const guint index = i < LANES_TRIED ? i : layout->turn++ % lanes->len;

		if (nests_in(&g_array_index(lanes, struct lane, index), slice))
			return &g_array_index(lanes, struct lane, index);
	}
	added = (struct lane){ new_track(walk, layout),
			       g_array_new(FALSE, FALSE, sizeof(int64_t)) };
	g_array_append_val(lanes, added);
	return &g_array_index(lanes, struct lane, lanes->len - 1);
}

static void visit_range(struct walk *walk, sqlite3_stmt *row, void *state)
{
	const struct walked_thread *thread = walk_thread(walk, sqlite3_column_int64(row, THREAD));
	struct layout *layout = state;
	struct slice slice = {
		.name = sql_column_text(row, NAME),
		.category = layout->source->category,
		.start_ns = sqlite3_column_int64(row, START),
		.end_ns = MAX(sqlite3_column_int64(row, START), sqlite3_column_int64(row, END)),
		.instant = sqlite3_column_int(row, INSTANT),
		.stack_id = sqlite3_column_int64(row, STACK),
	};
	struct lane *lane;

	if (thread != layout->thread)
		g_array_set_size(layout->lanes, 0);
	layout->thread = thread;
	lane = lane_for(walk, layout, &slice);
	g_array_append_val(lane->open_until, slice.end_ns);
	slice.track = lane->track;
	for (int column = FIRST_ARGUMENT; column < sqlite3_column_count(row); column++)
		slice_add_column(&slice, row, column);
	walk->sink->slice(walk->sink->context, &slice);
}

int walk_ranges(struct walk *walk, struct error *err)
{
	const size_t count = walk->marks_only ? 1 : G_N_ELEMENTS(sources);
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < count; i++) {
		g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(struct lane));
		struct layout layout = { .source = &sources[i], .lanes = lanes };

		g_array_set_clear_func(lanes, clear_lane);
		rc = walk_rows(walk, sources[i].sql, visit_range, &layout, err);
	}
	return rc;
}
