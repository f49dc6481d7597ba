/*
 * A process that is forked and does not exec has its parent's command line, until it gives itself a
 * title, as the workers of PostgreSQL, nginx and sshd do. No event tells of that.
 */
#include "record/core/source.h"

#include <fcntl.h>

#include "base/each.h"
#include "base/procfs.h"

/* A title is read at the first tick, and then ever more rarely. */
#define LONGEST_PAUSE_TICKS 16
#define MOST_READS_PER_TICK 200

struct titled {
	pid_t pid;
	unsigned int pause, ticks_left;
};

struct title_reader {
	struct recording *recording;
	GHashTable *all; /* by pid */
};

static int plan(void *state G_GNUC_UNUSED, struct source_plan *plan,
		struct error *err G_GNUC_UNUSED)
{
	return plan->config->mode == MODE_HOST ? SOURCE_IDLE : SOURCE_ACTIVE;
}

static void start(void *state, struct recording *recording)
{
	struct title_reader *titles = state;

	titles->recording = recording;
	titles->all = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

/* What a program was started with says more than what it later makes of its arguments. */
static void on_process(void *state, struct process *process, struct process *parent G_GNUC_UNUSED,
		       enum process_change change)
{
	struct title_reader *titles = state;
	const struct titled titled = { .pid = process->pid, .pause = 1 };

	if (change == PROCESS_FORKED || change == PROCESS_FOUND)
		g_hash_table_insert(titles->all, GINT_TO_POINTER(process->pid),
				    g_memdup2(&titled, sizeof(titled)));
	else
		g_hash_table_remove(titles->all, GINT_TO_POINTER(process->pid));
}

static void read_title(struct process *process)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", process->pid);
	size_t size = 0;
	g_autofree char *title =
		procfs_read_fd(open(path, O_RDONLY | O_CLOEXEC), CMDLINE_BYTES, &size);

	if (!title || size > CMDLINE_BYTES)
		return;
	for (size_t i = 0; i < size; i++)
		title[i] = title[i] ?: ' ';
	/* A title is padded to the length of the arguments that it replaces. */
	if (!*g_strchomp(title) || g_strcmp0(title, process->cmdline) == 0)
		return;
	g_free(process->cmdline);
	process->cmdline = g_steal_pointer(&title);
	process->written_in = 0;
}

static void tick(void *state)
{
	struct title_reader *titles = state;
	unsigned int reads = 0;

	FOR_EACH_VALUE (struct titled, titled, titles->all) {
		struct process *process = process_by_pid(&titles->recording->threads, titled->pid);

		if (titled->ticks_left) {
			titled->ticks_left--;
		} else if (process && reads++ < MOST_READS_PER_TICK) {
			read_title(process);
			titled->ticks_left = titled->pause - 1;
			titled->pause = MIN(2 * titled->pause, LONGEST_PAUSE_TICKS);
		}
	}
}

static void clear(void *state)
{
	g_clear_pointer(&((struct title_reader *)state)->all, g_hash_table_unref);
}

const struct source titles_source = {
	.state_size = sizeof(struct title_reader),
	.plan = plan,
	.start = start,
	.on_process = on_process,
	.tick = tick,
	.clear = clear,
};
