#include "model/derive/ranks/blame.h"

#include "base/search.h"

/* A rank that far down the chain is blamed for whatever it did, waiting included. */
#define MOST_LINKS 16
/* How many waits back two ranks' last meeting is looked for. */
#define MOST_STEPS_BACK 16

static int64_t transferred(const struct member *member, int64_t start, int64_t end)
{
	const struct transfer *transfers = (const struct transfer *)member->transfers->data;
	int64_t total = 0;

	for (guint i = FIRST_ABOVE(member->transfers, struct transfer, end, start);
	     i < member->transfers->len && transfers[i].start < end; i++)
		total += MIN(end, transfers[i].end) - MAX(start, transfers[i].start);
	return total;
}

static void add_blame(GArray *blames, struct blame blame, const struct doing *doing, int64_t ns)
{
	blame.doing = doing;
	blame.ns = (double)ns;
	if (ns > 0)
		g_array_append_val(blames, blame);
}

static void blame_pieces(const struct party *party, struct blame blame, int64_t start, int64_t end,
			 GArray *blames)
{
	const struct member *member = blame.culprit;

	for (guint i = FIRST_ABOVE(member->pieces, struct piece, end, start);
	     start < end && i < member->pieces->len && piece_of(member, i)->start < end; i++) {
		const struct piece *piece = piece_of(member, i);
		const int64_t from = MAX(start, piece->start), until = MIN(end, piece->end);
		int64_t outside = 0;

		if (!piece->doing)
			continue;
		/* A sample that was taken in a traced call does not stand for the time between
		 * calls. */
		if (party_is_traced(party) && piece->is_inside && piece->worked &&
		    piece->doing->state == party->running)
			outside = until - from - transferred(member, from, until);
		add_blame(blames, blame, piece->worked, outside);
		add_blame(blames, blame,
			  piece->doing->state == party->runnable ? NULL : piece->doing,
			  until - from - outside);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_LINKS bounds it. */
static void follow(const struct party *party, struct blame blame, int64_t start, int64_t end,
		   GArray *blames)
{
	const struct member *member = blame.culprit;

	for (guint i = FIRST_ABOVE(member->waits, struct rank_wait, end, start);
	     blame.links < MOST_LINKS && i < member->waits->len && wait_of(member, i)->start < end;
	     i++) {
		const struct rank_wait *wait = wait_of(member, i);
		const struct blame next = { .culprit = wait->late,
					    .through =
						    blame.links == 1 ? wait->where : blame.through,
					    .links = blame.links + 1 };

		blame_pieces(party, blame, start, wait->start, blames);
		follow(party, next, MAX(start, wait->start), MIN(end, wait->end), blames);
		start = wait->end;
	}
	blame_pieces(party, blame, start, end, blames);
}

static int64_t queued_until(const struct party *party, const struct member *member, int64_t time)
{
	const guint after = FIRST_ABOVE(member->pieces, struct piece, start, time);
	const struct piece *piece = after ? piece_of(member, after - 1) : NULL;

	if (!piece)
		return 0;
	return piece->queued_before + (piece->doing && piece->doing->state == party->runnable
					       ? MIN(time, piece->end) - piece->start
					       : 0);
}

/* The end of the member's last wait before `wait` that is not much shorter than it. */
static int64_t last_meeting(const struct member *member, const struct rank_wait *wait)
{
	guint i = FIRST_ABOVE(member->waits, struct rank_wait, end, wait->start);

	for (int steps = 1; i > 0; steps++) {
		const struct rank_wait *earlier = wait_of(member, --i);

		if (steps == MOST_STEPS_BACK ||
		    4 * (earlier->end - earlier->start) >= wait->end - wait->start)
			return earlier->end;
	}
	return INT64_MIN;
}

/*
 * With more ranks than CPUs, one that has no more to do is late because it started later. So what
 * counts is how much longer it has queued since the two were last level, and not when it did.
 */
static double extra_queueing(const struct party *party, const struct member *member,
			     const struct rank_wait *wait)
{
	const int64_t own = last_meeting(member, wait), other = last_meeting(wait->late, wait);
	const int64_t level = MAX(own, other);

	return (double)(queued_until(party, wait->late, wait->end) -
			queued_until(party, wait->late, level) -
			queued_until(party, member, wait->start) +
			queued_until(party, member, level));
}

void blame_wait(const struct party *party, const struct member *member, guint index, GArray *blames)
{
	const struct rank_wait *wait = wait_of(member, index);
	struct blame queueing = { .culprit = wait->late, .links = 1 };
	double all = 0, direct = 0, worked = 0;
	guint kept = 0;

	follow(party, queueing, wait->start, wait->end, g_array_set_size(blames, 0));
	for (guint i = 0; i < blames->len; i++) {
		const struct blame blame = g_array_index(blames, struct blame, i);

		all += blame.ns;
		direct += blame.links == 1 ? blame.ns : 0;
		worked += blame.doing ? blame.ns : 0;
		if (blame.doing)
			g_array_index(blames, struct blame, kept++) = blame;
	}
	g_array_set_size(blames, kept);

	/* A share below 1 comes from a difference in work alone. */
	if (wait->share < 1)
		all *= wait->share;
	else
		queueing.ns = 2 * direct > all ? extra_queueing(party, member, wait) : all - worked;
	queueing.ns = worked > 0 ? CLAMP(queueing.ns, 0, all) : all;
	for (guint i = 0; i < kept; i++)
		g_array_index(blames, struct blame, i).ns *= (all - queueing.ns) / worked;
	if (queueing.ns > 0)
		g_array_append_val(blames, queueing);
}
