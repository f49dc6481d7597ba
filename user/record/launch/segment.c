#include "record/launch/segment.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/shm.h>

static int give_to(int id, const struct account *account)
{
	struct shmid_ds status;

	if (shmctl(id, IPC_STAT, &status))
		return -1;
	status.shm_perm.uid = account->uid;
	return shmctl(id, IPC_SET, &status);
}

/* Returns its id, or a negative errno. */
static int create_extent(size_t bytes, const struct account *app_account, void **at)
{
	int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
	void *attached = id < 0 || (app_account && give_to(id, app_account)) ? MAP_FAILED
									     : shmat(id, NULL, 0);
	int failure = errno;

	/*
	 * Remove it now, so that it cannot leak. Linux still lets others attach while we are
	 * attached.
	 */
	if (id >= 0)
		shmctl(id, IPC_RMID, NULL);
	if (attached == MAP_FAILED)
		return -failure;
	/* The privileged process is to have no memory that the app can write. */
	madvise(attached, bytes, MADV_DONTFORK);
	madvise(attached, bytes, MADV_DONTDUMP);
	*at = attached;
	return id;
}

int extents_create(struct extents *extents, size_t bytes, const struct account *app_account,
		   const char *variable, char **setting)
{
	struct extent_header header = { .token = (uint64_t)g_random_int() << 32 | g_random_int(),
					.total_bytes = bytes };

	*extents = (struct extents){ .total_bytes = bytes };
	for (unsigned int i = 0; i < extent_count(extents); i++) {
		header.ids[i] =
			create_extent(extent_bytes(extents, i), app_account, &extents->at[i]);
		if (header.ids[i] < 0) {
			extents_clear(extents);
			return header.ids[i];
		}
	}
	for (unsigned int i = 0; i < MAX_EXTENTS && extents->at[i]; i++)
		*(struct extent_header *)extents->at[i] = header;
	*setting = g_strdup_printf("%s=%x:%" PRIx64, variable, header.ids[0], header.token);
	return 0;
}

void extents_clear(struct extents *extents)
{
	for (unsigned int i = 0; i < MAX_EXTENTS && extents->at[i]; i++)
		shmdt(g_steal_pointer(&extents->at[i]));
}
