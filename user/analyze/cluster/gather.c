#include "analyze/cluster/gather.h"

#include <errno.h>
#include <string.h>

#include "analyze/cluster/inputs.h"
#include "base/embedded.h"

#define COMMON "analyze/cluster/gather/"
#define ON_DEMAND "analyze/cluster/device/"
#define NO_RANK (-1)

struct gathering {
	const struct job_request *request;
	sqlite3 *db;
	const char *prefix;
	GArray *queries;
	GPtrArray *common;    /* the scripts that the queries share, to free */
	GHashTable *sources;  /* the path of each rank */
	const char *path;     /* of the input that is being stored */
	int64_t default_rank; /* its rank if it states none; below NO_RANK until all are read */
	int64_t unranked;
};

static void clear_query(void *query)
{
	g_free(((struct query *)query)->table);
}

static void add_common_query(struct gathering *gathering, const struct embedded_file *file,
			     const char *name)
{
	struct script *script = script_built_in(file->path, file->text);
	const struct query query = { script, script, g_strconcat(gathering->prefix, name, NULL),
				     false };

	g_ptr_array_add(gathering->common, script);
	g_array_append_val(gathering->queries, query);
}

static bool is_wanted(const struct gathering *gathering, const char *name)
{
	const GPtrArray *recipes = gathering->request->recipes;

	for (guint i = 0; i < recipes->len; i++)
		if (recipe_lists(recipes->pdata[i], "gathers", name) &&
		    (!*gathering->prefix || recipe_key(recipes->pdata[i], "baseline")))
			return true;
	return false;
}

static void add_folder(struct gathering *gathering, const char *folder, bool on_demand)
{
	const struct embedded_file *file = NULL;

	while ((file = embedded_next(folder, file))) {
		const char *base = file->path + strlen(folder);
		g_autofree char *name = g_strndup(base, strcspn(base, "."));

		if (!on_demand || is_wanted(gathering, name))
			add_common_query(gathering, file, name);
	}
}

static void add_queries(struct gathering *gathering)
{
	const GPtrArray *recipes = gathering->request->recipes;

	add_folder(gathering, COMMON, false);
	add_folder(gathering, ON_DEMAND, true);
	for (guint i = 0; !*gathering->prefix && i < recipes->len; i++) {
		const struct recipe *recipe = recipes->pdata[i];
		struct query query = { recipe->rank, recipe->header, NULL, true };

		if (!recipe->rank)
			continue;
		query.table = g_strconcat(GATHERED_PREFIX, recipe->name, NULL);
		g_array_append_val(gathering->queries, query);
	}
}

/* A rank belongs to the first input that yields it. Returns whether that is the current one. */
static bool claim_rank(void *context, int64_t *rank)
{
	struct gathering *gathering = context;
	const char *source;

	if (*rank < 0)
		*rank = gathering->default_rank;
	source = g_hash_table_lookup(gathering->sources, rank);
	if (!source)
		g_hash_table_insert(gathering->sources, g_memdup2(rank, sizeof(*rank)),
				    (void *)gathering->path);
	return !source || source == gathering->path;
}

static int add_problem(const struct gathering *gathering, const char *problem, struct error *err)
{
	return sql_run_format(gathering->db, err, "INSERT INTO problems VALUES (%Q, %Q)",
			      gathering->path, problem);
}

/* Takes the rows of rank_input, which has one for each rank of the input. */
static int note_sources(struct gathering *gathering, const struct rows *rows, struct error *err)
{
	int rc = 0;

	for (guint at = rows->rank_column; rc >= 0 && at < rows->values->len;
	     at += rows->columns->len) {
		int64_t rank = sqlite3_value_int64(rows->values->pdata[at]);
		g_autofree char *problem = NULL;

		if (claim_rank(gathering, &rank)) {
			rc = sql_run_format(gathering->db, err,
					    "INSERT INTO %srank_source VALUES (%lld, %Q)",
					    gathering->prefix, rank, gathering->path);
			continue;
		}
		problem =
			g_strdup_printf("left out %s: rank %lld is also in the newer %s; give each"
					" job a directory of its own",
					gathering->path, (long long)rank,
					(char *)g_hash_table_lookup(gathering->sources, &rank));
		rc = add_problem(gathering, problem, err);
	}
	return rows->values->len ? rc : add_problem(gathering, "an input has no threads", err);
}

static int note_unreadable(struct gathering *gathering, const struct reading *reading,
			   struct error *err)
{
	const char *cause = reading->error.message;
	g_autofree char *problem =
		strstr(cause, reading->path)
			? g_strconcat("left out a rank: ", cause, NULL)
			: g_strdup_printf("left out %s: %s", reading->path, cause);

