#include "record/sources/mpi/sink.h"

#include <string.h>

#include "record/inject/mpi_records.h"

#define CALL_NAME(name, ...) "MPI_" #name,

static const char *const call_names[] = { MPI_CALLS(CALL_NAME, CALL_NAME) };
static const char *const role_names[MPI_ROLES] = { "sender", "receiver", "member", "root", "peer" };

struct meeting_record {
	int64_t thread_id, channel, site;
	const char *name, *role;
	int64_t sequence, arrival_ns, start_ns, end_ns;
};

static const struct record_field meeting_fields[] = {
	RECORD_FIELD(meeting_record, thread_id, FIELD_ID),
	RECORD_FIELD(meeting_record, channel, FIELD_INT),
	RECORD_FIELD(meeting_record, arrival_ns, FIELD_TIME),
	RECORD_FIELD(meeting_record, start_ns, FIELD_TIME),
	RECORD_FIELD(meeting_record, end_ns, FIELD_TIME),
	RECORD_FIELD(meeting_record, sequence, FIELD_TIME),
	RECORD_FIELD(meeting_record, site, FIELD_INT),
	RECORD_FIELD(meeting_record, name, FIELD_TEXT),
	RECORD_FIELD(meeting_record, role, FIELD_TEXT),
	{ 0 },
};

struct total_record {
	int64_t process_id, rank, peer;
	const char *name;
	int64_t start_ns, end_ns, count, total_ns, bytes;
};

static const struct record_field total_fields[] = {
	RECORD_FIELD(total_record, process_id, FIELD_ID),
	RECORD_FIELD(total_record, rank, FIELD_INT),
	RECORD_FIELD(total_record, peer, FIELD_INT),
	RECORD_FIELD(total_record, name, FIELD_TEXT),
	RECORD_FIELD(total_record, start_ns, FIELD_TIME),
	RECORD_FIELD(total_record, end_ns, FIELD_TIME),
	RECORD_FIELD(total_record, count, FIELD_INT),
	RECORD_FIELD(total_record, total_ns, FIELD_INT),
	RECORD_FIELD(total_record, bytes, FIELD_INT),
	{ 0 },
};

/* Also the client. */
struct rank_record {
	int64_t process_id, rank, world_size, finalized;
	uint32_t written_in; /* the segment that has its record */
};

static const struct record_field rank_fields[] = {
	RECORD_FIELD(rank_record, process_id, FIELD_ID),
	RECORD_FIELD(rank_record, rank, FIELD_INT),
	RECORD_FIELD(rank_record, world_size, FIELD_INT),
	RECORD_FIELD(rank_record, finalized, FIELD_INT),
	{ 0 },
};

static const struct record_type meeting_type = { .name = "mpi_meeting", .fields = meeting_fields };
static const struct record_type total_type = { .name = "mpi_total", .fields = total_fields };
static const struct record_type rank_type = { .name = "mpi_rank",
					      .is_definition = true,
					      .fields = rank_fields };

static int64_t session_time(const struct mpi_sink *sink, uint64_t app_time, uint64_t latest_ns)
{
	const uint64_t time_ns = arena_time(sink->arena, app_time);

	return recording_time(sink->recording,
			      MAX(MIN(time_ns, latest_ns), sink->recording->start_ns));
}

static bool take_meeting(struct mpi_sink *sink, uint32_t thread_id, const struct mark_call *call,
			 const char *payload)
{
	struct mpi_meeting meeting;

	memcpy(&meeting, payload, sizeof(meeting));
	if (call->payload_bytes != sizeof(meeting) || meeting.call >= MPI_CALL_COUNT ||
	    meeting.role >= MPI_ROLES)
		return false;
	session_write(sink->recording->writer, &meeting_type,
		      &(struct meeting_record){
			      .thread_id = thread_id,
			      .channel = (int64_t)(meeting.channel >> 1),
			      .site = meeting.site,
			      .name = call_names[meeting.call],
			      .role = role_names[meeting.role],
			      .sequence = meeting.sequence,
			      .arrival_ns = session_time(sink, meeting.arrival, call->time_ns),
			      .start_ns = session_time(sink, meeting.start, call->time_ns),
			      .end_ns = session_time(sink, meeting.end, call->time_ns) });
	return true;
}

