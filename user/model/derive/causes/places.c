/*
 * Makes each wait's place as deep as it must be. Programs wait through helpers, so one place can
 * hold waits that have nothing else in common. Its stacks are then told apart by the first caller
 * at which they differ, if they behave differently: idle or not, in their thread, their waker or
 * their length.
 */
#include "model/derive/causes/steps.h"

enum {
	MOST_LEVELS = 16,
	MOST_CALLERS = 2, /* added to one place */
	LENGTH_RATIO = 8,
	LEAST_WAITS = 3,
};

/* What is compared of a set of waits. The thread and the waker are those of its longest stack. */
struct behaviour {
	double idle, blocked, count, longest;
	GQuark thread;
	uint32_t waker;
};

struct waiting_stack {
	uint32_t id;
	uint32_t call;	/* the caller that is compared next; 0 once there is none */
	uint32_t place; /* the same number for the same text */
	uint32_t callers[MOST_CALLERS], added;
	struct behaviour behaviour;
};

static void add_behaviour(struct behaviour *sum, const struct behaviour *more)
{
	sum->idle += more->idle;
	sum->blocked += more->blocked;
	sum->count += more->count;
	if (more->longest > sum->longest) {
		sum->longest = more->longest;
		sum->thread = more->thread;
		sum->waker = more->waker;
	}
}

static struct behaviour behaviour_of(const struct call_tree *tree, const struct stretch *wait)
{
	const double weight = (double)wait->weight;
	const uint32_t waking = call_tree_stack(tree, wait->waker_stack).call;

	if (wait->is_idle)
		return (struct behaviour){ .idle = weight };
	return (struct behaviour){ 0,
				   weight,
				   stretch_count(wait),
				   weight,
				   wait->thread->name,
				   wait->waker ? call_at(tree, waking)->function << 3
					       : wait->woken_by };
}

/* Locks are left alone: they have names, and the locks view groups their waits. */
static void gather_stacks(const struct history *history, GHashTable *stacks)
{
	for (guint t = 0; t < history->threads->len; t++) {
		const struct thread_history *thread = history->threads->pdata[t];

		for (guint i = 0; i < thread->stretches->len; i++) {
			const struct stretch *wait = stretch_at(thread, i);
			const struct behaviour behaviour = behaviour_of(&history->tree, wait);
			struct waiting_stack *stack;

			if (!wait->stack || !wait->weight || wait->address)
				continue;
			stack = g_hash_table_lookup(stacks, GUINT_TO_POINTER(wait->stack));
			if (!stack) {
				stack = g_new0(struct waiting_stack, 1);
				stack->id = wait->stack;
				g_hash_table_insert(stacks, GUINT_TO_POINTER(wait->stack), stack);
			}
			add_behaviour(&stack->behaviour, &behaviour);
		}
	}
}

static uint32_t next_own_caller(const struct call_tree *tree, uint32_t call)
{
	do
		call = call_at(tree, call)->parent;
	while (call && !call_at(tree, call)->is_own);
	return call;
}

/* Starts each stack at the first caller that its place does not name. */
static int read_places(sqlite3 *db, const struct call_tree *tree, GPtrArray *stacks,
		       struct error *err)
{
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(sqlite3_stmt) site = NULL;
	int rc = sql_prepare(db,
			     "SELECT place, iif(own_id = site_id, parent_id, site_id)"
			     " FROM site JOIN stack_site USING (stack_id) WHERE stack_id = ?",
			     &site, err);

	for (guint i = 0; rc >= 0 && i < stacks->len; i++) {
		struct waiting_stack *stack = stacks->pdata[i];
		uint32_t call = call_tree_stack(tree, stack->id).call;

		sqlite3_reset(site);
		sqlite3_bind_int64(site, 1, stack->id);
		if ((rc = sql_step(site, err)) <= 0)
			continue;
		while (call &&
		       call_at(tree, call)->function !=
			       call_tree_function(tree, (uint32_t)sqlite3_column_int(site, 1)))
			call = call_at(tree, call)->parent;
		if (!g_hash_table_contains(numbers, sql_column_text(site, 0)))
			g_hash_table_insert(numbers, g_strdup(sql_column_text(site, 0)),
					    GUINT_TO_POINTER(i + 1));
		stack->place =
			GPOINTER_TO_UINT(g_hash_table_lookup(numbers, sql_column_text(site, 0)));
		stack->call = next_own_caller(tree, call);
	}
	return MIN(rc, 0);
}

