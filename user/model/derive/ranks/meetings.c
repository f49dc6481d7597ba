#include "model/derive/ranks/meetings.h"

#include <string.h>

#include "base/search.h"

/* As in the ranks' library, a shorter call holds no wait. */
#define LEAST_CALL_NS 20000

enum role {
	SENDER,
	RECEIVER,
	MEMBER,
	ROOT,
	PEER
};

struct arrival {
	int64_t time;
	const struct member *member; /* NULL if nobody was seen to come */
};

struct meeting {
	int64_t channel, sequence, launch;
	struct arrival last;   /* the sender, for a message */
	struct arrival chosen; /* the receiver, or the root */
};

static guint hash_meeting(const void *data)
{
	const struct meeting *meeting = data;

	return (guint)(((uint64_t)meeting->channel + (uint64_t)meeting->sequence) *
			       0x9e3779b97f4a7c15ULL >>
		       32);
}

static gboolean are_same_meeting(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct meeting, last)) == 0;
}

GHashTable *meetings_new(void)
{
	return g_hash_table_new_full(hash_meeting, are_same_meeting, g_free, NULL);
}

static const struct meeting *arrive(struct party *party, const struct meeting *key, enum role role,
				    struct arrival arrival)
{
	struct meeting *meeting = g_hash_table_lookup(party->meetings, key);

	if (!meeting) {
		meeting = g_memdup2(key, sizeof(*key));
		g_hash_table_add(party->meetings, meeting);
	}
	if (role == RECEIVER || role == ROOT)
		meeting->chosen = arrival;
	if (role != RECEIVER && (!meeting->last.member || arrival.time > meeting->last.time))
		meeting->last = arrival;
	return meeting;
}

/* A stack that was taken during the call. */
static const struct doing *stack_during(const struct member *member, const struct rank_wait *wait)
{
	const guint after = FIRST_ABOVE(member->pieces, struct piece, start, wait->end);

	/* A sample's piece need not hold its time, so look at a few on each side. */
	for (guint i = after > 4 ? after - 4 : 0; i < MIN(after + 2, member->pieces->len); i++) {
		const struct piece *piece = piece_of(member, i);

		if (piece->seen >= wait->start && piece->seen <= wait->end && piece->doing &&
		    piece->doing->is_inside)
			return piece->doing;
	}
	return NULL;
}

/* Most calls are too short to be sampled. They take the stack of another from the same site. */
static void share_stacks(const struct member *member, const GArray *sites)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);

	for (guint turn = 0; turn < 2 * sites->len; turn++) {
		const guint i = turn < sites->len ? turn : 2 * sites->len - 1 - turn;
		struct rank_wait *wait = wait_of(member, i);
		void *site = GUINT_TO_POINTER(g_array_index(sites, guint, i) ^ wait->call << 20);

		if (wait->where)
			g_hash_table_insert(known, site, (void *)wait->where);
		else
			wait->where = g_hash_table_lookup(known, site);
	}
}

int meetings_read(struct party *party, struct member *member, sqlite3 *db, struct error *err)
{
	g_autoptr(GArray) sites = g_array_new(false, false, sizeof(guint));
	g_autoptr(sqlite3_stmt) row = NULL;
	int rc = sql_prepare_format(
		db, &row, err,
		"SELECT channel, sequence, CASE role WHEN 'peer' THEN %d WHEN 'sender' THEN %d"
		" WHEN 'receiver' THEN %d WHEN 'root' THEN %d ELSE %d END,"
		" arrival_ns, start_ns, end_ns, name, site FROM mpi_meeting WHERE thread_id = %lld",
		PEER, SENDER, RECEIVER, ROOT, MEMBER, (long long)member->thread_id);

	while (rc >= 0 && (rc = sql_step(row, err)) > 0) {
		const struct meeting key = { .channel = sqlite3_column_int64(row, 0),
					     .sequence = sqlite3_column_int64(row, 1),
					     .launch = member->launch };
		const guint site = (guint)sqlite3_column_int64(row, 7);
		struct rank_wait wait = { member_time(member, row, 4), member_time(member, row, 5),
					  .role = (uint32_t)sqlite3_column_int(row, 2) };

		wait.meeting = arrive(party, &key, wait.role,
				      (struct arrival){ member_time(member, row, 3), member });
		if (wait.end - wait.start < LEAST_CALL_NS)
			continue;
		wait.call = g_quark_from_string(sql_column_text(row, 6));
		wait.where = stack_during(member, &wait);
		g_array_append_val(member->waits, wait);
		g_array_append_val(sites, site);
	}
	share_stacks(member, sites);
	return rc;
}

/*
 * A call that ended before a rank came did not wait for it. Where all must wait for all, it only
 * seems to have, as the hosts' clocks differ.
 */
static struct arrival awaited(const struct rank_wait *wait)
{
	const struct meeting *meeting = wait->meeting;
	struct arrival arrival = wait->role == SENDER ? meeting->chosen : meeting->last;

	if (wait->role == PEER)
		arrival.time = MIN(arrival.time, wait->end);
	if (wait->role == MEMBER && arrival.time > wait->end)
		arrival = meeting->chosen;
	return arrival.time > wait->end ? (struct arrival){ 0 } : arrival;
}

/* A call that awaits several meetings comes once for each. */
static void add_transfer(struct member *member, int64_t start, int64_t end)
{
	GArray *transfers = member->transfers;

	if (transfers->len)
		start = MAX(start,
			    g_array_index(transfers, struct transfer, transfers->len - 1).end);
	if (end - start >= LEAST_CALL_NS)
		g_array_append_vals(transfers, &(struct transfer){ start, end }, 1);
}

static int compare_waits(const void *left, const void *right)
{
	const struct rank_wait *a = left, *b = right;

	return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
				    : (a->end < b->end) - (a->end > b->end);
}

void meetings_find_waits(struct member *member)
{
	int64_t until = INT64_MIN;
	guint kept = 0;

	for (guint i = 0; i < member->waits->len; i++) {
		struct rank_wait wait = *wait_of(member, i);
		const struct arrival arrival = awaited(&wait);

		add_transfer(member, MAX(wait.start, arrival.time), wait.end);
		if (!arrival.member || arrival.member->rank == member->rank)
			continue;
		wait.end = arrival.time;
		wait.late = arrival.member;
		wait.share = 1;
		*wait_of(member, kept++) = wait;
	}
	g_array_set_size(member->waits, kept);
	g_array_sort(member->waits, compare_waits);

	/* A call that awaits several ranks is one wait, for the last of them. */
	kept = 0;
	for (guint i = 0; i < member->waits->len; i++) {
		struct rank_wait wait = *wait_of(member, i);

		wait.start = MAX(wait.start, until);
		if (wait.end <= wait.start)
			continue;
		until = wait.end;
		*wait_of(member, kept++) = wait;
	}
	g_array_set_size(member->waits, kept);
}
