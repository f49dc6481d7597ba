/*
 * A stall is one absence of a loop from its resting place that is far longer than its usual ones.
 *
 * Short rests are not recorded, and a loop that has work does not block at all. So the time between
 * two recorded rests is one absence only if the totals show few others. Elsewhere a stall needs a
 * core that cannot hide a rest: one long wait, or a run of samples under a rare caller.
 */
#include "base/clock.h"
#include "base/search.h"
#include "model/derive/causes/rare_runs.h"
#include "model/derive/causes/steps.h"
#include "model/model.h"

#define SHORTEST_STALL_NS (20 * NS_PER_MS)

enum {
	TIMES_THE_USUAL = 20,
	LEAST_RESTS = 20,
	LEAST_POLLS = 3,
	/* A loop that has just started does unusual work between its first rests. */
	START_UP_RESTS = 10,
	MOST_HIDDEN_RESTS = 3,
	PLACE_NAMES = 3,
	/* So many that also fill most of a thread's life are its way of working. */
	LEAST_FOR_A_HABIT = 10,
};

/* The thread was at its resting place: it waited there, or was sampled as it polled. */
struct visit {
	int64_t start, end;
	double count;
	GQuark kind; /* 0 for a sample */
};

struct loop {
	const struct history *history;
	const struct thread_history *thread;
	sqlite3_stmt *totals, *insert;
	GArray *visits, *cores, *stalls;
	double rests;
	int64_t usual, shortest;
};

static const struct visit *visit_at(const struct loop *loop, guint index)
{
	return &g_array_index(loop->visits, struct visit, index);
}

static struct time_span *span_at(const GArray *spans, guint index)
{
	return &g_array_index(spans, struct time_span, index);
}

/* Returns whether the thread is a loop. */
static bool gather_visits(struct loop *loop)
{
	const struct thread_history *thread = loop->thread;
	guint polls = 0;

	loop->rests = 0;
	g_array_set_size(loop->visits, 0);
	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		const struct visit visit = { wait->start, wait->woken, stretch_count(wait),
					     wait->kind };

		if (wait->is_rest) {
			loop->rests += visit.count;
			g_array_append_val(loop->visits, visit);
		}
	}
	for (guint i = 0; i < thread->samples->len; i++) {
		const struct sample *sample = sample_at(thread, i);
		const struct visit visit = { sample->time, sample->time, START_UP_RESTS, 0 };
		const uint32_t flags = call_tree_stack(&loop->history->tree, sample->stack).flags;

		if (flags & STACK_POLLS && !(flags & STACK_SPINS)) {
			polls++;
			g_array_append_val(loop->visits, visit);
		}
	}
	sort_by_time(loop->visits);
	return loop->visits->len >= LEAST_POLLS &&
	       (loop->rests >= LEAST_RESTS || polls >= LEAST_POLLS);
}

static bool has_long_absence(const struct loop *loop)
{
	for (guint i = 0; i < loop->visits->len; i++) {
		const int64_t back = i + 1 < loop->visits->len ? visit_at(loop, i + 1)->start
							       : loop->thread->end;

		if (back - visit_at(loop, i)->end >= SHORTEST_STALL_NS)
			return true;
	}
	return false;
}

static int64_t median_of(GArray *lengths)
{
	sort_by_time(lengths);
	return g_array_index(lengths, int64_t, lengths->len / 2);
}

/* Unrecorded rests make the recorded absences look longer, and the mean makes up for that. */
static void find_usual(struct loop *loop)
{
	g_autoptr(GArray) absences = g_array_new(false, false, sizeof(int64_t));
	double away = 0;

	for (guint i = 1; i < loop->visits->len; i++) {
		const int64_t length =
			MAX(visit_at(loop, i)->start - visit_at(loop, i - 1)->end, 1);

		away += (double)length;
		g_array_append_val(absences, length);
	}
	loop->usual = loop->rests < LEAST_RESTS
			      ? 0
			      : (int64_t)MIN((double)median_of(absences), away / loop->rests);
	loop->shortest = MAX(SHORTEST_STALL_NS,
			     TIMES_THE_USUAL * MIN(loop->usual, LAST_INSTANT / TIMES_THE_USUAL));
}

static void gather_cores(struct loop *loop)
{
	GArray *cores = g_array_set_size(loop->cores, 0);
	guint merged = 0;

	rare_runs_find(loop->history, loop->thread, cores);
	for (guint i = 0; i < loop->thread->stretches->len; i++) {
		const struct stretch *off = stretch_at(loop->thread, i);
		const struct time_span core = { off->is_idle ? off->woken : off->start, off->end };

		if (core.end - core.start >= loop->shortest / 2)
			g_array_append_val(cores, core);
	}
	sort_by_time(cores);
	for (guint i = 0; i < cores->len; i++) {
		if (merged && span_at(cores, i)->start <= span_at(cores, merged - 1)->end)
			span_at(cores, merged - 1)->end =
				MAX(span_at(cores, merged - 1)->end, span_at(cores, i)->end);
		else
			*span_at(cores, merged++) = *span_at(cores, i);
	}
	g_array_set_size(cores, merged);
}

