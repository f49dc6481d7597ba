/*
 * The tool that an OpenMP runtime with OMPT loads. A listed region costs a walk of the opener's
 * stack, so short ones are listed within a budget, and beyond it only counted and timed.
 */
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/inject/ompt_interface.h"
#include "record/inject/ompt_writer.h"

#define LONG_REGION_NS NS_PER_MS
#define LISTING_PERIOD_NS (2 * NS_PER_MS)
#define LISTING_BURST 2000
#define FLUSH_PERIOD_NS (50 * NS_PER_MS)
#define SITES 256
#define MAX_LEVELS 16

/* Written by that member alone, and read by the opener after the closing barrier. */
struct member {
	_Alignas(64) struct ompt_arrival arrival; /* its time is 0 while the member works */
	bool is_at_barrier;
};

struct team {
	uint64_t start_ns; /* 0 if it is not recorded */
	uint64_t site;
	bool is_listed;
	unsigned int capacity;
	struct member *members;
};

struct site {
	uint64_t address;
	bool is_short;
	uint64_t unlisted[2]; /* a count and a total time */
};

struct opener {
	struct team teams[MAX_LEVELS];
	unsigned int level;
	uint64_t budget_ns, flushed_ns;
	struct site sites[SITES];
	union {
		void *frames[OMPT_MAX_FRAMES + 1];
		struct ompt_arrival arrivals[OMPT_MAX_MEMBERS];
	};
};

static __thread struct opener *own;

static void flush_site(struct site *site, uint64_t now_ns)
{
	struct ompt_record record = { .time_ns = now_ns,
				      .kind = OMPT_UNLISTED,
				      .site = site->address };

	if (site->unlisted[0] && ompt_write(record, site->unlisted, 2))
		site->unlisted[0] = site->unlisted[1] = 0;
}

static void flush_sites(struct opener *opener, uint64_t now_ns)
{
	opener->flushed_ns = now_ns;
	for (size_t i = 0; i < SITES; i++)
		flush_site(&opener->sites[i], now_ns);
}

static struct site *site_at(struct opener *opener, uint64_t address, uint64_t now_ns)
{
	size_t first = address * 0x9e3779b97f4a7c15ULL >> 56;
	struct site *site = NULL;

	for (size_t i = 0; i < 8; i++) {
		site = &opener->sites[(first + i) % SITES];
		if (site->address == address)
			return site;
		if (!site->address)
			break;
	}
	flush_site(site, now_ns);
	*site = (struct site){ .address = address, .is_short = site->address };
	return site;
}

static bool may_list(struct opener *opener, const struct site *site, uint64_t now_ns)
{
	if (!site->is_short)
		return true;
	if (opener->budget_ns > now_ns + LISTING_BURST * LISTING_PERIOD_NS)
		return false;
	opener->budget_ns =
		(opener->budget_ns > now_ns ? opener->budget_ns : now_ns) + LISTING_PERIOD_NS;
	return true;
}

static bool make_room(struct team *team, unsigned int size)
{
	size = size < OMPT_MAX_MEMBERS ? size : OMPT_MAX_MEMBERS;
	if (size > team->capacity) {
		free(team->members);
		team->members =
			aligned_alloc(_Alignof(struct member), size * sizeof(struct member));
		team->capacity = team->members ? size : 0;
	}
	if (team->members)
		memset(team->members, 0, team->capacity * sizeof(struct member));
	return team->members;
}

/* Inlined, so that exactly one frame is the tool's own. */
static inline __attribute__((always_inline)) bool list_team(struct opener *opener,
							    struct team *team, unsigned int size)
{
	unsigned int depth = ompt_writer_depth();
	int saved_errno = errno;
	int count =
		depth && depth < OMPT_MAX_FRAMES ? backtrace(opener->frames, (int)depth + 2) : 0;
	bool has_room = make_room(team, size);
	struct ompt_record record = { .time_ns = ompt_writer_now(),
				      .kind = OMPT_OPENED,
				      .region = (uintptr_t)team,
				      .site = team->site };

	errno = saved_errno;
	team->start_ns = record.time_ns;
	return has_room && ompt_write(record, opener->frames + 1, count ? (size_t)count - 1 : 0);
}

static void on_parallel_begin(union ompt_data *task __attribute__((unused)),
			      const void *frame __attribute__((unused)), union ompt_data *parallel,
			      unsigned int size, int flags, const void *return_address)
{
	struct opener *opener = own ? own : (own = calloc(1, sizeof(*own)));
	struct team *team;

	parallel->pointer = NULL;
	if (!opener || opener->level++ >= MAX_LEVELS)
		return;
	team = &opener->teams[opener->level - 1];
	team->start_ns = 0;
	if (flags & OMPT_LEAGUE || !ompt_writer_is_recording())
		return;
	team->start_ns = ompt_writer_now();
	team->site = (uintptr_t)return_address;
	team->is_listed =
		may_list(opener, site_at(opener, team->site, team->start_ns), team->start_ns) &&
		list_team(opener, team, size);
	if (team->is_listed)
		parallel->pointer = team;
}

