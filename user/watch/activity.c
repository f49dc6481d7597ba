#include "watch/activity.h"

#include "base/clock.h"
#include "base/each.h"
#include "watch/feed.h"

#define FORGET_THREADS_NS (3 * NS_PER_S)
#define FORGET_SITES_NS (120 * NS_PER_S)
/* One long wait must not outvote a loop's many rests. */
#define LARGEST_VOTE_NS (50 * NS_PER_MS)
#define LARGEST_SCORE_NS (5 * NS_PER_S)
#define LEAST_WAITS 3
#define MOST_VOTES 3
/* The model knows a loop by its rests. */
#define RESTS_OF_A_LOOP 24
#define RESTS_OF_CONTEXT 40
#define LEAST_CONTEXT_NS (3 * NS_PER_S)
#define MOST_CONTEXT_NS (60 * NS_PER_S)
#define ROUTINE_NS (5 * NS_PER_S)

struct site {
	int64_t id;
	enum verdict verdict;
	int idle_votes; /* less those for blocked */
	bool is_lock;
	int64_t thread_id, start_ns;		 /* of the latest wait there */
	int64_t asked_thread_id, asked_start_ns; /* the same, as of the model's end */
	int64_t seen_ns;
};

static void free_thread(void *data)
{
	struct seen_thread *thread = data;

	g_free(thread->name);
	g_free(thread);
}

static void free_process(void *data)
{
	struct seen_process *process = data;

	g_free(process->name);
	g_free(process->cmdline);
	g_free(process->cgroup);
	g_free(process);
}

void activity_init(struct activity *activity, int64_t collector_pid)
{
	*activity = (struct activity){
		.threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_thread),
		.processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_process),
		.sites = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
		.collector_pid = collector_pid,
	};
}

void activity_clear(struct activity *activity)
{
	g_hash_table_unref(activity->threads);
	g_hash_table_unref(activity->processes);
	g_hash_table_unref(activity->sites);
}

/* Each kind of entry starts with its id. */
static void *entry_of(GHashTable *table, int64_t id, size_t size)
{
	int64_t *entry = g_hash_table_lookup(table, &id);

	if (!entry) {
		entry = g_malloc0(size);
		*entry = id;
		g_hash_table_insert(table, entry, entry);
	}
	return entry;
}

static struct seen_thread *thread_of(struct activity *activity, int64_t id)
{
	return entry_of(activity->threads, id, sizeof(struct seen_thread));
}

const struct seen_thread *activity_thread(const struct activity *activity, int64_t id)
{
	return g_hash_table_lookup(activity->threads, &id);
}

const struct seen_process *activity_process(const struct activity *activity, int64_t id)
{
	return g_hash_table_lookup(activity->processes, &id);
}

bool activity_is_own(const struct activity *activity, const struct seen_thread *thread)
{
	const struct seen_process *process = activity_process(activity, thread->process_id);

	return process && process->is_own;
}

enum verdict activity_verdict(const struct activity *activity, int64_t site)
{
	const struct site *known = g_hash_table_lookup(activity->sites, &site);

	return known ? known->verdict : VERDICT_UNKNOWN;
}

void suspicion_add(struct suspicion *sum, struct suspicion more)
{
	if (!sum->since_ns)
		*sum = more;
	else if (more.since_ns)
		*sum = (struct suspicion){ MIN(sum->since_ns, more.since_ns),
					   MIN(sum->context_ns, more.context_ns) };
}

static void suspect(struct activity *activity, struct seen_thread *thread, int64_t since_ns)
{
	const int64_t context_ns =
		CLAMP(RESTS_OF_CONTEXT * thread->rest_period_ns, LEAST_CONTEXT_NS, MOST_CONTEXT_NS);

	if (thread->rests < RESTS_OF_A_LOOP && activity->stall_ns)
		thread->early_suspect_ns = thread->early_suspect_ns ?: since_ns;
	if (!activity_is_own(activity, thread))
		suspicion_add(&activity->suspicion,
			      (struct suspicion){ since_ns, since_ns - context_ns });
}

static bool reaches(int64_t length_ns, int64_t threshold_ns)
{
	return threshold_ns && length_ns >= threshold_ns;
}

static bool is_suspect_wait(const struct activity *activity, const struct seen_thread *thread,
			    const struct seen_wait *wait, int64_t until_ns)
{
	const struct site *site = g_hash_table_lookup(activity->sites, &wait->site);
	const int64_t length_ns = until_ns - wait->start_ns;

	if (!site)
		return false;
	if (wait->may_be_lock && reaches(length_ns, activity->lock_ns) &&
	    (site->is_lock || site->verdict == VERDICT_UNKNOWN))
		return true;
	return thread->waits >= LEAST_WAITS && reaches(length_ns, activity->stall_ns) &&
	       site->verdict != VERDICT_IDLE;
}

