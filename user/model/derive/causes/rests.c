/*
 * All else that a thread does while it keeps returning to a wait branches off that wait's stack at
 * some depth. The outermost such depth is the thread's loop. A resting place hangs off the loop
 * with little work beside it further in; a wait in the middle of a piece of work has most of it
 * there.
 */
#include "model/derive/causes/rests.h"

enum {
	MOST_CANDIDATES = 16, /* of one thread, to bound the time */
	/* An event loop may call its handlers from the function that waits, a few levels in. */
	MOST_LEVELS_IN_LOOP = 4,
	ENOUGH_SAMPLES = 10,
	RECENT_USES = 1024,
};

/* A depth has work if it has two observations, and this share of the samples or of the events. */
#define LEAST_SHARE 0.02
/* Of the work, inside the loop's call that leads to the wait. */
#define MOST_INNER_SHARE 0.25

/* Events are waits and wake-ups. */
struct work {
	double samples, events;
};

/* All that a thread was seen to do in one call. */
struct call_work {
	int64_t first, last;
	struct work all;
	struct work
		plumbing; /* of that, what any wait brings with it: syscalls, and its own futexes */
};

struct shape {
	struct wait_place place;
	struct work *levels; /* by the depth at which it branches off */
	struct work all;
	double span, elsewhere; /* from first to last wait; at like places before and after that */
	double by_peer;
	uint32_t loop, levels_with_work;
	bool is_in_work;
};

static struct shape *shape_of(const struct place_use *use)
{
	return (struct shape *)use->place;
}

static guint hash_place(const void *data)
{
	const struct wait_place *place = data;

	return place->call * 31 + place->kind;
}

static gboolean are_same_place(const void *left, const void *right)
{
	const struct wait_place *a = left, *b = right;

	return a->call == b->call && a->kind == b->kind;
}

static void free_shape(void *data)
{
	g_free(((struct shape *)data)->levels);
	g_free(data);
}

static guint hash_use(const void *data)
{
	const struct place_use *use = data;

	return scramble((intptr_t)use->thread) + scramble((intptr_t)use->place) * 3;
}

static gboolean are_same_use(const void *left, const void *right)
{
	const struct place_use *a = left, *b = right;

	return a->thread == b->thread && a->place == b->place;
}

struct place_use *rests_use(const struct rests *rests, struct thread_history *thread, GQuark kind,
			    uint32_t stack)
{
	struct recent_use *recent =
		&rests->recent[scramble((intptr_t)thread + stack) % RECENT_USES];
	struct wait_place place;

	if (recent->use && recent->use->thread == thread && recent->kind == kind &&
	    recent->stack == stack)
		return recent->use;
	place = (struct wait_place){ call_tree_stack(&rests->history->tree, stack).call,
				     .kind = kind };
	*recent = (struct recent_use){
		g_hash_table_lookup(rests->uses,
				    &(struct place_use){ thread, .place = g_hash_table_lookup(
									 rests->places, &place) }),
		kind, stack
	};
	return recent->use;
}

static struct place_use *add_use(struct rests *rests, GPtrArray *uses, const struct stretch *wait)
{
	const struct stack_info stack = call_tree_stack(&rests->history->tree, wait->stack);
	const struct shape key = { .place = { stack.call, wait->kind, wait->wait_class,
					      .flags = stack.flags } };
	struct place_use *use = g_new0(struct place_use, 1);

	use->thread = wait->thread;
	use->longest = wait;
	use->place = g_hash_table_lookup(rests->places, &key);
	if (!use->place) {
		use->place = g_memdup2(&key, sizeof(key));
		g_hash_table_add(rests->places, use->place);
	}
	g_hash_table_add(rests->uses, use);
	g_ptr_array_add(uses, use);
	return use;
}

static void tally_wait(struct wait_tally *tally, const struct stretch *wait)
{
	tally->first = tally->records++ ? MIN(tally->first, wait->start) : wait->start;
	tally->listed += wait->is_listed;
	tally->last = MAX(tally->last, wait->woken);
	tally->time += (double)wait->weight;
	tally->count += stretch_count(wait);
	tally->held += wait->holds_lock ? (double)wait->weight : 0;
	tally->by_waker[wait->woken_by] += (double)wait->weight;
}

