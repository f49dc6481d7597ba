/* The part `mark_totals`, in one pass over marks that may come by the ten million. */
#include <string.h>

#include "analyze/parts/parts.h"
#include "model/state_clock.h"

/* A split is called an estimate if more than one part in this many may be wrong. */
#define EXACT_ENOUGH 20

struct instance {
	int64_t start, end;
	struct total *total;
};

struct total {
	char *domain, *name;
	int64_t instants, first_instant, last_instant;
	int64_t open;
	GArray *lengths;
	int64_t sum, longest;
	int64_t states[CLOCK_STATES];
	struct split_error error;
	int64_t slowest_thread;
	struct instance slowest;
	int64_t slowest_states[CLOCK_STATES];
	struct split_error slowest_error;
};

struct tally {
	GHashTable *totals;    /* a set */
	GHashTable *instances; /* an array for each thread's id */
	int64_t all_ranges_ns;
	struct state_clock clock;
	sqlite3_stmt *insert_instants, *insert_total, *insert_state;
};

static guint total_hash(gconstpointer key)
{
	return g_str_hash(((const struct total *)key)->name);
}

static gboolean totals_equal(gconstpointer a, gconstpointer b)
{
	const struct total *left = a, *right = b;

	return strcmp(left->name, right->name) == 0 && g_strcmp0(left->domain, right->domain) == 0;
}

static void total_free(gpointer data)
{
	struct total *total = data;

	g_array_unref(total->lengths);
	g_free(total->domain);
	g_free(total->name);
	g_free(total);
}

/* "ProfilerStep#N" for "ProfilerStep#12", for g_free. NULL for a name with no such number. */
static char *family_of(const char *name)
{
	size_t length = strlen(name);

	while (length && g_ascii_isdigit(name[length - 1]))
		length--;
	return name[length] && length > 1 && name[length - 1] == '#'
		       ? g_strdup_printf("%.*sN", (int)length, name)
		       : NULL;
}

static struct total *total_of(struct tally *tally, const char *domain, const char *name)
{
	g_autofree char *family = family_of(name);
	struct total key;
	struct total *total;

	key.domain = (char *)domain;
	key.name = family ?: (char *)name;
	total = g_hash_table_lookup(tally->totals, &key);
	if (!total) {
		total = g_new0(struct total, 1);
		total->domain = g_strdup(domain);
		total->name = g_strdup(key.name);
		total->lengths = g_array_new(false, false, sizeof(int64_t));
		total->longest = -1;
		g_hash_table_add(tally->totals, total);
	}
	return total;
}

static void add_instant(struct total *total, int64_t time)
{
	total->first_instant = total->instants ? MIN(total->first_instant, time) : time;
	total->last_instant = total->instants ? MAX(total->last_instant, time) : time;
	total->instants++;
}

static void take_mark(struct tally *tally, sqlite3_stmt *row)
{
	gpointer thread = GSIZE_TO_POINTER(sqlite3_column_int64(row, 0));
	GArray *instances = g_hash_table_lookup(tally->instances, thread);
	bool is_open = sqlite3_column_type(row, 2) == SQLITE_NULL;
	struct instance instance = { sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
				     total_of(tally, (const char *)sqlite3_column_text(row, 3),
					      sql_column_text(row, 4)) };

	if (!sqlite3_column_int(row, 5)) {
		add_instant(instance.total, instance.start);
		return;
	}
	/* Only the ranges of a damaged file can add up to more than 64 bits hold. */
	if (is_open ||
	    (uint64_t)instance.end - (uint64_t)instance.start >
		    (uint64_t)(INT64_MAX - tally->all_ranges_ns) ||
	    instance.end < instance.start) {
		instance.total->open++;
		return;
	}
	tally->all_ranges_ns += instance.end - instance.start;
	if (!instances) {
		instances = g_array_new(false, false, sizeof(instance));
		g_hash_table_insert(tally->instances, thread, instances);
	}
	g_array_append_val(instances, instance);
}

static void add_instance(const struct state_clock *clock, const struct instance *instance)
{
	struct total *total = instance->total;
	int64_t split[CLOCK_STATES] = { 0 };
	int64_t length;

	state_clock_split(clock, instance->start, instance->end, split, &total->error);
	length = instance->end - instance->start - split[STATE_LEFT_OUT];
	g_array_append_val(total->lengths, length);
	total->sum += length;
	for (int state = 0; state < STATE_LEFT_OUT; state++)
		total->states[state] += split[state];
	if (length > total->longest) {
		total->longest = length;
		total->slowest = *instance;
		total->slowest_thread = clock->thread_id;
		total->slowest_error = (struct split_error){ 0 };
		memset(total->slowest_states, 0, sizeof(total->slowest_states));
		state_clock_split(clock, instance->start, instance->end, total->slowest_states,
				  &total->slowest_error);
	}
}

