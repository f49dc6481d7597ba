/* All that the live view shows at one refresh. Its texts are safe on a terminal. */
#pragma once

#include "watch/activity.h"

/* A process or a thread, over the last period. Times are shares of the period, in percent. */
struct board_row {
	int64_t id; /* the process's or the thread's, in the session */
	int64_t pid, tid, threads;
	char *name, *title, *command, *cgroup;
	double running, runnable, blocked;
	double unjudged; /* waiting that the model has not yet called idle or blocked */
};

struct board {
	int64_t time_ns, period_ns;
	GArray *processes, *threads; /* of struct board_row */
	struct board_row total;
};

enum board_order {
	ORDER_BUSY,
	ORDER_RUNNING,
	ORDER_RUNNABLE,
	ORDER_BLOCKED,
	ORDER_PID,
	ORDER_NAME,
	BOARD_ORDERS
};

/* Replaces the rows with those of the activity's period, which ends now. */
void board_fill(struct board *board, const struct activity *activity, int64_t now_ns);
void board_clear(struct board *board);

/* The rows that hold `filter` in their numbers, name, command or cgroup, in that order. */
GPtrArray *board_select(const GArray *rows, const char *filter, enum board_order order);

/* Such as "12.5", or "?" for blocked time that is mostly unjudged. For g_free. */
char *board_share_text(double share);
char *board_blocked_text(const struct board_row *row);

/* Such as "12:28:00", for g_free. */
char *board_clock_text(int64_t time_ns);

/* The time and the totals in one line, for g_free. */
char *board_headline(const struct board *board);