static int compare_uses(const void *left, const void *right)
{
	const struct place_use *a = *(struct place_use *const *)left;
	const struct place_use *b = *(struct place_use *const *)right;

	return (a->tally.time < b->tally.time) - (a->tally.time > b->tally.time);
}

static void gather_uses(struct rests *rests, struct thread_history *thread)
{
	GPtrArray *uses = g_ptr_array_new();

	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		struct place_use *use;

		if (wait->wait_class == WAIT_IN_WORK || (!wait->weight && !wait->stack))
			continue;
		use = rests_use(rests, thread, wait->kind, wait->stack)
			      ?: add_use(rests, uses, wait);
		tally_wait(&use->tally, wait);
		tally_wait(&use->place->tally, wait);
		use->place->recurs |= use->tally.count >= 2;
		if (wait->weight > use->longest->weight)
			use->longest = wait;
	}
	g_ptr_array_sort(uses, compare_uses);
	g_hash_table_insert(rests->by_thread, thread, uses);
}

static void note_work(GHashTable *by_call, uint32_t call, int64_t time, struct work work,
		      bool is_plumbing)
{
	struct call_work *seen = g_hash_table_lookup(by_call, GUINT_TO_POINTER(call));

	if (!seen) {
		seen = g_new0(struct call_work, 1);
		seen->first = time;
		g_hash_table_insert(by_call, GUINT_TO_POINTER(call), seen);
	}
	seen->first = MIN(seen->first, time);
	seen->last = MAX(seen->last, time);
	seen->all.samples += work.samples;
	seen->all.events += work.events;
	seen->plumbing.samples += is_plumbing ? work.samples : 0;
	seen->plumbing.events += is_plumbing ? work.events : 0;
}

static GHashTable *work_by_call(const struct call_tree *tree, const struct thread_history *thread)
{
	GHashTable *by_call = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint i = 0; i < thread->samples->len; i++) {
		const struct stack_info stack = call_tree_stack(tree, sample_at(thread, i)->stack);

		note_work(by_call, stack.call, sample_at(thread, i)->time, (struct work){ 1, 0 },
			  stack.flags & STACK_ENDS_IN_SYSTEM);
	}
	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);

		if (wait->woken > wait->start)
			note_work(by_call, call_tree_stack(tree, wait->stack).call, wait->start,
				  (struct work){ 0, stretch_count(wait) }, true);
	}
	for (guint i = 0; i < thread->wake_ups->len; i++) {
		const struct stretch *wait =
			g_array_index(thread->wake_ups, struct wake_up, i).wait;

		note_work(by_call, call_tree_stack(tree, wait->waker_stack).call, wait->woken,
			  (struct work){ 0, stretch_count(wait) }, wait->is_futex);
	}
	return by_call;
}

static bool is_candidate(const struct place_use *use)
{
	return use->place->recurs && use->place->wait_class >= WAIT_FOR_TIME;
}

/* What came before the first wait is start-up, and what came after the last is shut-down. */
static void add_work(const struct call_tree *tree, const struct place_use *use, GHashTable *by_call)
{
	struct shape *shape = shape_of(use);
	const struct wait_tally *span = use->tally.records > 1 ? &use->tally : &use->place->tally;
	GHashTableIter calls;
	void *call, *value;

	if (!shape->levels)
		shape->levels = g_new0(struct work, call_at(tree, use->place->call)->depth + 1);
	g_hash_table_iter_init(&calls, by_call);
	while (g_hash_table_iter_next(&calls, &call, &value)) {
		const struct call_work *seen = value;
		const uint32_t depth =
			call_tree_common_depth(tree, GPOINTER_TO_UINT(call), use->place->call);
		const bool is_on_path = depth == call_at(tree, GPOINTER_TO_UINT(call))->depth;
		const bool is_here = GPOINTER_TO_UINT(call) == use->place->call;
		const struct work work = { seen->all.samples - is_on_path * seen->plumbing.samples,
					   seen->all.events - is_here * seen->plumbing.events };

		if (!depth || seen->last < span->first || seen->first > span->last)
			continue;
		shape->levels[depth].samples += work.samples;
		shape->levels[depth].events += work.events;
		shape->all.samples += work.samples;
		shape->all.events += work.events;
	}
}

/*
 * A thread that moves on from one place to a like one goes through phases, and returns to neither.
 */
