#include "record/inject/mpi_comms.h"

#include <stdlib.h>

#include "record/inject/mpi_table.h"

static struct table comms = { .value_bytes = sizeof(struct comm) };
static struct table groups = { .value_bytes = sizeof(struct group *) };

static struct group *translate(word handle, int size)
{
	struct group *group = malloc(sizeof(*group) + (size_t)size * sizeof(int));
	int *own_ranks = calloc((size_t)size, sizeof(int));
	word world = 0;

	if (!group || !own_ranks || mpi.comm_group(mpi.world, &world)) {
		free(own_ranks);
		free(group);
		return NULL;
	}
	for (int i = 0; i < size; i++)
		own_ranks[i] = i;
	*group = (struct group){ .size = size };
	mpi.group_translate(handle, size, own_ranks, world, group->ranks);
	mpi.group_free(&world);
	free(own_ranks);
	for (int i = 0; i < size; i++)
		group->hash = mix(group->hash, (uint64_t)group->ranks[i]);
	return group;
}

/* Equal groups are one, as a program may make and free the same communicator in every step. */
static const struct group *group_of(word comm, int (*get_group)(word, word *))
{
	struct group *group = NULL, **known;
	word handle = 0;
	int size;

	if (get_group(comm, &handle))
		return NULL;
	if (mpi.group_size(handle, &size) == 0 && size > 0)
		group = translate(handle, size);
	mpi.group_free(&handle);
	known = group ? table_find_or_add(&groups, group->hash) : NULL;
	if (known && !*known)
		*known = group;
	else
		free(group);
	return known ? *known : NULL;
}

/* Until now its id was only its origin. Both sides of an intercommunicator get the same. */
static void describe(struct comm *comm, word handle)
{
	const struct group *own = group_of(handle, mpi.comm_group);
	int is_inter = 0;

	mpi.comm_is_inter(handle, &is_inter);
	mpi.comm_rank(handle, &comm->rank);
	comm->peers = is_inter && own ? group_of(handle, mpi.comm_remote_group) : own;
	if (!comm->peers)
		return;
	comm->size = own->size;
	comm->id = mix(comm->id, own->hash + comm->peers->hash);
}

struct comm comm_of(word handle)
{
	struct comm *comm = table_find_or_add(&comms, handle);

	if (!comm)
		return (struct comm){ 0 };
	if (!comm->peers)
		describe(comm, handle);
	return *comm;
}

void comm_set_origin(word handle, uint64_t origin)
{
	struct comm *comm = origin ? table_find_or_add(&comms, handle) : NULL;

	if (comm)
		*comm = (struct comm){ .id = origin };
	else
		table_remove(&comms, handle);
}