static void check_absence(struct activity *activity, struct seen_thread *thread,
			  const struct seen_wait *wait)
{
	const bool is_back = wait->site == thread->rest_site;

	if (thread->waits >= LEAST_WAITS &&
	    reaches(wait->start_ns - thread->last_woken_ns, activity->stall_ns))
		suspect(activity, thread, thread->last_woken_ns);
	if (thread->rests >= LEAST_WAITS && (is_back || !thread->is_away) &&
	    reaches(wait->start_ns - thread->rest_woken_ns, activity->stall_ns)) {
		suspect(activity, thread, thread->rest_woken_ns);
		thread->is_away = true;
	}
}

/* A running vote, which the site with most of the waiting time wins. */
static void vote_for_rest(struct seen_thread *thread, const struct seen_wait *wait, int64_t ns)
{
	const int64_t vote_ns = MIN(ns, LARGEST_VOTE_NS);

	if (wait->site != thread->rest_site) {
		thread->rest_score_ns -= vote_ns;
		if (thread->rest_score_ns >= 0)
			return;
		thread->rest_site = wait->site;
		thread->rest_score_ns = thread->rests = 0;
	}
	if (thread->rests++)
		thread->rest_period_ns +=
			(wait->woken_ns - thread->rest_woken_ns - thread->rest_period_ns) /
			MIN(thread->rests - 1, RESTS_OF_CONTEXT);
	thread->rest_score_ns = MIN(thread->rest_score_ns + vote_ns, LARGEST_SCORE_NS);
	thread->rest_woken_ns = wait->woken_ns;
	thread->is_away = false;
}

/* With no room left, the smallest share gives way. */
static void add_share(struct period_times *period, int64_t site, int64_t ns)
{
	struct site_share *smallest = period->shares;

	for (struct site_share *share = period->shares; share < period->shares + SITE_SHARES;
	     share++) {
		if (share->site == site) {
			share->ns += ns;
			return;
		}
		if (share->ns < smallest->ns)
			smallest = share;
	}
	if (ns > smallest->ns)
		*smallest = (struct site_share){ site, ns };
}

/* The columns that off_cpu and open_wait share. */
struct wait_columns {
	size_t thread, start, kind, stack;
};

static struct wait_columns wait_columns_of(const struct record_batch *batch)
{
	return (struct wait_columns){ batch_column(batch, "thread_id"),
				      batch_column(batch, "start_ns"), batch_column(batch, "kind"),
				      batch_column(batch, "stack_id") };
}

static struct seen_wait read_wait(struct activity *activity, const struct seen_thread *thread,
				  const struct record_batch *batch, size_t row,
				  const struct wait_columns *columns)
{
	const char *kind = batch_text(batch, row, columns->kind);
	struct seen_wait wait = {
		.site = batch_int(batch, row, columns->stack),
		.start_ns = batch_int(batch, row, columns->start),
		.may_be_lock = g_str_equal(kind, "lock") || g_str_equal(kind, "futex"),
	};
	struct site *site;

	if (wait.site == RECORD_NULL)
		wait.site = -(thread->id << 24 | (g_str_hash(kind) & 0xffffff));
	site = entry_of(activity->sites, wait.site, sizeof(*site));
	site->thread_id = thread->id;
	site->start_ns = wait.start_ns;
	site->seen_ns = 0;
	return wait;
}

static void take_waits(struct activity *activity, const struct record_batch *batch)
{
	const struct wait_columns columns = wait_columns_of(batch);
	const size_t woken = batch_column(batch, "woken_ns"), end = batch_column(batch, "end_ns");
	const size_t weight = batch_column(batch, "wait_weight_ns");
	const size_t listed = batch_column(batch, "listed");

	for (size_t row = 0; row < batch->rows; row++) {
		struct seen_thread *thread =
			thread_of(activity, batch_int(batch, row, columns.thread));
		const bool is_listed = batch_int(batch, row, listed);
		struct seen_wait wait;

		if (g_str_equal(batch_text(batch, row, columns.kind), "runnable") ||
		    (!is_listed && !batch_int(batch, row, weight)))
			continue;
		wait = read_wait(activity, thread, batch, row, &columns);
		wait.woken_ns = batch_int(batch, row, woken);
		wait.end_ns = batch_int(batch, row, end);
		if (wait.end_ns > thread->open_wait.start_ns)
			thread->open_wait.start_ns = 0;
		if (is_suspect_wait(activity, thread, &wait, wait.woken_ns))
			suspect(activity, thread, wait.start_ns);
		check_absence(activity, thread, &wait);
		vote_for_rest(thread, &wait,
			      is_listed ? wait.woken_ns - wait.start_ns
					: batch_int(batch, row, weight));
		add_share(&thread->period, wait.site,
			  is_listed ? MAX(wait.woken_ns -
						  MAX(wait.start_ns, activity->period_start_ns),
					  0)
				    : batch_int(batch, row, weight));
		thread->waits++;
		thread->last_woken_ns = wait.woken_ns;
	}
}