static void add_phases(const struct place_use *use, const GPtrArray *uses)
{
	if (use->tally.records < 2 || !use->longest->is_listed)
		return;
	shape_of(use)->span += (double)(use->tally.last - use->tally.first);
	for (guint i = 0; i < MIN(uses->len, MOST_CANDIDATES); i++) {
		const struct place_use *other = uses->pdata[i];

		if (is_candidate(other) && other->place->kind == use->place->kind &&
		    (other->tally.last <= use->tally.first ||
		     other->tally.first >= use->tally.last))
			shape_of(use)->elsewhere += other->tally.time;
	}
}

static void gather_work(const struct rests *rests, const struct thread_history *thread)
{
	const GPtrArray *uses = rests_of_thread(rests, thread);
	g_autoptr(GHashTable) by_call = NULL;

	for (guint i = 0; i < MIN(uses->len, MOST_CANDIDATES); i++) {
		if (!is_candidate(uses->pdata[i]))
			continue;
		if (!by_call)
			by_call = work_by_call(&rests->history->tree, thread);
		add_work(&rests->history->tree, uses->pdata[i], by_call);
		add_phases(uses->pdata[i], uses);
	}
}

static void find_loop(const struct call_tree *tree, struct shape *shape)
{
	const uint32_t depth = call_at(tree, shape->place.call)->depth;
	const double least_events = LEAST_SHARE * MAX(shape->all.events, shape->place.tally.count);
	struct work inner = { 0 };

	for (uint32_t level = 1; shape->levels && level <= depth; level++) {
		const struct work *work = &shape->levels[level];

		if (shape->loop) {
			inner.samples += work->samples;
			inner.events += work->events;
		}
		if (work->samples >= MAX(2, LEAST_SHARE * shape->all.samples) ||
		    work->events >= MAX(2, least_events)) {
			shape->loop = shape->loop ?: level;
			shape->levels_with_work++;
		}
	}
	shape->loop = shape->loop ?: depth;
	shape->is_in_work =
		inner.samples >= 2 && inner.samples > MOST_INNER_SHARE * shape->all.samples;
	if (shape->all.samples < ENOUGH_SAMPLES)
		shape->is_in_work |=
			inner.events > MAX(least_events, MOST_INNER_SHARE * shape->all.events);
	/* A stack that was cut short shares no callers with the others, which proves nothing. */
	shape->is_in_work |= depth && !(shape->place.flags & STACK_IS_COMPLETE);
	for (const struct call *call = call_at(tree, shape->place.call); call->depth > shape->loop;
	     call = call_at(tree, call->parent))
		shape->place.helpers += call->is_own && !call->is_inlined;
}

/* The waker's stack has more in common with the wait's than with that of its own longest wait. */
bool rests_woken_by_peer(const struct rests *rests, const struct stretch *wait)
{
	const struct call_tree *tree = &rests->history->tree;
	const uint32_t waking = call_tree_stack(tree, wait->waker_stack).call;
	const GPtrArray *uses = wait->waker ? rests_of_thread(rests, wait->waker) : NULL;
	const struct place_use *usual = uses && uses->len ? uses->pdata[0] : NULL;

	return usual &&
	       call_tree_common_depth(tree, waking, call_tree_stack(tree, wait->stack).call) >
		       call_tree_common_depth(tree, waking, usual->place->call);
}

/*
 * A waker that was itself inside the same call of the loop was handing something on, like a lock.
 */
static void count_peers(const struct rests *rests, struct thread_history *thread)
{
	const struct call_tree *tree = &rests->history->tree;

	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		const struct place_use *use =
			wait->waker ? rests_use(rests, thread, wait->kind, wait->stack) : NULL;

		if (use &&
		    (rests_woken_by_peer(rests, wait) ||
		     (shape_of(use)->is_in_work &&
		      call_tree_common_depth(tree, call_tree_stack(tree, wait->waker_stack).call,
					     use->place->call) > shape_of(use)->loop)))
			shape_of(use)->by_peer += (double)wait->weight;
	}
}

static bool could_rest(const struct shape *shape)
{
	const struct wait_place *place = &shape->place;

	if (!place->recurs || place->wait_class < WAIT_FOR_TIME ||
	    2 * place->tally.held > place->tally.time || 2 * shape->elsewhere > shape->span ||
	    2 * shape->by_peer > place->tally.time)
		return false;
	if (place->wait_class == WAIT_FOR_TIME)
		return shape->levels_with_work <= 1;
	return !shape->is_in_work || shape->levels_with_work <= MOST_LEVELS_IN_LOOP;
}