	return reading->fatal ? fail(err, reading->rc, "%s", cause)
			      : add_problem(gathering, problem, err);
}

static int store_reading(void *context, const struct reading *reading, struct error *err)
{
	struct gathering *gathering = context;
	int rc = 0;

	gathering->path = reading->path;
	if (reading->rc < 0)
		return note_unreadable(gathering, reading, err);
	gathering->default_rank = inputs_rank_in_name(reading->path);
	if (gathering->default_rank < 0)
		gathering->default_rank = NO_RANK - ++gathering->unranked;
	for (guint i = 0; rc >= 0 && i < gathering->queries->len; i++) {
		const char *table = g_array_index(gathering->queries, struct query, i).table;
		const struct rows *rows = reading->results->pdata[i];

		rc = rows_store(rows, gathering->db, "temp", table, claim_rank, gathering, err);
		if (rc >= 0 && strcmp(table + strlen(gathering->prefix), "rank_input") == 0)
			rc = note_sources(gathering, rows, err);
	}
	return rc;
}

static int renumber_and_filter(sqlite3 *db, const char *table, struct error *err)
{
	return sql_run_format(
		db, err,
		"UPDATE temp.\"%w\" SET rank = new FROM numbering WHERE rank < 0 AND rank = old;"
		"DELETE FROM temp.\"%w\" WHERE EXISTS (SELECT 1 FROM wanted_rank) AND NOT"
		" EXISTS (SELECT 1 FROM wanted_rank w WHERE rank BETWEEN w.low AND w.high)",
		table, table);
}

/* Numbers the inputs that stated no rank, after the others, and drops the ranks not asked for. */
static int finish_ranks(const struct gathering *gathering, struct error *err)
{
	g_autofree char *sources = g_strconcat(gathering->prefix, "rank_source", NULL);
	sqlite3 *db = gathering->db;
	int rc = sql_run_format(
		db, err,
		"CREATE TEMP TABLE numbering AS SELECT rank AS old, row_number() OVER (ORDER BY input)"
		" + (SELECT max(max(rank), -1) FROM %s) AS new FROM %s WHERE rank < 0;"
		"INSERT INTO problems SELECT NULL, format('%%s no rank: numbered from %%d in order of"
		" name', iif(count(*) = 1, '1 input states', count(*) || ' inputs state'), min(new))"
		" FROM numbering HAVING count(*)",
		sources, sources);

	for (guint i = 0; rc >= 0 && i < gathering->queries->len; i++)
		rc = renumber_and_filter(
			db, g_array_index(gathering->queries, struct query, i).table, err);
	if (rc >= 0)
		rc = renumber_and_filter(db, sources, err);
	return rc < 0 ? rc : sql_run(db, "DROP TABLE numbering", err);
}

static int read_inputs(struct gathering *gathering, const char *path, struct error *err)
{
	g_autoptr(GPtrArray) inputs = NULL;
	struct opening opening = gathering->request->opening;
	int rc = inputs_find(path, &inputs, err);
	const struct read_plan plan = {
		inputs,	       gathering->queries, &opening, gathering->request->threads,
		store_reading, gathering,
	};

	if (*gathering->prefix)
		opening.traces = NULL; /* they are not the baseline's */
	if (rc >= 0)
		rc = opening_pair_up(&opening, inputs, err);
	if (rc >= 0)
		rc = sql_run_format(gathering->db, err,
				    "CREATE TEMP TABLE %srank_source (rank INTEGER, input TEXT)",
				    gathering->prefix);
	if (rc >= 0)
		rc = readers_run(&plan, err);
	if (rc >= 0 && !g_hash_table_size(gathering->sources))
		return fail(err, -ENODATA, "no rank in %s can be used; see the warnings above",
			    path);
	return rc < 0 ? rc : finish_ranks(gathering, err);
}

int gather_job(const struct job_request *request, bool is_baseline, sqlite3 *db, struct error *err)
{
	g_autoptr(GArray) queries = g_array_new(FALSE, FALSE, sizeof(struct query));
	g_autoptr(GPtrArray) common = g_ptr_array_new_with_free_func((GDestroyNotify)script_free);
	g_autoptr(GHashTable) sources =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct gathering gathering = {
		.request = request,
		.db = db,
		.prefix = is_baseline ? "base_" : "",
		.queries = queries,
		.common = common,
		.sources = sources,
	};

	g_array_set_clear_func(queries, clear_query);
	add_queries(&gathering);
	return read_inputs(&gathering, is_baseline ? request->baseline : request->path, err);
}