static void take_open_waits(struct activity *activity, const struct record_batch *batch)
{
	const struct wait_columns columns = wait_columns_of(batch);

	for (size_t row = 0; row < batch->rows; row++) {
		struct seen_thread *thread =
			thread_of(activity, batch_int(batch, row, columns.thread));

		thread->open_wait = read_wait(activity, thread, batch, row, &columns);
	}
}

static void take_intervals(struct activity *activity, const struct record_batch *batch)
{
	const size_t id = batch_column(batch, "thread_id"), start = batch_column(batch, "start_ns");
	const size_t running = batch_column(batch, "running_ns");
	const size_t runnable = batch_column(batch, "runnable_ns");
	const size_t waiting = batch_column(batch, "waiting_ns");

	for (size_t row = 0; row < batch->rows; row++) {
		struct seen_thread *thread = thread_of(activity, batch_int(batch, row, id));
		const int64_t start_ns = batch_int(batch, row, start);
		const int64_t running_ns = batch_int(batch, row, running);
		const int64_t runnable_ns = batch_int(batch, row, runnable);
		const int64_t waiting_ns = batch_int(batch, row, waiting);

		thread->seen_ns = 0;
		thread->period.running_ns += running_ns;
		thread->period.runnable_ns += runnable_ns;
		thread->period.waiting_ns += waiting_ns;
		if (running_ns && start_ns > thread->open_wait.start_ns)
			thread->open_wait.start_ns = 0;
		if (10 * waiting_ns >= running_ns + runnable_ns)
			thread->busy_since_ns = 0;
		else if (!thread->busy_since_ns)
			thread->busy_since_ns = start_ns;
	}
}

static void set_text(char **field, const struct record_batch *batch, size_t row, const char *name)
{
	g_free(*field);
	*field = g_strdup(batch_text(batch, row, batch_column(batch, name)) ?: "");
}

static int64_t number_of(const struct record_batch *batch, size_t row, const char *name)
{
	return batch_int(batch, row, batch_column(batch, name));
}

static void take_threads(struct activity *activity, const struct record_batch *batch)
{
	for (size_t row = 0; row < batch->rows; row++) {
		struct seen_thread *thread = thread_of(activity, number_of(batch, row, "id"));

		thread->process_id = number_of(batch, row, "process_id");
		thread->pid = number_of(batch, row, "pid");
		thread->tid = number_of(batch, row, "tid");
		set_text(&thread->name, batch, row, "name");
		if (number_of(batch, row, "exited"))
			thread->open_wait.start_ns = 0;
	}
}

static void take_processes(struct activity *activity, const struct record_batch *batch)
{
	for (size_t row = 0; row < batch->rows; row++) {
		struct seen_process *process = entry_of(
			activity->processes, number_of(batch, row, "id"), sizeof(*process));

		process->seen_ns = 0;
		set_text(&process->name, batch, row, "name");
		set_text(&process->cmdline, batch, row, "cmdline");
		set_text(&process->cgroup, batch, row, "cgroup");
		process->is_own = number_of(batch, row, "pid") == activity->collector_pid ||
				  (number_of(batch, row, "ppid") == activity->collector_pid &&
				   g_str_has_prefix(process->name, "unspool-"));
	}
}

void activity_take(struct activity *activity, const struct record_batch *batch)
{
	static const struct {
		const char *name;
		void (*take)(struct activity *activity, const struct record_batch *batch);
	} takers[] = {
		{ "off_cpu", take_waits },	   { "open_wait", take_open_waits },
		{ "thread_time", take_intervals }, { "thread", take_threads },
		{ "process", take_processes },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(takers); i++) {
		if (g_str_equal(batch->type->name, takers[i].name))
			takers[i].take(activity, batch);
	}
}

/* A record sets seen_ns to 0, and the bulletin that follows gives it its time. */
static bool has_lapsed(int64_t *seen_ns, int64_t now_ns, int64_t life_ns)
{
	*seen_ns = *seen_ns ?: now_ns;
	return now_ns - *seen_ns > life_ns;
}

static gboolean thread_has_lapsed(void *id G_GNUC_UNUSED, void *thread, void *now_ns)
{
	return has_lapsed(&((struct seen_thread *)thread)->seen_ns, *(int64_t *)now_ns,
			  FORGET_THREADS_NS);
}

