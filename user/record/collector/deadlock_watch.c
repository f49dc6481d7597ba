#include "record/collector/deadlock_watch.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cycles.h"
#include "base/each.h"
#include "base/log.h"

#define HANGING_NS NS_PER_S

static struct thread *awaited_by(const struct recording *recording, const struct thread *thread,
				 uint64_t now)
{
	if (thread->end_ns || !thread->open_wait_ns || now - thread->open_wait_ns < HANGING_NS)
		return NULL;
	return thread_by_id(&recording->threads, thread->awaited_id);
}

/* Returns how many threads are on a cycle with a wait that has not been reported yet. */
static unsigned int catch_cycles(const struct recording *recording)
{
	g_autoptr(GHashTable) awaited = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) members = NULL;
	uint64_t now = recording_now(recording);
	unsigned int caught = 0;

	FOR_EACH_VALUE (struct thread, thread, recording->threads.by_id) {
		struct thread *owner = awaited_by(recording, thread, now);

		if (owner)
			g_hash_table_insert(awaited, thread, owner);
	}
	members = cycles_find(awaited);
	FOR_EACH_VALUE (struct thread, thread, recording->threads.by_id) {
		if (thread->deadlocked_ns != thread->open_wait_ns &&
		    g_hash_table_contains(members, thread)) {
			thread->deadlocked_ns = thread->open_wait_ns;
			caught++;
		}
	}
	return caught;
}

/* In another process, since loading a long session would hold up the draining. */
static void start_report(const struct recording *recording, pid_t *reporter)
{
	const char *const argv[] = { "unspool",	  "report", "--view",
				     "deadlocks", "-i",	    session_path(recording->writer),
				     NULL };
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	if (posix_spawn(reporter, "/proc/self/exe", &actions, NULL, (char *const *)argv, environ)) {
		*reporter = 0;
		log_result("To see it: unspool report --view deadlocks %s",
			   session_path(recording->writer));
	}
	posix_spawn_file_actions_destroy(&actions);
}

void watch_for_deadlock(struct recording *recording)
{
	unsigned int caught;

	if (recording->reporter && waitpid(recording->reporter, NULL, WNOHANG) == 0)
		return;
	recording->reporter = 0;
	caught = catch_cycles(recording);
	if (!caught)
		return;
	stacks_flush(recording->stacks, true);
	if (session_flush(recording->writer, &(struct error){ 0 }))
		return;
	log_warning(
		"%u thread%s in a cycle of waits that looks like a deadlock; Ctrl-C ends the run",
		caught, caught == 1 ? " is" : "s are");
	start_report(recording, &recording->reporter);
}

void finish_deadlock_report(struct recording *recording)
{
	if (recording->reporter)
		TEMP_FAILURE_RETRY(waitpid(recording->reporter, NULL, 0));
	recording->reporter = 0;
}
