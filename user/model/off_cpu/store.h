/*
 * The rows of off_cpu in memory, while a model is derived. A busy run has millions, and writing
 * them to SQLite and reading them back would take several times as long as all that is made of
 * them.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "session/record.h"

/* A NULL is RECORD_NULL in a number. Texts come from off_cpu_text, so that equal ones are one. */

/* The columns that a row of off_cpu_group has too. */
struct off_cpu_group {
	int64_t thread_id, address, stack_id, listed, timed, as_syscall, unfinished;
	const char *kind, *call, *syscall, *object, *waker_kind;
};

struct off_cpu_detail {
	int64_t owner_id, waker_id, waker_pid, waker_tid, waker_stack_id;
	int64_t wait_weight_ns, queue_weight_ns;
	const char *waker_name;
};

struct off_cpu_values {
	struct off_cpu_group group;
	struct off_cpu_detail detail;
	int64_t start_ns, woken_ns, end_ns, cpu;
};

union off_cpu_cell {
	int64_t number;
	const char *text;
};

struct off_cpu_column {
	const char *name;
	bool is_text;
	size_t offset; /* in struct off_cpu_values */
};

enum {
	OFF_CPU_THREAD_COLUMN = 0,
	OFF_CPU_GROUP_COLUMNS = 12, /* they come first */
	OFF_CPU_START_COLUMN = 12,
	OFF_CPU_COLUMNS = 24,
};

extern const struct off_cpu_column off_cpu_columns[OFF_CPU_COLUMNS];
extern const struct off_cpu_values off_cpu_nulls;

struct off_cpu_row {
	int64_t start_ns, woken_ns, end_ns;
	uint32_t group, detail; /* numbers, from 1; a row that was removed has group 0 */
	int32_t cpu;
};

struct off_cpu_thread {
	int64_t id;
	guint number; /* in the order of their making */
	bool is_unsorted;
	GArray *rows;
};

/* Structures that are kept once, however many rows have them. */
struct numbered_set {
	GPtrArray *members; /* by number */
	GHashTable *numbers;
};

struct off_cpu_store {
	GPtrArray *threads, *threads_by_id;
	struct numbered_set groups, details;
	GStringChunk *texts;
	struct off_cpu_thread *last_thread; /* that was added to */
};

typedef struct off_cpu_store OffCpuStore; /* for g_autoptr */

struct off_cpu_store *off_cpu_store_new(void);
/* Takes NULL. */
void off_cpu_store_free(struct off_cpu_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OffCpuStore, off_cpu_store_free)

/* Takes NULL. */
const char *off_cpu_text(struct off_cpu_store *store, const char *text);

void off_cpu_add(struct off_cpu_store *store, const struct off_cpu_values *values);
union off_cpu_cell off_cpu_cell(const struct off_cpu_store *store, const struct off_cpu_row *row,
				int column);
/* The row keeps its thread. */
void off_cpu_set(struct off_cpu_store *store, struct off_cpu_thread *thread, guint index,
		 const struct off_cpu_values *values);
/* Changes all the rows of a group at once. */
void off_cpu_set_group(struct off_cpu_store *store, uint32_t number,
		       const struct off_cpu_group *group);

/* NULL if it has no rows. */
struct off_cpu_thread *off_cpu_thread(const struct off_cpu_store *store, int64_t id);
/* Its rows in order of start, some of which may be removed ones. */
const GArray *off_cpu_sorted(struct off_cpu_thread *thread);

static inline struct off_cpu_row *off_cpu_row_at(const GArray *rows, guint index)
{
	return &g_array_index(rows, struct off_cpu_row, index);
}

static inline const struct off_cpu_group *off_cpu_group_of(const struct off_cpu_store *store,
							   const struct off_cpu_row *row)
{
	return store->groups.members->pdata[row->group];
}

static inline const struct off_cpu_detail *off_cpu_detail_of(const struct off_cpu_store *store,
							     const struct off_cpu_row *row)
{
	return store->details.members->pdata[row->detail];
}

static inline union off_cpu_cell *off_cpu_cell_at(struct off_cpu_values *values, int column)
{
	return (void *)((char *)values + off_cpu_columns[column].offset);
}

static inline int64_t or_zero(int64_t number)
{
	return number == RECORD_NULL ? 0 : number;
}