/* A burst of small requests is mostly syscalls. */
static bool is_mostly_syscalls(const struct loop *loop, struct time_span span)
{
	const struct thread_history *thread = loop->thread;
	int64_t balance = 0;

	for (guint i = FIRST_ABOVE(thread->samples, struct sample, time, span.start);
	     i < thread->samples->len && sample_at(thread, i)->time < span.end; i++)
		balance +=
			call_tree_stack(&loop->history->tree, sample_at(thread, i)->stack).flags &
					STACK_ENDS_IN_SYSTEM
				? 1
				: -1;
	return balance >= 0;
}

/*
 * Whether it stays unusual even if all the unrecorded rests of the intervals around it lie in it.
 */
static bool is_one_absence(const struct loop *loop, struct time_span absence, GQuark kind)
{
	struct error ignored;
	double hidden;

	sqlite3_bind_int64(loop->totals, 1, loop->thread->id);
	sqlite3_bind_int64(loop->totals, 2, absence.start);
	sqlite3_bind_int64(loop->totals, 3, absence.end);
	sqlite3_bind_text(loop->totals, 4, g_quark_to_string(kind), -1, SQLITE_STATIC);
	if (sql_step(loop->totals, &ignored) <= 0)
		return false;
	hidden = sqlite3_column_double(loop->totals, 0);
	sqlite3_reset(loop->totals);
	return hidden <= MOST_HIDDEN_RESTS ||
	       (loop->usual &&
		(double)(absence.end - absence.start) / hidden >= 4 * (double)loop->usual &&
		!is_mostly_syscalls(loop, absence));
}

/* `kind` is that of the rests on both sides, or 0 if the loop did not block there. */
static void examine_absence(struct loop *loop, struct time_span absence, GQuark kind)
{
	const guint found = loop->stalls->len;
	int64_t covered = 0;

	if (absence.end - absence.start < loop->shortest)
		return;
	for (guint i = FIRST_ABOVE(loop->cores, struct time_span, end, absence.start);
	     i < loop->cores->len && span_at(loop->cores, i)->start < absence.end; i++) {
		const struct time_span core = { MAX(span_at(loop->cores, i)->start, absence.start),
						MIN(span_at(loop->cores, i)->end, absence.end) };

		covered += core.end - core.start;
		if (core.end - core.start >= loop->shortest)
			g_array_append_val(loop->stalls, core);
	}
	if ((double)covered >= 0.8 * (double)(absence.end - absence.start) ||
	    (kind && is_one_absence(loop, absence, kind)))
		g_array_append_val(g_array_set_size(loop->stalls, found), absence);
}

static bool are_stalls_common(const struct loop *loop)
{
	const struct thread_history *thread = loop->thread;
	const GArray *stalls = loop->stalls;
	int64_t total = 0;

	for (guint i = 0; i < stalls->len; i++)
		total += span_at(stalls, i)->end - span_at(stalls, i)->start;
	return stalls->len > MAX(3, (loop->usual ? loop->rests : thread->samples->len) / 20) ||
	       (stalls->len >= LEAST_FOR_A_HABIT && total > (thread->end - thread->start) / 2);
}

/* Where long absences are common, only those that stand out from them are stalls. */
static void keep_rare_stalls(struct loop *loop)
{
	g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(int64_t));
	GArray *stalls = loop->stalls;
	guint kept = 0;
	int64_t common;

	if (!are_stalls_common(loop))
		return;
	for (guint i = 0; i < stalls->len; i++)
		g_array_append_val(
			lengths, (int64_t){ span_at(stalls, i)->end - span_at(stalls, i)->start });
	common = median_of(lengths);
	for (guint i = 0; i < stalls->len; i++)
		if ((span_at(stalls, i)->end - span_at(stalls, i)->start) / 5 >= common)
			*span_at(stalls, kept++) = *span_at(stalls, i);
	g_array_set_size(stalls, kept);
}

static void find_stalls(struct loop *loop, bool saw_start)
{
	const struct thread_history *thread = loop->thread;
	double rests = saw_start || thread->creator ? 0 : START_UP_RESTS;

	for (guint i = 0; i < loop->visits->len; i++) {
		const struct visit *left = visit_at(loop, i);
		const struct visit *back = i + 1 < loop->visits->len ? left + 1 : NULL;

		rests += left->count;
		if (rests >= START_UP_RESTS && back)
			examine_absence(loop, (struct time_span){ left->end, back->start },
					back->kind ? left->kind : 0);
		else if (!back && !thread->has_exited)
			examine_absence(loop, (struct time_span){ left->end, thread->end }, 0);
	}
	keep_rare_stalls(loop);
}

/*
 * The innermost named function that holds nearly all the samples, and the program's own above it.
 */