static void close_team(struct opener *opener, const struct team *team, uint64_t now_ns)
{
	struct ompt_record record = { .time_ns = now_ns,
				      .kind = OMPT_CLOSED,
				      .region = (uintptr_t)team };
	size_t count = 0;

	for (size_t i = 0; i < team->capacity; i++) {
		if (team->members[i].arrival.tid)
			opener->arrivals[count++] = team->members[i].arrival;
	}
	ompt_write(record, opener->arrivals, count * OMPT_WORDS(struct ompt_arrival));
}

static void on_parallel_end(union ompt_data *parallel __attribute__((unused)),
			    union ompt_data *task __attribute__((unused)),
			    int flags __attribute__((unused)),
			    const void *return_address __attribute__((unused)))
{
	struct opener *opener = own;
	const struct team *team;
	struct site *site;
	uint64_t now_ns;

	if (!opener || !opener->level || --opener->level >= MAX_LEVELS)
		return;
	team = &opener->teams[opener->level];
	if (!team->start_ns)
		return;
	now_ns = ompt_writer_now();
	site = site_at(opener, team->site, now_ns);
	site->is_short = now_ns - team->start_ns < LONG_REGION_NS;
	if (team->is_listed) {
		close_team(opener, team, now_ns);
	} else {
		site->unlisted[0]++;
		site->unlisted[1] += now_ns - team->start_ns;
	}
	if (now_ns - opener->flushed_ns >= FLUSH_PERIOD_NS)
		flush_sites(opener, now_ns);
}

static void on_implicit_task(int endpoint, union ompt_data *parallel, union ompt_data *task,
			     unsigned int size __attribute__((unused)), unsigned int index,
			     int flags)
{
	struct team *team;

	if (endpoint != OMPT_SCOPE_BEGIN || flags & OMPT_INITIAL_TASK)
		return;
	team = parallel ? parallel->pointer : NULL;
	task->pointer = NULL;
	if (!team || index >= team->capacity)
		return;
	task->pointer = &team->members[index];
	team->members[index].arrival.tid = (uint64_t)gettid();
	ompt_write((struct ompt_record){ .time_ns = ompt_writer_now(),
					 .kind = OMPT_ENTERED,
					 .region = (uintptr_t)team },
		   NULL, 0);
}

static void stop_waiting(struct member *member)
{
	if (member->arrival.time_ns)
		member->arrival.waited_ns += ompt_writer_now() - member->arrival.time_ns;
	member->arrival.time_ns = 0;
}

/* The end of the closing wait has no `parallel`, and may come when the team is long gone. */
static void on_wait(int kind, int endpoint, union ompt_data *parallel, union ompt_data *task,
		    const void *return_address __attribute__((unused)))
{
	struct member *member = parallel && task ? task->pointer : NULL;

	if (!member || (kind >= OMPT_SYNC_TASKWAIT && kind <= OMPT_SYNC_REDUCTION))
		return;
	member->is_at_barrier = endpoint == OMPT_SCOPE_BEGIN;
	if (member->is_at_barrier)
		member->arrival.time_ns = ompt_writer_now();
	else
		stop_waiting(member);
}

/* A member that runs a task from inside a barrier is not waiting. */
static void on_task_schedule(union ompt_data *prior, int status __attribute__((unused)),
			     union ompt_data *next)
{
	struct member *leaving = prior ? prior->pointer : NULL;
	struct member *resuming = next ? next->pointer : NULL;

	if (leaving)
		stop_waiting(leaving);
	if (resuming && resuming->is_at_barrier)
		resuming->arrival.time_ns = ompt_writer_now();
}

static void on_thread_end(union ompt_data *thread __attribute__((unused)))
{
	struct opener *opener = own;

	if (!opener)
		return;
	flush_sites(opener, ompt_writer_now());
	/* After exit() inside a region, its members are still running. */
	if (opener->level)
		return;
	own = NULL;
	for (size_t i = 0; i < MAX_LEVELS; i++)
		free(opener->teams[i].members);
	free(opener);
}

/* After a fork, the counts not yet written are the parent's. */
static void forget_parent(void)
{
	if (own)
		memset(own->sites, 0, sizeof(own->sites));
}

static int initialize(ompt_lookup lookup, int device __attribute__((unused)),
		      union ompt_data *data __attribute__((unused)))
{
	ompt_set_callback set = (ompt_set_callback)lookup("ompt_set_callback");
	void *frame;

	if (!set)
		return 0;
	/* Its first call loads a library, which is better done outside any region. */
	backtrace(&frame, 1);
	pthread_atfork(NULL, NULL, forget_parent);
	set(OMPT_ON_THREAD_END, (ompt_function)on_thread_end);
	set(OMPT_ON_PARALLEL_BEGIN, (ompt_function)on_parallel_begin);
	set(OMPT_ON_PARALLEL_END, (ompt_function)on_parallel_end);
	set(OMPT_ON_TASK_SCHEDULE, (ompt_function)on_task_schedule);
	set(OMPT_ON_IMPLICIT_TASK, (ompt_function)on_implicit_task);
	set(OMPT_ON_SYNC_REGION_WAIT, (ompt_function)on_wait);
	return 1;
}

struct ompt_tool *ompt_start_tool(unsigned int version __attribute__((unused)),
				  const char *runtime __attribute__((unused)))
{
	static struct ompt_tool tool = { .initialize = initialize, .finalize = on_thread_end };

	return ompt_writer_connect() ? &tool : NULL;
}
