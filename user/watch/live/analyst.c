#include "watch/live/analyst.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "analyze/findings.h"
#include "analyze/part.h"
#include "base/clock.h"
#include "base/text.h"

/* Analyses earn this share of the time that passes, and can save up this much for a bad moment. */
#define CPU_SHARE 0.01
#define MOST_CREDIT_NS NS_PER_S
#define WINDOW_NS (5 * NS_PER_S)
#define LONGEST_WINDOW_NS (15 * NS_PER_S)
/* Where events are so many that an analysis costs this much, it looks at less. */
#define COSTLY_NS (300 * NS_PER_MS)
#define SHORT_WINDOW_NS (2 * NS_PER_S)
#define MOST_STALLS 50

struct analysis {
	GThread *thread;
	const struct watch_link *link;
	struct checkpoint from, to;
	int done_fd;
	struct model *model;
	int rc;
	struct error err;
	int64_t cost_ns;
};

static void clear_stall(void *stall)
{
	g_free(((struct recent_stall *)stall)->text);
}

void analyst_init(struct analyst *analyst)
{
	*analyst = (struct analyst){
		.findings = g_ptr_array_new_with_free_func(g_free),
		.stalls = g_array_new(false, false, sizeof(struct recent_stall)),
		.done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.credit_ns = MOST_CREDIT_NS,
		.credited_ns = clock_ns(CLOCK_MONOTONIC),
	};
	g_array_set_clear_func(analyst->stalls, clear_stall);
}

/* An analysis that still runs ends with the process. */
void analyst_clear(struct analyst *analyst)
{
	model_close(analyst->model);
	g_ptr_array_unref(analyst->findings);
	g_array_unref(analyst->stalls);
}

static void *analyse(void *data)
{
	struct analysis *analysis = data;
	const int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct error *err = &analysis->err;
	int rc = feed_open_window(analysis->link, analysis->from.position, analysis->to.position,
				  &analysis->model, err);

	if (rc >= 0)
		rc = advisor_find(analysis->model, NULL, err);
	if (rc >= 0)
		rc = parts_require(analysis->model, "sites stalls queueing", err);
	analysis->rc = rc;
	analysis->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	eventfd_write(analysis->done_fd, 1);
	return NULL;
}

