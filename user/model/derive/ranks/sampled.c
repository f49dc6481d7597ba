/*
 * In a balanced job with short steps, samples of two ranks disagree all the time by chance. So a
 * wait counts only if it is too long for chance, or as far as one rank works more over the whole
 * run.
 */
#include "model/derive/ranks/sampled.h"

#include <math.h>

#include "base/search.h"

#define MOST_CHANCE 0.01
#define LEAST_DEVIATIONS 3.5

/* A stay inside the library, or outside it. */
struct stay {
	int64_t start, end;
	const struct habits *of;
	const struct doing *where;
};

struct habits {
	struct member *member;
	GArray *inside, *outside; /* of struct stay */
	double inside_share;
	double work,
		variance; /* the time outside it and out of run queues, and its sampling error */
};

static bool is_starting_up(const struct piece *piece)
{
	return piece->is_inside && piece->doing->call &&
	       g_str_has_prefix(g_quark_to_string(piece->doing->call), "MPI_Init");
}

/* A stay ends where the call changes. Its stack is the first that was taken in it. */
static void add_stay(struct habits *habits, const struct piece *piece)
{
	GArray *stays = piece->is_inside ? habits->inside : habits->outside;
	struct stay *last = stays->len ? &g_array_index(stays, struct stay, stays->len - 1) : NULL;
	const struct doing *where = piece->is_inside && piece->doing->stack ? piece->doing : NULL;
	const struct stay stay = { piece->start, piece->end, habits, where };

	if (!last || last->end != piece->start ||
	    (where && last->where && where->place != last->where->place)) {
		g_array_append_val(stays, stay);
		return;
	}
	last->end = piece->end;
	last->where = last->where ?: where;
}

static void observe(const struct party *party, struct member *member, struct habits *habits)
{
	double total[2] = { 0 }, running[2] = { 0 };
	const double period = (double)party->sample_period;
	guint first = member->pieces->len;

	*habits = (struct habits){ .member = member,
				   .inside = g_array_new(false, false, sizeof(struct stay)),
				   .outside = g_array_new(false, false, sizeof(struct stay)) };
	while (first &&
	       !(piece_of(member, first - 1)->seen && is_starting_up(piece_of(member, first - 1))))
		first--;
	for (guint i = first; i < member->pieces->len; i++) {
		const struct piece *piece = piece_of(member, i);
		const double length = (double)(piece->end - piece->start);

		if (!piece->doing || is_starting_up(piece))
			continue;
		add_stay(habits, piece);
		total[piece->is_inside] += length;
		if (piece->doing->state == party->running)
			running[piece->is_inside] += length;
		if (!piece->is_inside && piece->doing->state != party->runnable)
			habits->work += length;
	}
	habits->inside_share = total[1] / (total[0] + total[1] + 1);
	habits->variance =
		period * (period + running[0] * running[1] / (running[0] + running[1] + 1));
}

static int compare_stays(const void *left, const void *right)
{
	const struct stay *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* For each moment, the rank that goes on working for longest. */
static GArray *last_workers(const struct habits *all, guint count)
{
	g_autoptr(GArray) stays = g_array_new(false, false, sizeof(struct stay));
	GArray *cover = g_array_new(false, false, sizeof(struct stay));
	int64_t now = INT64_MIN;

	for (guint i = 0; i < count; i++)
		g_array_append_vals(stays, all[i].outside->data, all[i].outside->len);
	g_array_sort(stays, compare_stays);
	for (guint i = 0; i < stays->len;) {
		struct stay best = g_array_index(stays, struct stay, i);

		now = MAX(now, best.start);
		for (; i < stays->len && g_array_index(stays, struct stay, i).start <= now; i++)
			if (g_array_index(stays, struct stay, i).end > best.end)
				best = g_array_index(stays, struct stay, i);
		if (best.end <= now)
			continue;
		best.start = now;
		now = best.end;
		g_array_append_val(cover, best);
	}
	return cover;
}

/* As if each sample were drawn by itself, and any of the other ranks could have been the one. */
static bool is_beyond_chance(const struct party *party, const struct habits *waiter,
			     const struct habits *worker, int64_t length)
{
	const double each = waiter->inside_share * (1 - worker->inside_share);
	const double samples = (double)length / (double)MAX(party->sample_period, 1);

	return !party->has_shifted_clocks && samples >= 2 &&
	       pow(each, samples) * (party->members->len - 1) <= MOST_CHANCE;
}

/* Sets the waiter's waits to its stays inside during those of `workers`. Returns their sum. */
static double set_waits(const struct party *party, const struct habits *waiter,
			const GArray *workers, bool takes_all)
{
	GArray *waits = g_array_set_size(waiter->member->waits, 0);
	double total = 0;

	for (guint i = 0; i < waiter->inside->len; i++) {
		const struct stay *stay = &g_array_index(waiter->inside, struct stay, i);

		for (guint j = FIRST_ABOVE(workers, struct stay, end, stay->start);
		     j < workers->len; j++) {
			const struct stay *work = &g_array_index(workers, struct stay, j);
			const struct rank_wait wait = { MAX(stay->start, work->start),
							MIN(stay->end, work->end),
							.late = work->of->member,
							.where = stay->where,
							.call = stay->where ? stay->where->call : 0,
							.share = 1 };

			if (work->start >= stay->end)
				break;
			if (!takes_all &&
			    !is_beyond_chance(party, waiter, work->of, wait.end - wait.start))
				continue;
			g_array_append_val(waits, wait);
			total += (double)(wait.end - wait.start);
		}
	}
	return total;
}

static void find_waits_of(const struct party *party, const struct habits *waiter,
			  const GArray *workers, const struct habits *busiest)
{
	const double excess = busiest->work - waiter->work;
	double share;

	if (set_waits(party, waiter, workers, false) >= excess ||
	    excess < LEAST_DEVIATIONS * sqrt(busiest->variance + waiter->variance))
		return;
	share = excess / (set_waits(party, waiter, busiest->outside, true) + 1);
	for (guint i = 0; i < waiter->member->waits->len; i++)
		wait_of(waiter->member, i)->share = (float)MIN(share, 0.999);
}

void sampled_find_waits(struct party *party)
{
	const guint count = party->members->len;
	g_autofree struct habits *all = g_new(struct habits, count);
	g_autoptr(GArray) workers = NULL;
	guint busiest = 0;

	for (guint i = 0; i < count; i++) {
		observe(party, party->members->pdata[i], &all[i]);
		if (all[i].work > all[busiest].work)
			busiest = i;
	}
	workers = last_workers(all, count);
	for (guint i = 0; i < count; i++)
		find_waits_of(party, &all[i], workers, &all[busiest]);
	for (guint i = 0; i < count; i++) {
		g_array_unref(all[i].inside);
		g_array_unref(all[i].outside);
	}
}