static gboolean process_has_lapsed(void *id G_GNUC_UNUSED, void *process, void *now_ns)
{
	return has_lapsed(&((struct seen_process *)process)->seen_ns, *(int64_t *)now_ns, 0);
}

static gboolean site_has_lapsed(void *id G_GNUC_UNUSED, void *site, void *now_ns)
{
	return has_lapsed(&((struct site *)site)->seen_ns, *(int64_t *)now_ns, FORGET_SITES_NS);
}

static void check_ongoing(struct activity *activity, struct seen_thread *thread, int64_t now_ns)
{
	const struct seen_wait *wait = &thread->open_wait;

	if (wait->start_ns && wait->start_ns != thread->suspected_wait_ns &&
	    is_suspect_wait(activity, thread, wait, now_ns)) {
		thread->suspected_wait_ns = wait->start_ns;
		suspect(activity, thread, wait->start_ns);
	}
	if (thread->early_suspect_ns < now_ns - MOST_CONTEXT_NS)
		thread->early_suspect_ns = 0;
	if (thread->early_suspect_ns && thread->rests >= RESTS_OF_A_LOOP) {
		suspect(activity, thread, thread->early_suspect_ns);
		thread->early_suspect_ns = 0;
	}
	if (activity->stall_ns && thread->busy_since_ns && !activity_is_own(activity, thread) &&
	    now_ns - thread->busy_since_ns >= MAX(ROUTINE_NS, activity->stall_ns)) {
		suspicion_add(&activity->routine,
			      (struct suspicion){ thread->busy_since_ns,
						  thread->busy_since_ns - activity->stall_ns -
							  LEAST_CONTEXT_NS });
		thread->busy_since_ns = now_ns;
	}
}

void activity_settle(struct activity *activity, int64_t now_ns)
{
	g_hash_table_foreach_remove(activity->threads, thread_has_lapsed, &now_ns);
	FOR_EACH_VALUE (struct seen_thread, thread, activity->threads) {
		struct seen_process *process =
			g_hash_table_lookup(activity->processes, &thread->process_id);

		if (process)
			process->seen_ns = now_ns;
		check_ongoing(activity, thread, now_ns);
	}
	g_hash_table_foreach_remove(activity->processes, process_has_lapsed, &now_ns);
	g_hash_table_foreach_remove(activity->sites, site_has_lapsed, &now_ns);
}

void activity_begin_period(struct activity *activity, int64_t now_ns)
{
	activity->period_start_ns = now_ns;
	FOR_EACH_VALUE (struct seen_thread, thread, activity->threads)
		thread->period = (struct period_times){ 0 };
}

/* A few seconds that one stall fills can mislead the model, so one verdict does not undo many. */
static void vote_on_site(struct site *site, bool is_idle)
{
	site->idle_votes = CLAMP(site->idle_votes + (is_idle ? 1 : -1), -MOST_VOTES, MOST_VOTES);
	if (site->idle_votes)
		site->verdict = site->idle_votes > 0 ? VERDICT_IDLE : VERDICT_BLOCKED;
}

/* A wait that began before the window looks idle whatever it is, and so overrules no verdict. */
void activity_learn(struct activity *activity, struct model *model)
{
	static const char sql[] =
		"SELECT kind = 'lock', (thread_id, kind, coalesce(stack_id, 0)) IN"
		" (SELECT thread_id, state, stack_id FROM idle_wait) FROM off_cpu"
		" WHERE thread_id = ?1 AND start_ns IN (?2, (SELECT start_ns FROM thread"
		" WHERE id = ?1 AND ?3 AND start_ns > ?2)) AND kind != 'runnable'";
	g_autoptr(sqlite3_stmt) verdicts = NULL;
	struct error ignored;

	if (sql_prepare(model->db, sql, &verdicts, &ignored) < 0)
		return;
	FOR_EACH_VALUE (struct site, site, activity->sites) {
		const struct seen_thread *thread = activity_thread(activity, site->asked_thread_id);

		sqlite3_bind_int64(verdicts, 1, site->asked_thread_id);
		sqlite3_bind_int64(verdicts, 2, site->asked_start_ns);
		sqlite3_bind_int(verdicts, 3,
				 site->verdict == VERDICT_UNKNOWN && thread &&
					 thread->open_wait.start_ns == site->asked_start_ns);
		if (sql_step(verdicts, &ignored) > 0) {
			site->is_lock = sqlite3_column_int(verdicts, 0);
			vote_on_site(site, sqlite3_column_int(verdicts, 1));
		}
		sqlite3_reset(verdicts);
	}
}

void activity_ask(struct activity *activity)
{
	FOR_EACH_VALUE (struct site, site, activity->sites) {
		site->asked_thread_id = site->thread_id;
		site->asked_start_ns = site->start_ns;
	}
}
