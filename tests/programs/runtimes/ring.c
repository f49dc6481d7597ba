/* Waits in an io_uring: with nothing in flight, also by its registered index, or for a read. */
#include <errno.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "scenario.h"

static struct io_uring_params ring;

static int open_ring(void)
{
	const int fd = (int)syscall(SYS_io_uring_setup, 4, &ring);

	MUST(fd >= 0);
	return fd;
}

static NOINLINE void await_completions(int fd, unsigned int flags)
{
	struct __kernel_timespec limit = { 0, 50 * MS };
	struct io_uring_getevents_arg wait = { .ts = (uintptr_t)&limit };

	for (int i = 0; i < 4; i++)
		syscall(SYS_io_uring_enter, fd, 0, 1,
			flags | IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &wait, sizeof(wait));
}

static void idle(char **arguments)
{
	await_completions(open_ring(), 0);
}

/* Its index is 0, which as a descriptor is another file. Before Linux 5.18 there is none. */
static void registered(char **arguments)
{
	struct io_uring_rsrc_update slot = { .offset = -1U, .data = open_ring() };

	if (syscall(SYS_io_uring_register, slot.data, IORING_REGISTER_RING_FDS, &slot, 1) == 1) {
		await_completions((int)slot.offset, IORING_ENTER_REGISTERED_RING);
		return;
	}
	MUST(errno == EINVAL);
	await_completions((int)slot.data, 0);
}

static void reading(char **arguments)
{
	const int fd = open_ring();
	char *queue = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);
	static char byte;
	int ends[2];

	MUST(queue != MAP_FAILED && request != MAP_FAILED && pipe(ends) == 0);
	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_READ, .fd = ends[0], .addr = (uintptr_t)&byte, .len = 1
	};
	__atomic_store_n((unsigned int *)(queue + ring.sq_off.tail), 1, __ATOMIC_RELEASE);
	MUST(syscall(SYS_io_uring_enter, fd, 1, 0, 0, NULL, 0) == 1);
	await_completions(fd, 0);
}

SCENARIOS(SCENARIO(idle), SCENARIO(registered), SCENARIO(reading))
