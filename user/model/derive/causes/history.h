/* What every thread did, in memory, for the steps that follow wake-ups from thread to thread. */
#pragma once

#include "base/time_sort.h"
#include "model/derive/causes/call_tree.h"
#include "model/off_cpu/store.h"

#define LAST_INSTANT (INT64_MAX / 2)

enum waker {
	WOKEN_BY_UNKNOWN, /* or by nothing: the wait never ended, or its process was ending */
	WOKEN_BY_THREAD,
	WOKEN_BY_OUTSIDER, /* a thread that was not traced */
	WOKEN_BY_TIMER,
	WOKEN_BY_INTERRUPT,
};

/* How a wait bears on whether its thread is idle. */
enum wait_class {
	WAIT_IN_WORK, /* for a lock, a file or a barrier: never idle */
	WAIT_FOR_END, /* of a thread or a child */
	WAIT_FOR_TIME,
	WAIT_FOR_INPUT,
	WAIT_FOR_ANY_INPUT, /* as only a server does, in epoll, accept or io_uring */
};

struct thread_history;

/* A row of off_cpu. */
struct stretch {
	int64_t start, woken, end;
	int64_t weight;	 /* the waiting that it stands for: its own if listed, else a sample's */
	int64_t settled; /* when the last of its retries was woken; mostly `woken` */
	int64_t address; /* of a lock; else 0 */
	struct thread_history *thread, *waker, *owner;
	GQuark kind, outsider_name;
	uint32_t stack, waker_stack, outsider_pid;
	uint32_t lock; /* its id, which is the same in each process that shares it */
	enum waker woken_by : 8;
	enum wait_class wait_class : 8;
	bool is_listed : 1, is_gil : 1, is_futex : 1;
	/* chains.c sets these. */
	bool holds_lock : 1; /* another thread waited for a lock of this one's meanwhile */
	uint32_t first_piece, pieces;
	/*
	 * idle.c sets these. A rest is an idle wait at a place that the thread keeps returning to.
	 */
	bool is_idle : 1, is_rest : 1;
};

struct sample {
	int64_t time;
	uint32_t stack;
};

/* A thread ended another's wait. */
struct wake_up {
	int64_t time;
	const struct stretch *wait;
};

/* Every array is in order of time. */
struct thread_history {
	int64_t id, process_id, start, end, running, waiting;
	struct thread_history *creator; /* NULL if it was there first, or is the wrapped app */
	GQuark name;
	bool has_exited, is_main;
	GArray *stretches, *samples, *wake_ups;
};

struct history {
	struct call_tree tree;
	GPtrArray *threads;
	GHashTable *by_id;
	int64_t start, end;
	int64_t sample_period;
	GQuark running, runnable; /* the names of those states */
};

/* Clear the history even on failure. */
int history_load(struct history *history, const struct off_cpu_store *store, sqlite3 *db,
		 struct error *err);
void history_clear(struct history *history);

/* NULL if there is none. */
struct thread_history *history_thread(const struct history *history, int64_t id);

/* Limited so that sums and differences of a damaged file's times cannot overflow. */
int64_t history_time(sqlite3_stmt *row, int column);

static inline struct stretch *stretch_at(const struct thread_history *thread, guint index)
{
	return &g_array_index(thread->stretches, struct stretch, index);
}

static inline const struct sample *sample_at(const struct thread_history *thread, guint index)
{
	return &g_array_index(thread->samples, struct sample, index);
}

/* How many waits a stretch stands for. */
static inline double stretch_count(const struct stretch *stretch)
{
	return stretch->is_listed ? 1
				  : (double)stretch->weight /
					    (double)MAX(stretch->woken - stretch->start, 1000);
}

static inline int compare_times(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

/* For choices that must not follow a program's rhythm, yet be the same in every run. */
static inline uint32_t scramble(int64_t number)
{
	return (uint32_t)(((uint64_t)number * 0x9e3779b97f4a7c15ULL) >> 32);
}
