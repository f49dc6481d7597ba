#include "record/sources/host/series.h"

#include <glib.h>
#include <math.h>

#include "base/clock.h"

/* A total that stays below what was reported for this many rounds has been reset. */
#define MAX_ROUNDS_BEHIND 3

struct counter {
	const char *name;
	int64_t process_id;
	const char *instance;
	int64_t time_ns, value;
};

static const struct record_type counter_type = {
	.name = "counter",
	.fields = (const struct record_field[]){ RECORD_FIELD(counter, name, FIELD_TEXT),
						 RECORD_FIELD(counter, process_id, FIELD_ID),
						 RECORD_FIELD(counter, instance, FIELD_TEXT),
						 RECORD_FIELD(counter, time_ns, FIELD_TIME),
						 RECORD_FIELD(counter, value, FIELD_INT),
						 { 0 } },
};

struct series {
	struct series_key key;
	int64_t seen_ns;
	int64_t value;
	uint32_t segment; /* in which the value was last written; 0 if it never was */
	bool is_rate;
	double reported;
	int rounds_behind;
};

struct series_set {
	struct session_writer *writer;
	bool sparse;
	GHashTable *all;
	int64_t now_ns, previous_ns;
};

static guint hash_key(const void *pointer)
{
	const struct series_key *key = pointer;

	return g_str_hash(key->name) + g_str_hash(key->instance ?: "") + (guint)key->process_id;
}

static gboolean same_key(const void *left, const void *right)
{
	const struct series_key *a = left, *b = right;

	return a->process_id == b->process_id && g_str_equal(a->name, b->name) &&
	       g_strcmp0(a->instance, b->instance) == 0;
}

static void free_series(void *pointer)
{
	struct series *series = pointer;

	g_free((char *)series->key.instance);
	g_free(series);
}

struct series_set *series_set_new(struct session_writer *writer, bool sparse)
{
	struct series_set *set = g_new0(struct series_set, 1);

	set->writer = writer;
	set->sparse = sparse;
	set->all = g_hash_table_new_full(hash_key, same_key, free_series, NULL);
	return set;
}

void series_set_free(struct series_set *set)
{
	g_hash_table_unref(set->all);
	g_free(set);
}

static struct series *find(struct series_set *set, struct series_key key)
{
	struct series *series = g_hash_table_lookup(set->all, &key);

	if (!series) {
		series = g_new0(struct series, 1);
		series->key = key;
		series->key.instance = g_strdup(key.instance);
		g_hash_table_add(set->all, series);
	}
	return series;
}

static void put(struct series_set *set, struct series *series, int64_t time_ns, int64_t value)
{
	const uint32_t segment = session_segment(set->writer);
	const struct counter row = { series->key.name, series->key.process_id, series->key.instance,
				     time_ns, value };

	if (set->sparse && value == series->value &&
	    (!value || (series->segment == segment && !series->is_rate)))
		return;
	session_write(set->writer, &counter_type, &row);
	series->value = value;
	series->segment = segment;
}

void series_begin(struct series_set *set, int64_t time_ns)
{
	set->previous_ns = set->now_ns;
	set->now_ns = MAX(time_ns, set->previous_ns + 1);
}

static gboolean end_if_missing(void *key, void *value G_GNUC_UNUSED, void *context)
{
	struct series_set *set = context;
	struct series *series = key;

	if (series->seen_ns == set->now_ns)
		return false;
	if (series->segment)
		put(set, series, series->is_rate ? series->seen_ns : set->now_ns, RECORD_NULL);
	return true;
}

void series_end(struct series_set *set)
{
	g_hash_table_foreach_remove(set->all, end_if_missing, set);
}

void series_level(struct series_set *set, struct series_key key, int64_t value)
{
	struct series *series = find(set, key);

	series->seen_ns = set->now_ns;
	put(set, series, set->now_ns, value);
}

void series_rate(struct series_set *set, struct series_key key, double total, int64_t most)
{
	struct series *series = find(set, key);
	const double seconds = (double)(set->now_ns - series->seen_ns) / NS_PER_S;

	series->is_rate = true;
	if (series->seen_ns && seconds > 0) {
		double rate = round((total - series->reported) / seconds);

		series->rounds_behind = rate < 0 ? series->rounds_behind + 1 : 0;
		rate = CLAMP(rate, 0, (double)MIN(most, INT64_MAX / 2));
		series->reported += rate * seconds;
		put(set, series, series->seen_ns, (int64_t)rate);
	}
	if (!series->seen_ns || series->rounds_behind > MAX_ROUNDS_BEHIND)
		series->reported = total;
	series->seen_ns = set->now_ns;
}
