#include "watch/live/board.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/each.h"
#include "base/text.h"
#include "base/titles.h"

#define LEAST_SHOWN_PCT 0.05

static void clear_row(void *data)
{
	struct board_row *row = data;

	g_free(row->name);
	g_free(row->title);
	g_free(row->command);
	g_free(row->cgroup);
}

static GArray *new_rows(void)
{
	GArray *rows = g_array_new(false, false, sizeof(struct board_row));

	g_array_set_clear_func(rows, clear_row);
	return rows;
}

void board_clear(struct board *board)
{
	g_clear_pointer(&board->processes, g_array_unref);
	g_clear_pointer(&board->threads, g_array_unref);
}

/* The exact waiting time is divided as the recorded waits are. With none, it is the usual one. */
static void divide_waiting(const struct activity *activity, const struct seen_thread *thread,
			   int64_t now_ns, double parts[VERDICTS])
{
	const struct seen_wait *open = &thread->open_wait;
	double sum = 0;

	for (size_t i = 0; i < SITE_SHARES; i++)
		parts[activity_verdict(activity, thread->period.shares[i].site)] +=
			(double)thread->period.shares[i].ns;
	if (open->start_ns)
		parts[activity_verdict(activity, open->site)] +=
			(double)(now_ns - MAX(open->start_ns, activity->period_start_ns));
	for (int i = 0; i < VERDICTS; i++)
		sum += parts[i];
	if (sum <= 0)
		parts[activity_verdict(activity, thread->rest_site)] = sum = 1;
	for (int i = 0; i < VERDICTS; i++)
		parts[i] *= (double)thread->period.waiting_ns / sum;
}

static void add_times(struct board_row *sum, const struct board_row *row)
{
	sum->threads += row->threads;
	sum->running += row->running;
	sum->runnable += row->runnable;
	sum->blocked += row->blocked;
	sum->unjudged += row->unjudged;
}

static struct board_row named(struct board_row row, const char *name,
			      const struct seen_process *process, const struct titles *titles)
{
	g_autofree char *title = titles_get(titles, process->name, process->cmdline);

	row.title = text_printable(title);
	row.name = text_printable(name);
	row.command = text_printable(*process->cmdline ? process->cmdline : process->name);
	row.cgroup = text_printable(process->cgroup);
	return row;
}

static void add_thread(struct board *board, GHashTable *indexes, const struct titles *titles,
		       struct board_row row, const struct seen_thread *thread,
		       const struct seen_process *process)
{
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, process));

	if (!number) {
		const struct board_row first =
			named((struct board_row){ .id = process->id, .pid = thread->pid },
			      process->name, process, titles);

		number = g_array_append_val(board->processes, first)->len;
		g_hash_table_insert(indexes, (void *)process, GUINT_TO_POINTER(number));
	}
	add_times(&g_array_index(board->processes, struct board_row, number - 1), &row);
	add_times(&board->total, &row);
	row = named(row, thread->name, process, titles);
	g_array_append_val(board->threads, row);
}

void board_fill(struct board *board, const struct activity *activity, int64_t now_ns)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	const int64_t period_ns = MAX(now_ns - activity->period_start_ns, 1);
	struct titles *titles = titles_new();

	FOR_EACH_VALUE (const struct seen_process, process, activity->processes)
		titles_add(titles, process->name, process->cmdline);
	board_clear(board);
	*board = (struct board){ now_ns, period_ns, new_rows(), new_rows(), { 0 } };
	FOR_EACH_VALUE (const struct seen_thread, thread, activity->threads) {
		const struct seen_process *process = activity_process(activity, thread->process_id);
		const struct period_times *times = &thread->period;
		const int64_t lived_ns = times->running_ns + times->runnable_ns + times->waiting_ns;
		/* A snapshot reaches each thread at a slightly different time. */
		const double scale = 100.0 / (double)MAX(period_ns, lived_ns);
		double waiting[VERDICTS] = { 0 };

		if (!process || !lived_ns)
			continue;
		divide_waiting(activity, thread, now_ns, waiting);
		add_thread(board, indexes, titles,
			   (struct board_row){
				   .id = thread->id,
				   .pid = thread->pid,
				   .tid = thread->tid,
				   .threads = 1,
				   .running = (double)times->running_ns * scale,
				   .runnable = (double)times->runnable_ns * scale,
				   .blocked = waiting[VERDICT_BLOCKED] * scale,
				   .unjudged =
					   process->is_own ? 0 : waiting[VERDICT_UNKNOWN] * scale },
			   thread, process);
	}
	titles_free(titles);
}

static double weight_of(const struct board_row *row, enum board_order order)
{
	const double weights[BOARD_ORDERS] = {
		[ORDER_BUSY] = row->running + row->runnable + row->blocked,
		[ORDER_RUNNING] = row->running,
		[ORDER_RUNNABLE] = row->runnable,
		[ORDER_BLOCKED] = row->blocked,
	};

	/* Rows that show as zero keep their places. */
	return weights[order] < LEAST_SHOWN_PCT ? 0 : weights[order];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct board_row *a = *(void *const *)left, *b = *(void *const *)right;
	const enum board_order order = *(const enum board_order *)context;

	if (weight_of(a, order) != weight_of(b, order))
		return weight_of(a, order) > weight_of(b, order) ? -1 : 1;
	if (order == ORDER_NAME && strcmp(a->name, b->name) != 0)
		return strcmp(a->name, b->name);
	return (int)(a->pid != b->pid ? a->pid - b->pid : a->tid - b->tid);
}

static bool matches(const struct board_row *row, const char *filter)
{
	g_autofree char *text = NULL;

	if (!*filter)
		return true;
	text = g_strdup_printf("%" PRId64 " %" PRId64 " %s %s %s", row->pid, row->tid ?: row->pid,
			       row->name, row->command, row->cgroup);
	return strcasestr(text, filter);
}

GPtrArray *board_select(const GArray *rows, const char *filter, enum board_order order)
{
	GPtrArray *chosen = g_ptr_array_new();

	for (guint i = 0; rows && i < rows->len; i++) {
		struct board_row *row = &g_array_index(rows, struct board_row, i);

		if (matches(row, filter))
			g_ptr_array_add(chosen, row);
	}
	g_ptr_array_sort_with_data(chosen, compare_rows, &order);
	return chosen;
}

char *board_share_text(double share)
{
	return share < LEAST_SHOWN_PCT ? g_strdup("-") : g_strdup_printf("%.1f", share);
}

char *board_blocked_text(const struct board_row *row)
{
	return row->unjudged > MAX(row->blocked, 10.0 * (double)row->threads)
		       ? g_strdup("?")
		       : board_share_text(row->blocked);
}

char *board_clock_text(int64_t time_ns)
{
	const time_t seconds = time_ns / NS_PER_S;
	char text[sizeof("12:28:00")] = "";
	struct tm local;

	(void)strftime(text, sizeof(text), "%H:%M:%S", localtime_r(&seconds, &local));
	return g_strdup(text);
}

char *board_headline(const struct board *board)
{
	g_autofree char *clock = board_clock_text(board->time_ns);
	const struct board_row *total = &board->total;

	return g_strdup_printf("%s  %" PRId64
			       " thread%s: %.2f running, %.2f runnable, %.2f blocked",
			       clock, total->threads, total->threads == 1 ? "" : "s",
			       total->running / 100, total->runnable / 100, total->blocked / 100);
}