static gint compare_lengths(gconstpointer a, gconstpointer b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

/* By nearest rank, so that each is the length of a real instance. */
static void bind_percentiles(sqlite3_stmt *insert, int first, GArray *lengths)
{
	static const unsigned int percents[] = { 0, 50, 90, 99, 100 };

	g_array_sort(lengths, compare_lengths);
	for (int i = 0; lengths->len && i < (int)G_N_ELEMENTS(percents); i++) {
		uint64_t rank = ((uint64_t)lengths->len * percents[i] + 99) / 100;

		sqlite3_bind_int64(insert, first + i,
				   g_array_index(lengths, int64_t, MAX(rank, 1) - 1));
	}
}

static int write_total(struct tally *tally, struct total *total, struct error *err)
{
	sqlite3_stmt *insert = tally->insert_total;
	int rc;

	sqlite3_clear_bindings(insert);
	sqlite3_bind_text(insert, 1, total->domain, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 2, total->name, -1, SQLITE_STATIC);
	sqlite3_bind_int64(insert, 3, total->lengths->len);
	sqlite3_bind_int64(insert, 4, total->open);
	sqlite3_bind_int64(insert, 5, total->sum);
	bind_percentiles(insert, 6, total->lengths);
	sqlite3_bind_int(insert, 11, total->error.total_ns > total->sum / EXACT_ENOUGH);
	sql_bind_id(insert, 12, total->slowest_thread);
	sqlite3_bind_int64(insert, 13, total->slowest.start);
	sqlite3_bind_int64(insert, 14, total->slowest.end);
	sqlite3_bind_int(insert, 15, total->slowest_error.total_ns > total->longest / EXACT_ENOUGH);
	rc = sql_step(insert, err);
	insert = tally->insert_state;
	for (int state = 0; rc == 0 && state < STATE_LEFT_OUT; state++) {
		if (!total->states[state])
			continue;
		sqlite3_bind_text(insert, 1, state_clock_name(&tally->clock, state), -1,
				  SQLITE_STATIC);
		sqlite3_bind_int64(insert, 2, total->states[state]);
		sqlite3_bind_int64(insert, 3, total->slowest_states[state]);
		rc = sql_step(insert, err);
	}
	return rc;
}

static int write_instants(sqlite3_stmt *insert, const struct total *total, struct error *err)
{
	sqlite3_bind_text(insert, 1, total->name, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 2, total->domain, -1, SQLITE_STATIC);
	sqlite3_bind_int64(insert, 3, total->instants);
	sqlite3_bind_int64(insert, 4, total->first_instant);
	sqlite3_bind_int64(insert, 5, total->last_instant);
	return sql_step(insert, err);
}

static int write_totals(struct tally *tally, struct error *err)
{
	g_autoptr(GList) totals = g_hash_table_get_keys(tally->totals);
	int rc = 0;

	for (const GList *link = totals; rc == 0 && link; link = link->next) {
		struct total *total = link->data;

		if (total->instants)
			rc = write_instants(tally->insert_instants, total, err);
		if (rc == 0 && (total->open || total->lengths->len))
			rc = write_total(tally, total, err);
	}
	return rc;
}

static int add_up(sqlite3 *db, struct tally *tally, struct error *err)
{
	g_autoptr(sqlite3_stmt) marks = NULL;
	GHashTableIter iterator;
	gpointer thread, value;
	int rc = sql_prepare(
		db, "SELECT thread_id, start_ns, end_ns, domain, name, kind != 'instant' FROM mark",
		&marks, err);

	while (rc >= 0 && (rc = sql_step(marks, err)) > 0)
		take_mark(tally, marks);
	g_hash_table_iter_init(&iterator, tally->instances);
	while (rc == 0 && g_hash_table_iter_next(&iterator, &thread, &value)) {
		const GArray *instances = value;

		rc = state_clock_read(&tally->clock, (int64_t)GPOINTER_TO_SIZE(thread), INT64_MIN,
				      INT64_MAX, err);
		for (guint i = 0; rc == 0 && i < instances->len; i++)
			add_instance(&tally->clock, &g_array_index(instances, struct instance, i));
	}
	return rc;
}

int make_mark_totals(sqlite3 *db, struct error *err)
{
	struct tally tally = {
		.totals = g_hash_table_new_full(total_hash, totals_equal, total_free, NULL),
		.instances = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
	};
	int rc = state_clock_init(&tally.clock, db, "", err);

	if (rc == 0)
		rc = sql_prepare(
			db,
			"INSERT INTO range_total VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			&tally.insert_total, err);
	if (rc == 0)
		rc = sql_prepare(db,
				 "INSERT INTO range_state VALUES (last_insert_rowid(), ?, ?, ?)",
				 &tally.insert_state, err);
	if (rc == 0)
		rc = sql_prepare(db, "INSERT INTO instant_total VALUES (?, ?, ?, ?, ?)",
				 &tally.insert_instants, err);
	if (rc == 0)
		rc = sql_run(db, "SAVEPOINT mark_totals", err);
	if (rc == 0)
		rc = add_up(db, &tally, err);
	if (rc == 0)
		rc = write_totals(&tally, err);
	sqlite3_finalize(tally.insert_instants);
	sqlite3_finalize(tally.insert_total);
	sqlite3_finalize(tally.insert_state);
	state_clock_clear(&tally.clock);
	g_hash_table_destroy(tally.instances);
	g_hash_table_destroy(tally.totals);
	return rc < 0 ? rc : sql_run(db, "RELEASE mark_totals", err);
}
