#include "record/inject/mpi_ledger.h"

#include <stdlib.h>

#include "record/inject/marks_writer.h"
#include "record/inject/mpi_table.h"

#define FLUSH_US 100000
/* A shorter wait counts as transfer. This bounds the records of a channel to 50,000 a second. */
#define LEAST_WAIT_US 20

struct channel {
	uint64_t last_start;
	uint64_t meetings;
};

static struct table channels = { .value_bytes = sizeof(struct channel) };
static struct mpi_total calls[MPI_CALL_COUNT], *pairs;
static int pair_count;
static uint32_t unmatched;
static uint64_t flushed, flush_period, least_wait;

static bool send_record(enum mpi_op op, uint32_t number, const void *payload, size_t size)
{
	const struct mark_call call = { .op = op, .number = number, .payload_bytes = (__u16)size };

	return write_call(&call, payload) != UNWRITTEN_RANGE;
}

void ledger_open(struct mpi_world world, uint64_t start, double per_us)
{
	flushed = start;
	flush_period = (uint64_t)(FLUSH_US * per_us);
	least_wait = (uint64_t)(LEAST_WAIT_US * per_us);
	pairs = calloc((size_t)world.size, sizeof(*pairs));
	pair_count = pairs ? world.size : 0;
	send_record(OP_JOINED, 0, &world, sizeof(world));
}

/* One that finds no room is kept for the next flush. */
static void flush_total(enum mpi_op op, int number, struct mpi_total *total)
{
	if (!total->count && !total->bytes)
		return;
	total->start = total->start ?: flushed;
	if (send_record(op, (uint32_t)number, total, sizeof(*total)) || !writer_is_recording())
		*total = (struct mpi_total){ 0 };
}

void ledger_flush(void)
{
	for (int call = 0; call < MPI_CALL_COUNT; call++)
		flush_total(OP_CALL_TOTAL, call, &calls[call]);
	for (int peer = 0; peer < pair_count; peer++)
		flush_total(OP_PAIR_TOTAL, peer, &pairs[peer]);
	if (unmatched && send_record(OP_UNMATCHED, unmatched, NULL, 0))
		unmatched = 0;
	flushed = writer_now(false);
}

void ledger_add_call(const struct timing *timing)
{
	struct mpi_total *total = &calls[timing->call];

	if (!total->count++)
		total->start = timing->start;
	total->time += timing->end - timing->start;
	if (timing->end > flushed + flush_period)
		ledger_flush();
}

void ledger_add_bytes(enum mpi_call call, uint64_t bytes)
{
	calls[call].bytes += bytes;
}

void ledger_add_send(int peer, uint64_t bytes)
{
	if (peer < 0 || peer >= pair_count)
		return;
	pairs[peer].count++;
	pairs[peer].bytes += bytes;
}

void ledger_add_unmatched(void)
{
	unmatched++;
}

static void list(const struct ticket *ticket, const struct timing *timing)
{
	const struct mpi_meeting meeting = { .arrival = ticket->arrival,
					     .start = timing->waited_from,
					     .end = timing->end,
					     .channel = ticket->channel,
					     .sequence = ticket->sequence,
					     .site = timing->site,
					     .call = timing->call,
					     .role = ticket->role };

	send_record(OP_MEETING, 0, &meeting, sizeof(meeting));
}

/*
 * Whoever waits for this arrival has been through the channel's last meeting, and so has waited for
 * no longer than the time since that one began.
 */
void ledger_arrive(struct ticket *ticket, const struct timing *timing, bool is_taken)
{
	struct channel *channel =
		table_find_or_add(&channels, mix(ticket->channel, ticket->role == ROLE_RECEIVER));

	if (!channel) {
		ticket->channel = 0;
		unmatched++;
		return;
	}
	ticket->sequence = (uint32_t)channel->meetings;
	if (timing->end > channel->last_start + least_wait)
		list(ticket, timing);
	if (is_taken)
		*channel = (struct channel){ timing->waited_from, channel->meetings + 1 };
}

void ledger_await(const struct ticket *ticket, const struct timing *timing)
{
	if (ticket->channel && timing->end > timing->waited_from + least_wait)
		list(ticket, timing);
}