/* How many real functions of the program or a library lie between a depth and the wait. */
static uint32_t calls_below(const struct call_tree *tree, const struct shape *shape, uint32_t depth)
{
	uint32_t count = 0;

	for (const struct call *call = call_at(tree, shape->place.call); call->depth > depth;
	     call = call_at(tree, call->parent))
		count += !call->is_inlined && !call->is_runtime;
	return count;
}

/*
 * A thread that hardly runs has too few samples to show its work. If it takes turns at two places,
 * and one is much deeper than the other, then the shallow one is where it rests.
 */
static bool is_much_shallower(const struct call_tree *tree, const struct shape *a,
			      const struct shape *b)
{
	const uint32_t common = call_tree_common_depth(tree, a->place.call, b->place.call);
	const uint32_t shallow = calls_below(tree, a, common);

	return common && 3 * a->place.tally.count >= b->place.tally.listed &&
	       calls_below(tree, b, common) >= shallow + MAX(shallow / 2, 2);
}

/*
 * A resting place is passed once for each piece of work, so a rare wait outranks nothing. A sampled
 * wait may stand for many, so the waits must also be spread over the other place's time.
 */
static bool outranks(const struct call_tree *tree, const struct shape *a, const struct shape *b)
{
	const struct wait_tally *ours = &a->place.tally, *theirs = &b->place.tally;

	if (a == b || !could_rest(a) || 10 * ours->count < theirs->count ||
	    10 * (double)(MIN(ours->last, theirs->last) - MAX(ours->first, theirs->first)) <
		    (double)(theirs->last - theirs->first))
		return false;
	if (b->place.wait_class == WAIT_FOR_TIME)
		return !a->is_in_work &&
		       b->place.helpers >
			       (a->place.wait_class == WAIT_FOR_TIME ? a->place.helpers : 0);
	if (a->place.wait_class == WAIT_FOR_TIME)
		return false;
	/* A few samples do not put a plain read before a wait for any client. */
	if (b->all.samples < ENOUGH_SAMPLES && a->place.wait_class < b->place.wait_class)
		return false;
	return (b->is_in_work && !a->is_in_work) ||
	       ((b->is_in_work || b->all.samples < ENOUGH_SAMPLES) &&
		is_much_shallower(tree, a, b));
}

static void rank_places(const struct call_tree *tree, const GPtrArray *uses)
{
	const guint count = MIN(uses->len, MOST_CANDIDATES);

	for (guint a = 0; a < count; a++)
		for (guint b = 0; b < count; b++)
			shape_of(uses->pdata[b])->place.is_outranked |=
				outranks(tree, shape_of(uses->pdata[a]), shape_of(uses->pdata[b]));
}

void rests_find(struct rests *rests, const struct history *history)
{
	const GPtrArray *threads = history->threads;
	g_autofree struct shape **shapes = NULL;
	guint count;

	*rests = (struct rests){
		.history = history,
		.recent = g_new0(struct recent_use, RECENT_USES),
		.places = g_hash_table_new_full(hash_place, are_same_place, free_shape, NULL),
		.uses = g_hash_table_new_full(hash_use, are_same_use, g_free, NULL),
		.by_thread =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
	};
	for (guint i = 0; i < threads->len; i++)
		gather_uses(rests, threads->pdata[i]);
	for (guint i = 0; i < threads->len; i++)
		gather_work(rests, threads->pdata[i]);
	shapes = (struct shape **)g_hash_table_get_keys_as_array(rests->places, &count);
	for (guint i = 0; i < count; i++)
		find_loop(&history->tree, shapes[i]);
	for (guint i = 0; i < threads->len; i++)
		count_peers(rests, threads->pdata[i]);
	for (guint i = 0; i < threads->len; i++)
		rank_places(&history->tree, rests_of_thread(rests, threads->pdata[i]));
	for (guint i = 0; i < count; i++)
		shapes[i]->place.is_rest = could_rest(shapes[i]) && !shapes[i]->place.is_outranked;
}

void rests_clear(struct rests *rests)
{
	g_free(rests->recent);
	g_hash_table_unref(rests->by_thread);
	g_hash_table_unref(rests->uses);
	g_hash_table_unref(rests->places);
}
