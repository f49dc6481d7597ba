#include "record/core/syscall_table.h"

#include <glib.h>
#include <string.h>
#include <sys/syscall.h>

#include "thread_events.h"

#define FIRST_RECENT_SYSCALL 449

static const char *const header_names[MAX_SYSCALLS] = {
#include "syscall_names.h"
};

/* From here on the numbers are the same on every architecture, and newer than some headers. */
static const char *const recent_names[] = {
	"futex_waitv",	     "set_mempolicy_home_node",
	"cachestat",	     "fchmodat2",
	"map_shadow_stack",  "futex_wake",
	"futex_wait",	     "futex_requeue",
	"statmount",	     "listmount",
	"lsm_get_self_attr", "lsm_set_self_attr",
	"lsm_list_modules",  "mseal",
	"setxattrat",	     "getxattrat",
	"listxattrat",	     "removexattrat",
	"open_tree_attr",    "file_getattr",
	"file_setattr",
};

struct family {
	struct syscall_traits traits;
	bool moves_bytes;
	const char *names;
};

static const struct family families[] = {
	{ { .kind = WAIT_SLEEP, .call_class = CLASS_SLEEP },
	  .names =
		  "nanosleep clock_nanosleep pause rt_sigsuspend rt_sigtimedwait restart_syscall" },
	{ { .kind = WAIT_POLL, .call_class = CLASS_WAIT },
	  .names = "poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2" },
	{ { .kind = WAIT_CHILD, .call_class = CLASS_WAIT }, .names = "wait4 waitid" },
	/* These block until a vfork child has let go of the memory. */
	{ { .kind = WAIT_CHILD, .call_class = CLASS_SYSCALL }, .names = "vfork clone clone3" },
	{ { .kind = WAIT_SEMAPHORE, .call_class = CLASS_WAIT }, .names = "semop semtimedop" },
	{ { .kind = WAIT_FUTEX, .call_class = CLASS_PTHREAD },
	  .names = "futex futex_wait futex_waitv" },
	{ { .kind = WAIT_IO, .call_class = CLASS_IO, .takes_fd = true },
	  .moves_bytes = true,
	  .names = "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 "
		   "recvfrom sendto recvmsg sendmsg vmsplice" },
	{ { .kind = WAIT_IO, .call_class = CLASS_IO, .takes_fd = true, .second_fd = 2 },
	  .moves_bytes = true,
	  .names = "sendfile tee" },
	{ { .kind = WAIT_IO, .call_class = CLASS_IO, .takes_fd = true, .second_fd = 3 },
	  .moves_bytes = true,
	  .names = "splice copy_file_range" },
	{ { .kind = WAIT_IO, .call_class = CLASS_IO, .takes_fd = true },
	  .names = "recvmmsg sendmmsg accept accept4 connect fsync fdatasync syncfs "
		   "sync_file_range fallocate ftruncate readahead getdents getdents64 "
		   "ioctl lseek fstat mq_timedsend mq_timedreceive" },
	{ { .kind = WAIT_LOCK, .call_class = CLASS_IO, .takes_fd = true, .detail = DETAIL_FLOCK },
	  .names = "flock" },
	{ { .kind = WAIT_IO, .call_class = CLASS_IO, .takes_fd = true, .detail = DETAIL_FCNTL },
	  .names = "fcntl" },
	{ { .kind = WAIT_POLL,
	    .call_class = CLASS_IO,
	    .takes_fd = true,
	    .detail = DETAIL_IO_URING },
	  .names = "io_uring_enter" },
	{ { .kind = WAIT_IO, .call_class = CLASS_IO },
	  .names =
		  "open openat openat2 creat close stat lstat newfstatat statx sync msync truncate "
		  "rename renameat renameat2 unlink unlinkat mkdir mkdirat rmdir io_submit "
		  "io_getevents io_pgetevents msgsnd msgrcv" },
};

static const char *known_name(int number)
{
	if (number < 0 || number >= MAX_SYSCALLS)
		return NULL;
	if (number >= FIRST_RECENT_SYSCALL &&
	    number < FIRST_RECENT_SYSCALL + (int)G_N_ELEMENTS(recent_names))
		return recent_names[number - FIRST_RECENT_SYSCALL];
	return header_names[number];
}

const char *syscall_name(int number)
{
	char made[32];

	if (number == NO_SYSCALL)
		return NULL;
	if (known_name(number))
		return known_name(number);
	g_snprintf(made, sizeof(made), number >= COMPAT_SYSCALL ? "syscall32_%d" : "syscall_%d",
		   number % COMPAT_SYSCALL);
	return g_intern_string(made);
}

static gpointer index_families(gpointer unused G_GNUC_UNUSED)
{
	static const struct family *by_number[MAX_SYSCALLS];

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		g_auto(GStrv) names = g_strsplit(families[i].names, " ", -1);

		for (int number = 0; number < MAX_SYSCALLS; number++) {
			if (known_name(number) &&
			    g_strv_contains((const char *const *)names, known_name(number)))
				by_number[number] = &families[i];
		}
	}
	return by_number;
}

static const struct family *family_of(int number)
{
	static const struct family other = { .traits = { .kind = WAIT_OTHER,
							 .call_class = CLASS_SYSCALL } };
	static GOnce once = G_ONCE_INIT;
	const struct family **by_number = g_once(&once, index_families, NULL);

	return number >= 0 && number < MAX_SYSCALLS && by_number[number] ? by_number[number]
									 : &other;
}

struct syscall_traits syscall_traits(int number)
{
	return family_of(number)->traits;
}

bool syscall_moves_bytes(int number)
{
	return family_of(number)->moves_bytes;
}

void syscall_fill_settings(struct settings *settings)
{
	for (int number = 0; number < MAX_SYSCALLS; number++)
		settings->syscalls[number] = syscall_traits(number);
	settings->futex_syscall = SYS_futex;
	settings->restart_syscall = SYS_restart_syscall;
	settings->execve_syscall = SYS_execve;
}
