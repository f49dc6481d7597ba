#include "record/keeper/holder.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe_events.h"
#include "record/keeper/privileges.h"

#define RELEASE_POLL_NS 200000
/* A thread that gives the holder its CPU must not get it back before it is interrupted. */
#define REAL_TIME_PRIORITY 1

struct hold {
	pid_t tid;
	uint64_t since_ns; /* of its event, on the kernel's clock */
	int64_t until_ns;  /* on ours */
	bool has_stopped;
	int signal; /* that it stopped for instead, and is still to get */
};

struct holder {
	const struct programs *programs;
	struct ring_buffer *requests;
	volatile struct hold_gate *gate;
	int stop_fd;
	GArray *holds;
	GThread *thread;
};

static void count_unheld(const struct holder *holder)
{
	__atomic_fetch_add(&holder->gate->unheld, 1, __ATOMIC_RELAXED);
}

static struct hold *find_or_seize(const struct holder *holder, pid_t tid)
{
	for (guint i = 0; i < holder->holds->len; i++) {
		if (g_array_index(holder->holds, struct hold, i).tid == tid)
			return &g_array_index(holder->holds, struct hold, i);
	}
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL))
		return NULL;
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	g_array_append_vals(holder->holds, &(struct hold){ .tid = tid }, 1);
	return &g_array_index(holder->holds, struct hold, holder->holds->len - 1);
}

static int take_request(void *context, void *data, size_t size G_GNUC_UNUSED)
{
	const struct holder *holder = context;
	const struct hold_request *request = data;
	struct hold *hold = find_or_seize(holder, (pid_t)request->tid);

	if (hold) {
		hold->since_ns = request->since_ns;
		hold->until_ns = clock_ns(CLOCK_MONOTONIC) + (int64_t)HOLD_LIMIT_NS;
	} else {
		count_unheld(holder);
	}
	holder->gate->answered_ns[request->slot % HOLD_SLOTS] = request->since_ns;
	return 0;
}

/* Returns whether the hold is over. A thread can be let go only once it has stopped. */
static bool tend(const struct holder *holder, struct hold *hold)
{
	int status;
	const pid_t changed = waitpid(hold->tid, &status, WNOHANG | __WALL);

	if (changed < 0 || (changed && !WIFSTOPPED(status)))
		return true;
	if (changed) {
		hold->has_stopped = true;
		hold->signal = status >> 16 ? 0 : WSTOPSIG(status);
	}
	if (!hold->has_stopped)
		return false;
	if (holder->gate->released_ns < hold->since_ns) {
		if (clock_ns(CLOCK_MONOTONIC) < hold->until_ns)
			return false;
		holder->gate->abandoned_ns = hold->since_ns;
		count_unheld(holder);
	}
	/* This fails if it was killed meanwhile, and then its end is still to be waited for. */
	hold->has_stopped = false;
	return ptrace(PTRACE_DETACH, hold->tid, NULL, (void *)(intptr_t)hold->signal) == 0;
}

static gpointer hold_threads(gpointer data)
{
	const struct holder *holder = data;
	const struct timespec moment = { .tv_nsec = RELEASE_POLL_NS };
	struct pollfd watched[] = {
		{ .fd = holder->stop_fd, .events = POLLIN },
		{ .fd = ring_buffer__epoll_fd(holder->requests), .events = POLLIN },
	};

	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ REAL_TIME_PRIORITY });
	program_run(programs_find(holder->programs, "note_holder"), 0);
	keep_capabilities(CAPABILITY_BIT(CAP_SYS_PTRACE), &(struct error){ 0 });
	while (!watched[0].revents) {
		ppoll(watched, G_N_ELEMENTS(watched), holder->holds->len ? &moment : NULL, NULL);
		ring_buffer__consume(holder->requests);
		for (guint i = holder->holds->len; i-- > 0;) {
			if (tend(holder, &g_array_index(holder->holds, struct hold, i)))
				g_array_remove_index_fast(holder->holds, i);
		}
	}
	/* No later thread is to wait for an answer. Those that are held go on as this one ends. */
	for (size_t slot = 0; slot < HOLD_SLOTS; slot++)
		holder->gate->answered_ns[slot] = UINT64_MAX;
	return NULL;
}

void holder_allow_priority(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_RTPRIO, &limit) || limit.rlim_cur >= REAL_TIME_PRIORITY)
		return;
	limit.rlim_cur = REAL_TIME_PRIORITY;
	limit.rlim_max = MAX(limit.rlim_max, REAL_TIME_PRIORITY);
	setrlimit(RLIMIT_RTPRIO, &limit);
}

struct holder *holder_start(const struct programs *programs)
{
	const int requests_fd = programs_map_fd(programs, "hold_scratch");
	const int gate_fd = programs_map_fd(programs, "hold_gates");
	struct holder *holder = g_new0(struct holder, 1);
	int cause;

	holder->programs = programs;
	holder->holds = g_array_new(FALSE, FALSE, sizeof(struct hold));
	holder->stop_fd = eventfd(0, EFD_CLOEXEC);
	holder->gate =
		mmap(NULL, sizeof(*holder->gate), PROT_READ | PROT_WRITE, MAP_SHARED, gate_fd, 0);
	holder->requests = ring_buffer__new(requests_fd, take_request, holder, NULL);
	if (holder->stop_fd >= 0 && holder->gate != MAP_FAILED && holder->requests)
		holder->thread = g_thread_try_new(HOLDER_NAME, hold_threads, holder, NULL);
	if (holder->thread)
		return holder;
	cause = errno;
	holder_stop(holder);
	errno = cause;
	return NULL;
}

void holder_stop(struct holder *holder)
{
	if (!holder)
		return;
	if (holder->thread && eventfd_write(holder->stop_fd, 1) == 0)
		g_thread_join(holder->thread);
	ring_buffer__free(holder->requests);
	if (holder->gate != MAP_FAILED)
		munmap((void *)holder->gate, sizeof(*holder->gate));
	if (holder->stop_fd >= 0)
		close(holder->stop_fd);
	g_array_unref(holder->holds);
	g_free(holder);
}
