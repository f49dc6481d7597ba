#include "record/collector/deadlock_watch.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cycles.h"
#include "base/each.h"
#include "base/log.h"
#include "base/own_program.h"

#define HANGING_NS NS_PER_S

static bool hangs(const struct thread *thread, uint64_t now)
{
	return thread && thread->open_wait_ns && now - thread->open_wait_ns >= HANGING_NS;
}

/* A thread that waits for the GIL wakes every 5 ms, so it never has a long wait of its own. */
static struct thread *awaited_by(const struct recording *recording, const struct thread *thread,
				 uint64_t now)
{
	struct thread *polled = thread_by_id(&recording->threads, thread->polled_id);

	if (thread->end_ns)
		return NULL;
	if (hangs(thread, now))
		return thread_by_id(&recording->threads, thread->awaited_id);
	return hangs(polled, now) && now - thread->polled_ns < HANGING_NS ? polled : NULL;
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
static void start_reporter(struct recording *recording, const char *const *argv, int output)
{
	g_autofree char *command = own_program_command();
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (output != STDERR_FILENO)
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawn(&recording->reporter, command, &actions, NULL, (char *const *)argv,
			environ))
		recording->reporter = 0;
	posix_spawn_file_actions_destroy(&actions);
}

/* Only the model knows what each wait is for, so a cycle is a suspicion until it agrees. */
static void ask_model(struct recording *recording)
{
	stacks_flush(recording->stacks, true);
	if (session_flush(recording->writer, &(struct error){ 0 }))
		return;
	recording->verdict = memfd_create("unspool-deadlocks", MFD_CLOEXEC);
	start_reporter(recording,
		       (const char *const[]){ "unspool", "query", session_path(recording->writer),
					      "SELECT count(*), max(since_ns) FROM deadlocks",
					      "--format=csv", NULL },
		       recording->verdict);
}

static void report_verdict(struct recording *recording)
{
	char answer[128] = { 0 };
	const char *row = pread(recording->verdict, answer, sizeof(answer) - 1, 0) > 0
				  ? strchr(answer, '\n')
				  : NULL;
	char *rest = NULL;
	const unsigned long threads = row ? strtoul(row, &rest, 10) : 0;
	const int64_t newest_ns = threads && *rest ? strtoll(rest + 1, NULL, 10) : 0;

	close(recording->verdict);
	recording->verdict = 0;
	if (newest_ns <= recording->deadlocked_ns)
		return;
	recording->deadlocked_ns = newest_ns;
	log_warning("%lu thread%s in a deadlock; Ctrl-C ends the run", threads,
		    threads == 1 ? " is" : "s are");
	start_reporter(recording,
		       (const char *const[]){ "unspool", "report", "--view", "deadlocks", "-i",
					      session_path(recording->writer), NULL },
		       STDERR_FILENO);
}

void watch_for_deadlock(struct recording *recording)
{
	if (recording->reporter && waitpid(recording->reporter, NULL, WNOHANG) == 0)
		return;
	recording->reporter = 0;
	if (recording->verdict)
		report_verdict(recording);
	else if (catch_cycles(recording))
		ask_model(recording);
}

void finish_deadlock_report(struct recording *recording)
{
	if (recording->reporter)
		TEMP_FAILURE_RETRY(waitpid(recording->reporter, NULL, 0));
	if (recording->verdict)
		close(recording->verdict);
	recording->reporter = recording->verdict = 0;
}