static bool take_total(struct mpi_sink *sink, const struct rank_record *rank,
		       const struct mark_call *call, const char *payload)
{
	const bool is_pair = call->op == OP_PAIR_TOTAL;
	struct mpi_total total;
	uint64_t total_ns;

	memcpy(&total, payload, sizeof(total));
	total_ns = arena_time(sink->arena, total.start + total.time) -
		   arena_time(sink->arena, total.start);
	if (call->payload_bytes != sizeof(total) ||
	    call->number >= (is_pair ? rank->world_size : MPI_CALL_COUNT) ||
	    (total.count | total.bytes | total_ns) >> 52)
		return false;
	session_write(
		sink->recording->writer, &total_type,
		&(struct total_record){ .process_id = rank->process_id,
					.rank = rank->rank,
					.peer = is_pair ? call->number : RECORD_NULL,
					.name = is_pair ? NULL : call_names[call->number],
					.start_ns = session_time(sink, total.start, call->time_ns),
					.end_ns = recording_time(sink->recording, call->time_ns),
					.count = (int64_t)total.count,
					.total_ns = (int64_t)total_ns,
					.bytes = (int64_t)total.bytes });
	return true;
}

static void write_rank(void *state, void *client)
{
	struct session_writer *writer = ((struct mpi_sink *)state)->recording->writer;
	struct rank_record *rank = client;

	if (!rank->world_size || rank->written_in == session_segment(writer))
		return;
	session_write(writer, &rank_type, rank);
	rank->written_in = session_segment(writer);
}

static bool take_world(struct mpi_sink *sink, struct rank_record *rank,
		       const struct mark_call *call, const char *payload)
{
	struct mpi_world world;

	memcpy(&world, payload, sizeof(world));
	if (call->payload_bytes != sizeof(world) || world.rank < 0 || world.rank >= world.size)
		return false;
	rank->rank = world.rank;
	rank->world_size = world.size;
	sink->has_ranks = true;
	return true;
}

static bool take_valid(struct mpi_sink *sink, struct rank_record *rank, uint32_t thread_id,
		       const struct mark_call *call, const char *payload)
{
	switch (call->op) {
	case OP_MEETING:
		return take_meeting(sink, thread_id, call, payload);
	case OP_CALL_TOTAL:
	case OP_PAIR_TOTAL:
		return rank->world_size && take_total(sink, rank, call, payload);
	case OP_JOINED:
		return take_world(sink, rank, call, payload);
	case OP_FINALIZED:
		rank->finalized = true;
		rank->written_in = 0;
		return true;
	case OP_UNKNOWN_LIBRARY:
		sink->has_unknown_library = true;
		return true;
	case OP_UNMATCHED:
		sink->unmatched += call->number;
		return true;
	default:
		return false;
	}
}

static void take(void *state, void *client, uint32_t thread_id, const struct mark_call *call,
		 const char *payload)
{
	struct mpi_sink *sink = state;

	if (!client)
		sink->faults[FAULT_UNTRACED]++;
	else if (take_valid(sink, client, thread_id, call, payload))
		write_rank(sink, client);
	else
		sink->faults[FAULT_CORRUPT]++;
}

static void *open_rank(void *state G_GNUC_UNUSED, struct process *process)
{
	struct rank_record *rank = g_new0(struct rank_record, 1);

	rank->process_id = process->id;
	return rank;
}

static void close_rank(void *state G_GNUC_UNUSED, void *rank, uint64_t end_ns G_GNUC_UNUSED)
{
	g_free(rank);
}

struct consumer mpi_sink_init(struct mpi_sink *sink, struct recording *recording)
{
	sink->recording = recording;
	return (struct consumer){ .recording = recording,
				  .state = sink,
				  .library = "/" MPI_LIBRARY,
				  .faults = sink->faults,
				  .open = open_rank,
				  .tick = write_rank,
				  .close = close_rank,
				  .take = take };
}

void mpi_sink_write_losses(struct mpi_sink *sink)
{
	static const struct {
		const char *what, *detail;
	} descriptions[] = {
		[FAULT_DROPPED] = { "mpi_dropped",
				    "the buffer was full or a rank could not spare more memory for it, so late time reads low; raise the ranks' `ulimit -v`, or give each a collector with --separate-ranks" },
		[FAULT_UNWRITTEN] = { "mpi_unwritten",
				      "these last MPI records did not fit in the storage limit" },
		[FAULT_CORRUPT] = { "mpi_corrupt",
				    "parts of the memory shared with the ranks were overwritten, and their calls are missing; look for stray writes in the app" },
		[FAULT_UNTRACED] = { "mpi_untraced",
				     "these MPI records came from threads that are not traced, and are left out" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++)
		if (sink->faults[i])
			recording_count_loss(sink->recording, descriptions[i].what, sink->faults[i],
					     descriptions[i].detail);
	if (sink->unmatched)
		recording_count_loss(
			sink->recording, "mpi_unmatched", sink->unmatched,
			"these calls reached outside MPI_COMM_WORLD, or past 131,072 tags, requests or communicators, so their waiting counts as transfer");
	memset(sink->faults, 0, sizeof(sink->faults));
	sink->unmatched = 0;
}
