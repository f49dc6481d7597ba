#include "record/inject/mpi_traffic.h"

#include "record/inject/mpi_table.h"

static struct table requests = { .value_bytes = sizeof(struct request) };
static uint64_t last_serial;
static int own_rank;

void traffic_open(int rank)
{
	own_rank = rank;
}

static int64_t count_at(const struct call *call, word array, int index)
{
	return call->is_large ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

/* A type need not be valid where its count is 0. */
static uint64_t bytes_in(int64_t count, word type)
{
	int64_t size;

	return count > 0 && mpi.type_size(type, &size) == 0 && size > 0
		       ? (uint64_t)count * (uint64_t)size
		       : 0;
}

static uint64_t bytes_of(const struct call *call, struct amount amount, const struct comm *comm)
{
	const word counts = argument(call, amount.count), type = argument(call, amount.type);
	const int64_t single = call->is_large ? (int64_t)counts : (int)counts;
	const int ranks =
		amount.spread == BY_MEMBER || amount.spread == TO_EACH_MEMBER || !comm->peers
			? comm->size
			: comm->peers->size;
	uint64_t sum = 0;

	if (amount.spread < BY_PEER)
		return bytes_in(amount.spread == ONCE ? single : single * ranks, type);
	if (amount.spread == OWN_ENTRY)
		return bytes_in(count_at(call, counts, comm->rank), type);
	for (int i = 0; i < ranks; i++)
		sum += amount.spread == TYPED_BY_PEER
			       ? bytes_in(count_at(call, counts, i), handle_at(type, (size_t)i))
			       : (uint64_t)count_at(call, counts, i);
	return amount.spread == TYPED_BY_PEER ? sum : bytes_in((int64_t)sum, type);
}

static uint64_t channel_between(const struct comm *comm, int sender, int receiver, int tag)
{
	return mix(mix(comm->id, (uint64_t)sender << 32 | (uint32_t)receiver), (uint64_t)tag);
}

static struct ticket send(const struct timing *timing, const struct comm *comm, int peer, int tag,
			  uint64_t bytes)
{
	const int receiver = world_rank(comm, peer);
	struct ticket ticket = { .arrival = timing->start, .role = ROLE_SENDER };

	if (peer == mpi.null_rank)
		return ticket;
	ledger_add_bytes(timing->call, bytes);
	ledger_add_send(receiver, bytes);
	if (receiver < 0) {
		ledger_add_unmatched();
		return ticket;
	}
	ticket.channel = channel_between(comm, own_rank, receiver, tag);
	ledger_arrive(&ticket, timing, true);
	return ticket;
}

/* A receive is numbered as it ends, since only then are a wildcard's source and tag known. */
static void receive(const struct timing *timing, const struct comm *comm, struct envelope message,
		    uint64_t arrival, bool is_taken)
{
	const int sender = world_rank(comm, message.source);
	struct ticket ticket = { .channel = channel_between(comm, sender, own_rank, message.tag),
				 .arrival = arrival,
				 .role = ROLE_RECEIVER };

	if (sender >= 0)
		ledger_arrive(&ticket, timing, is_taken);
}

static struct ticket meet(const struct timing *timing, const struct comm *comm, enum mpi_role role)
{
	struct ticket ticket = { .arrival = timing->start, .role = role };

	if (!comm->peers) {
		ledger_add_unmatched();
	} else if (comm->peers->size > 1 || world_rank(comm, 0) != own_rank) {
		ticket.channel = comm->id;
		ledger_arrive(&ticket, timing, true);
	}
	return ticket;
}

void traffic_meet(const struct comm *comm, const struct timing *timing)
{
	meet(timing, comm, ROLE_PEER);
}

/* In an intercommunicator, the root's side gives a negative root, and arguments that mean nothing.
 */
static struct ticket collective(const struct call *call, const struct comm *comm)
{
	const struct call_spec *spec = call->spec;
	const int root = spec->root ? (int)argument(call, spec->root) : 0;
	const bool is_intra = world_rank(comm, comm->rank) == own_rank;
	const bool is_root =
		spec->root && (is_intra ? root == comm->rank : root < 0 && root != mpi.null_rank);
	const bool is_in_place =
		spec->in_place.count && argument(call, spec->buffer ?: 1) == mpi.in_place;
	const uint64_t bytes =
		spec->data.count && root >= 0 && comm->peers
			? bytes_of(call, is_in_place ? spec->in_place : spec->data, comm)
			: 0;
	/* With nothing to exchange, a library may return at once. */
	const bool holds_all = spec->kind == ALL_MEET && is_intra && (bytes || !spec->data.count);

	ledger_add_bytes(call->timing.call, bytes);
	return meet(&call->timing, comm, holds_all ? ROLE_PEER : is_root ? ROLE_ROOT : ROLE_MEMBER);
}

static void keep(const struct call *call, struct request *request)
{
	const word handle = handle_at(argument(call, call->spec->request), 0);
	struct request *kept = table_find_or_add(&requests, handle);

	if (!kept) {
		ledger_add_unmatched();
		return;
	}
	*kept = *request;
	kept->handle = handle;
	kept->serial = ++last_serial;
}

static void start(const struct call *call, struct request *request)
{
	if (!request || !request->is_persistent)
		return;
	request->is_active = true;
	request->call = call->timing.call;
	request->ticket.arrival = call->timing.start;
	if (!request->receives)
		request->ticket = send(&call->timing, &request->comm, request->peer, request->tag,
				       request->bytes);
}

static void complete(const struct call *call, int index, size_t status)
{
	const struct request *request =
		index >= 0 && index < call->request_count ? &call->requests[index] : NULL;
	struct request *kept;

	if (!request || !request->handle)
		return;
	if (request->is_active && request->receives) {
		const struct envelope message =
			status_at(argument(call, call->spec->status), status);

		ledger_add_bytes(request->call, message.source < 0 ? 0 : message.bytes);
		receive(&call->timing, &request->comm, message, request->ticket.arrival, true);
	} else if (request->is_active) {
		ledger_await(&request->ticket, &call->timing);
	}
	kept = table_find(&requests, request->handle);
	if (kept && kept->serial == request->serial && kept->is_persistent)
		kept->is_active = false;
	else if (kept && kept->serial == request->serial)
		table_remove(&requests, request->handle);
}

void traffic_copy_requests(struct call *call)
{
	for (int i = 0; i < call->request_count; i++) {
		const word handle = handle_at(argument(call, call->spec->request), (size_t)i);
		const struct request *kept = table_find(&requests, handle);

		if (kept)
			call->requests[i] = *kept;
		else
			call->requests[i].handle = 0;
		if (call->spec->kind == FORGET_REQUEST)
			table_remove(&requests, handle);
	}
}

static void account_for_requests(const struct call *call)
{
	const struct call_spec *spec = call->spec;
	const word handles = argument(call, spec->request);

	if (spec->kind == COMPLETE_ANY) {
		complete(call, int_behind(call, spec->request + 1), 0);
	} else if (spec->kind == COMPLETE_SOME) {
		for (int i = 0; i < int_behind(call, spec->request + 1); i++)
			complete(call, ((const int *)argument(call, spec->request + 2))[i],
				 (size_t)i);
	} else if (spec->kind == COMPLETE_ALL) {
		for (int i = 0; i < call->request_count; i++)
			complete(call, i, (size_t)i);
	} else if (spec->kind == START) {
		for (int i = 0; i < (spec->requests ? (int)argument(call, spec->requests) : 1); i++)
			start(call, table_find(&requests, handle_at(handles, (size_t)i)));
	}
}

/* A call that both sends and receives, or only one of the two. */
static void exchange(const struct call *call, struct request *request)
{
	const struct call_spec *spec = call->spec;
	const struct timing *timing = &call->timing;

	if (spec->peer) {
		request->peer = (int)argument(call, spec->peer);
		request->tag = (int)argument(call, spec->peer + 1);
		request->bytes = bytes_of(call, spec->data, &request->comm);
	}
	if (spec->peer && !request->is_persistent)
		request->ticket =
			send(timing, &request->comm, request->peer, request->tag, request->bytes);
	if (spec->status) {
		const struct envelope message = status_at(argument(call, spec->status), 0);

		if (spec->kind != PEEK && spec->kind != MATCH && message.source >= 0)
			ledger_add_bytes(timing->call, message.bytes);
		receive(timing, &request->comm, message, timing->waited_from, spec->kind != PEEK);
	} else if (spec->kind == EXCHANGE) {
		/* MPICH gives such a request no status, so the receive is taken as it was asked
		 * for. */
		const struct envelope asked = { (int)argument(call, spec->source),
						(int)argument(call, spec->source + 1), 0 };

		receive(timing, &request->comm, asked, timing->start, true);
	} else {
		request->receives = !spec->peer;
	}
}

void traffic_account(const struct call *call)
{
	const struct call_spec *spec = call->spec;
	struct request request = {
		.ticket.arrival = call->timing.start,
		.call = call->timing.call,
		.is_persistent = spec->kind == PLAN_SEND || spec->kind == PLAN_RECEIVE,
	};

	if (spec->kind >= START && spec->kind <= FORGET_COMM) {
		if (spec->request)
			account_for_requests(call);
		return;
	}
	request.is_active = !request.is_persistent;
	if (spec->comm && spec->kind != TIMED)
		request.comm = comm_of(handle_of(argument(call, spec->comm)));
	if (spec->kind >= ALL_MEET)
		request.ticket = collective(call, &request.comm);
	else if (spec->kind >= SEND)
		exchange(call, &request);
	else if (spec->data.count)
		ledger_add_bytes(call->timing.call, bytes_of(call, spec->data, &request.comm));
	if (spec->made)
		comm_set_origin(handle_at(argument(call, spec->made), 0),
				mix(request.ticket.channel, request.ticket.sequence));
	if (spec->request)
		keep(call, &request);
}