static void bind_place(const struct loop *loop, guint first, guint end)
{
	const struct call_tree *tree = &loop->history->tree;
	g_autoptr(GHashTable) counts = samples_by_call(loop->history, loop->thread, first, end);
	uint32_t deepest = 0, stack = 0, best = 0;
	bool has_own = false;
	int names = 0;

	/* The typical stack is the one whose calls have the most samples. */
	for (guint i = first; i < end; i++) {
		uint32_t score = 1;

		for (uint32_t call = call_tree_stack(tree, sample_at(loop->thread, i)->stack).call;
		     call; call = call_at(tree, call)->parent) {
			const guint count = GPOINTER_TO_UINT(
				g_hash_table_lookup(counts, GUINT_TO_POINTER(call)));

			score += count;
			if (count >= 0.9 * (end - first))
				deepest = MAX(deepest, call);
		}
		if (score > best) {
			best = score;
			stack = sample_at(loop->thread, i)->stack;
		}
	}
	sql_bind_id(loop->insert, 5, stack);
	for (uint32_t call = deepest; call; call = call_at(tree, call)->parent)
		has_own |= call_at(tree, call)->is_own && call_at(tree, call)->has_name;
	for (; deepest && names < PLACE_NAMES; deepest = call_at(tree, deepest)->parent) {
		const struct call *call = call_at(tree, deepest);

		if (call->has_name && (call->is_own || !has_own || !names))
			sqlite3_bind_int64(loop->insert, 7 + names++, call->function);
	}
}

static int insert_stall(const struct loop *loop, struct time_span stall, struct error *err)
{
	const struct thread_history *thread = loop->thread;
	const guint first = FIRST_ABOVE(thread->samples, struct sample, time, stall.start);
	const guint end = FIRST_ABOVE(thread->samples, struct sample, time, stall.end);
	const struct stretch *longest = NULL;
	int64_t waiting = 0, queued = 0, running;
	GQuark state;

	for (guint i = FIRST_ABOVE(thread->stretches, struct stretch, end, stall.start);
	     i < thread->stretches->len && stretch_at(thread, i)->start < stall.end; i++) {
		const struct stretch *off = stretch_at(thread, i);

		queued += off->end - off->woken;
		if (off->is_idle || off->start < stall.start)
			continue;
		waiting += MIN(off->weight, stall.end - stall.start - waiting);
		if (!longest || off->weight > longest->weight)
			longest = off;
	}
	running = stall.end - stall.start - waiting - queued;
	sqlite3_clear_bindings(loop->insert);
	if (longest && waiting >= MAX(running, queued)) {
		state = longest->kind;
		sql_bind_id(loop->insert, 5, longest->stack);
	} else {
		/*
		 * A thread that has work to do is preempted too, and the work is still the reason.
		 */
		state = running >= MIN(queued, loop->shortest) ? loop->history->running
							       : loop->history->runnable;
		/* Running with too few samples is time that a hypervisor took. It has no place. */
		if (state == loop->history->running &&
		    (end - first + 1) * loop->history->sample_period >= running / 2)
			bind_place(loop, first, end);
	}
	sqlite3_bind_int64(loop->insert, 1, thread->id);
	sqlite3_bind_int64(loop->insert, 2, stall.start);
	sqlite3_bind_int64(loop->insert, 3, stall.end);
	sqlite3_bind_text(loop->insert, 4, g_quark_to_string(state), -1, SQLITE_STATIC);
	sql_bind_id(loop->insert, 6, loop->usual);
	return sql_step(loop->insert, err);
}

int derive_stalls(sqlite3 *db, const struct history *history, struct error *err)
{
	g_autoptr(GArray) visits = g_array_new(false, false, sizeof(struct visit));
	g_autoptr(GArray) cores = g_array_new(false, false, sizeof(struct time_span));
	g_autoptr(GArray) stalls = g_array_new(false, false, sizeof(struct time_span));
	g_autoptr(sqlite3_stmt) totals = NULL, insert = NULL;
	const bool saw_start =
		sql_int(db, "SELECT value = 'wrap' FROM session WHERE key = 'mode'", 0);
	int rc = sql_prepare_file(db, "model/derive/causes/hidden_rests.sql", &totals, err);

	if (rc == 0)
		rc = sql_prepare_file(db, "model/derive/causes/stall.sql", &insert, err);
	for (guint t = 0; rc == 0 && t < history->threads->len; t++) {
		struct loop loop = {
			history, history->threads->pdata[t],	       totals, insert, visits,
			cores,	 .stalls = g_array_set_size(stalls, 0)
		};

		if (!gather_visits(&loop) || !has_long_absence(&loop))
			continue;
		find_usual(&loop);
		gather_cores(&loop);
		find_stalls(&loop, saw_start);
		for (guint i = 0; rc == 0 && i < stalls->len; i++)
			rc = insert_stall(&loop, *span_at(stalls, i), err);
	}
	return rc;
}