static int compare_stacks(const void *left, const void *right, void *tree)
{
	const struct waiting_stack *a = *(struct waiting_stack *const *)left;
	const struct waiting_stack *b = *(struct waiting_stack *const *)right;
	int order = compare_times(a->place, b->place);

	for (int i = 0; i < MOST_CALLERS; i++)
		order = order ?: compare_times(a->callers[i], b->callers[i]);
	/* With no tree, this compares the places alone. */
	if (order || !tree)
		return order;
	return compare_times(call_at(tree, a->call)->function, call_at(tree, b->call)->function);
}

/* Sums the stacks from `first` on that compare as equal. Returns their end. */
static guint sum_equal(const GPtrArray *stacks, guint first, const struct call_tree *tree,
		       struct behaviour *sum)
{
	guint end = first;

	*sum = (struct behaviour){ 0 };
	for (; end < stacks->len &&
	       !compare_stacks(&stacks->pdata[first], &stacks->pdata[end], (void *)tree);
	     end++)
		add_behaviour(sum, &((struct waiting_stack *)stacks->pdata[end])->behaviour);
	return end;
}

static bool differs(const struct behaviour *part, const struct behaviour *whole)
{
	const double blocked = whole->blocked - part->blocked, count = whole->count - part->count;
	double ratio;

	if (part->blocked > part->idle && whole->idle > part->idle)
		return true;
	if (MIN(part->count, count) < LEAST_WAITS ||
	    50 * MIN(part->blocked, blocked) < whole->blocked)
		return false;
	ratio = part->blocked / part->count / (blocked / count);
	return part->thread != whole->thread || part->waker != whole->waker ||
	       MAX(ratio, 1 / ratio) >= LENGTH_RATIO;
}

static void deepen(const struct call_tree *tree, GPtrArray *stacks)
{
	g_ptr_array_sort_with_data(stacks, compare_stacks, (void *)tree);
	for (guint first = 0, end; first < stacks->len; first = end) {
		struct behaviour whole, part;
		bool splits = false;

		end = sum_equal(stacks, first, NULL, &whole);
		for (guint i = first; i < end && !splits;) {
			i = sum_equal(stacks, i, tree, &part);
			splits = differs(&part, &whole);
		}
		for (guint i = first; i < end; i++) {
			struct waiting_stack *stack = stacks->pdata[i];

			if (splits && stack->call && stack->added < MOST_CALLERS)
				stack->callers[stack->added++] =
					call_at(tree, stack->call)->function;
			/* A frame with no name tells little, so its named caller comes with it. */
			if (splits && stack->call && !call_at(tree, stack->call)->has_name &&
			    stack->added < MOST_CALLERS) {
				uint32_t named = stack->call;

				while (named && !call_at(tree, named)->has_name)
					named = next_own_caller(tree, named);
				stack->callers[stack->added++] = call_at(tree, named)->function;
			}
			stack->call = next_own_caller(tree, stack->call);
		}
	}
}

static int compare_ids(const void *a, const void *b)
{
	return compare_times((*(struct waiting_stack *const *)a)->id,
			     (*(struct waiting_stack *const *)b)->id);
}

int derive_places(sqlite3 *db, const struct history *history, struct error *err)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) stacks = g_ptr_array_new();
	g_autoptr(sqlite3_stmt) update = NULL;
	GHashTableIter each;
	void *value;
	int rc;

	gather_stacks(history, by_id);
	g_hash_table_iter_init(&each, by_id);
	while (g_hash_table_iter_next(&each, NULL, &value))
		g_ptr_array_add(stacks, value);
	g_ptr_array_sort(stacks, compare_ids);
	rc = read_places(db, &history->tree, stacks, err);
	for (int level = 0; rc == 0 && level < MOST_LEVELS; level++)
		deepen(&history->tree, stacks);
	if (rc == 0)
		rc = sql_prepare(
			db,
			"UPDATE stack_site SET callers = (SELECT ' < ' || short_name FROM frame WHERE id = ?2)"
			" || coalesce((SELECT ' < ' || short_name FROM frame WHERE id = ?3), '') WHERE stack_id = ?1",
			&update, err);
	for (guint i = 0; rc == 0 && i < stacks->len; i++) {
		const struct waiting_stack *stack = stacks->pdata[i];

		sqlite3_bind_int64(update, 1, stack->id);
		for (int caller = 0; caller < MOST_CALLERS; caller++)
			sqlite3_bind_int64(update, 2 + caller, stack->callers[caller]);
		rc = stack->added ? sql_step(update, err) : 0;
	}
	return rc;
}