/* A resize must interrupt the thread that draws, so this one takes no signal. */
static GThread *start_thread(struct analysis *analysis)
{
	sigset_t all, before;
	GThread *thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	thread = g_thread_try_new("unspool-model", analyse, analysis, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

static bool can_afford(struct analyst *analyst, enum urgency urgency)
{
	const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	analyst->credit_ns += (int64_t)(CPU_SHARE * (double)(now_ns - analyst->credited_ns));
	analyst->credit_ns = MIN(analyst->credit_ns, MOST_CREDIT_NS);
	analyst->credited_ns = now_ns;
	if (urgency != URGENCY_ROUTINE)
		return urgency == URGENCY_ASKED || analyst->credit_ns > 0;
	/* Routine takes half of what is earned, so that the credit fills up again. */
	return analyst->credit_ns == MOST_CREDIT_NS ||
	       (analyst->credit_ns > 0 && CPU_SHARE * (double)(now_ns - analyst->started_ns) >=
						  2.0 * (double)analyst->last_cost_ns);
}

bool analyst_consider(struct analyst *analyst, const struct feed *feed, struct activity *activity,
		      enum urgency urgency)
{
	const int64_t now_ns = feed->latest.now_ns;
	const bool is_costly = analyst->last_cost_ns > COSTLY_NS;
	int64_t from_ns = now_ns - (is_costly ? SHORT_WINDOW_NS : WINDOW_NS);
	struct analysis *analysis;

	if (analyst->running || !can_afford(analyst, urgency))
		return false;
	if (activity->suspicion.since_ns && !is_costly)
		from_ns =
			CLAMP(activity->suspicion.context_ns, now_ns - LONGEST_WINDOW_NS, from_ns);
	activity->suspicion = (struct suspicion){ 0 };
	activity_ask(activity);
	analyst->started_ns = clock_ns(CLOCK_MONOTONIC);
	analysis = analyst->running = g_new(struct analysis, 1);
	*analysis = (struct analysis){ .link = feed->link,
				       .from = feed_checkpoint(feed, from_ns),
				       .to = { now_ns, feed->latest.end },
				       .done_fd = analyst->done_fd };
	analysis->thread = start_thread(analysis);
	if (!analysis->thread)
		analyse(analysis);
	return true;
}

static void add_lines(GPtrArray *lines, sqlite3_stmt *query)
{
	struct error ignored;

	while (sql_step(query, &ignored) > 0)
		g_ptr_array_add(lines, text_printable(sql_column_text(query, 0)));
}

/* The views that findings point to are for after the recording. */
static void take_findings(struct analyst *analyst)
{
	g_autoptr(sqlite3_stmt) findings = NULL;
	struct error ignored;

	if (sql_prepare(analyst->model->db,
			"SELECT substr(summary, 1, instr(summary || ' See --', ' See --') - 1)"
			" FROM advice ORDER BY position",
			&findings, &ignored) == 0)
		add_lines(analyst->findings, findings);
}

/* Windows overlap, and a stall that went on has grown. */
static void add_stall(GArray *stalls, struct recent_stall stall)
{
	guint place = 0;

	for (guint i = stalls->len; i--;) {
		const struct recent_stall *known = &g_array_index(stalls, struct recent_stall, i);

		if (known->thread_id == stall.thread_id && known->start_ns < stall.end_ns &&
		    stall.start_ns < known->end_ns)
			g_array_remove_index(stalls, i);
	}
	while (place < stalls->len &&
	       g_array_index(stalls, struct recent_stall, place).start_ns > stall.start_ns)
		place++;
	g_array_insert_val(stalls, place, stall);
	if (stalls->len > MOST_STALLS)
		g_array_remove_index(stalls, MOST_STALLS);
}

static void take_stalls(struct analyst *analyst)
{
	g_autoptr(sqlite3_stmt) stalls = NULL;
	struct error ignored;
	int rc = sql_prepare_file(analyst->model->db, "watch/live/stalls.sql", &stalls, &ignored);

	while (rc == 0 && sql_step(stalls, &ignored) > 0)
		add_stall(analyst->stalls,
			  (struct recent_stall){ sqlite3_column_int64(stalls, 0),
						 sqlite3_column_int64(stalls, 1),
						 sqlite3_column_int64(stalls, 2),
						 text_printable(sql_column_text(stalls, 3)) });
}

void analyst_collect(struct analyst *analyst, struct activity *activity)
{
	g_autofree struct analysis *analysis = g_steal_pointer(&analyst->running);
	eventfd_t count;

	eventfd_read(analyst->done_fd, &count);
	if (analysis->thread)
		g_thread_join(analysis->thread);
	analyst->last_cost_ns = analysis->cost_ns;
	analyst->credit_ns -= analysis->cost_ns;
	g_ptr_array_set_size(analyst->findings, 0);
	if (analysis->rc < 0) {
		g_autofree char *line =
			g_strconcat("The analysis failed: ", analysis->err.message, NULL);

		g_ptr_array_add(analyst->findings, text_printable(line));
		model_close(analysis->model);
		return;
	}
	model_close(analyst->model);
	analyst->model = analysis->model;
	analyst->from_ns = model_int(analyst->model->db, "start_ns", 0);
	analyst->until_ns = analysis->to.time_ns;
	activity_learn(activity, analyst->model);
	take_findings(analyst);
	take_stalls(analyst);
}

GPtrArray *analyst_explain(const struct analyst *analyst, int64_t id, bool is_thread)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(sqlite3_stmt) query = NULL;
	struct error err;

	if (!analyst->model)
		return lines;
	if (sql_prepare_file(analyst->model->db, "watch/live/explain.sql", &query, &err) < 0) {
		g_ptr_array_add(lines, text_printable(err.message));
		return lines;
	}
	sqlite3_bind_int64(query, 1, id);
	sqlite3_bind_int(query, 2, is_thread);
	add_lines(lines, query);
	return lines;
}
