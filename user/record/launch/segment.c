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

void *segment_create(size_t bytes, const struct account *app_account, const char *variable,
		     char **setting)
{
	int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
	uint64_t *token = id < 0 || (app_account && give_to(id, app_account)) ? MAP_FAILED
									      : shmat(id, NULL, 0);
	int failure = errno;

	/*
	 * Remove it now, so that it cannot leak. Linux still lets others attach while we are
	 * attached.
	 */
	if (id >= 0)
		shmctl(id, IPC_RMID, NULL);
	if (token == MAP_FAILED) {
		errno = failure;
		return NULL;
	}
	/* The privileged process is to have no memory that the app can write. */
	madvise(token, bytes, MADV_DONTFORK);
	madvise(token, bytes, MADV_DONTDUMP);
	*token = (uint64_t)g_random_int() << 32 | g_random_int();
	*setting = g_strdup_printf("%s=%x:%" PRIx64, variable, id, *token);
	return token;
}
