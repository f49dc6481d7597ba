/* Puts each record of raw/ into the table of its name, field by column. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/free_memory.h"
#include "model/derive/derive.h"
#include "model/derive/stacks.h"
#include "model/derive/steps.h"
#include "model/internal.h"
#include "model/json_ids.h"
#include "model/load_off_cpu.h"
#include "model/off_cpu/table.h"
#include "model/part.h"
#include "session/reader.h"

/* Most of the cost of a statement is in starting it, so one inserts many rows. */
#define ROWS_AT_ONCE 32
/* The least that a row of off_cpu comes to, with all that is derived from it. */
#define BYTES_PER_WAIT 160

struct destination {
	GArray *fields; /* the indexes of those that the table has */
	bool *is_stack; /* by field */
	sqlite3_stmt *one, *many;
};

struct loader {
	sqlite3 *db;
	const char *session_dir;
	const struct model_request *request;
	struct time_range part;
	GHashTable *destinations; /* by record type */
	GString *json;
	int64_t unknown_records;
	struct off_cpu_store *off_cpu;
	int64_t waits, free_bytes;
	/* Once all definitions are in. */
	struct stack_aliases *aliases;
	struct waker_judge *judge;
};

static void free_destination(void *value)
{
	struct destination *destination = value;

	g_array_unref(destination->fields);
	g_free(destination->is_stack);
	sqlite3_finalize(destination->one);
	sqlite3_finalize(destination->many);
	g_free(destination);
}

static int prepare_insert(sqlite3 *db, const struct record_type *type, const GArray *fields,
			  int rows, sqlite3_stmt **stmt, struct error *err)
{
	sqlite3_str *sql = sqlite3_str_new(db);
	char *text;
	int rc;

	sqlite3_str_appendf(sql, "REPLACE INTO \"%w\" ", type->name);
	for (guint i = 0; i < fields->len; i++)
		sqlite3_str_appendf(sql, "%c\"%w\"", i ? ',' : '(',
				    type->fields[g_array_index(fields, guint, i)].name);
	sqlite3_str_appendall(sql, ") VALUES ");
	for (int row = 0; row < rows; row++) {
		sqlite3_str_appendall(sql, row ? ",(?" : "(?");
		for (guint i = 1; i < fields->len; i++)
			sqlite3_str_appendall(sql, ",?");
		sqlite3_str_appendall(sql, ")");
	}
	text = sqlite3_str_finish(sql);
	rc = sql_prepare(db, text, stmt, err);
	sqlite3_free(text);
	return rc;
}

static int find_destination(struct loader *loader, const struct record_type *type,
			    struct destination **found, struct error *err)
{
	struct destination *destination = g_hash_table_lookup(loader->destinations, type);
	int rc;

	*found = destination;
	if (destination)
		return 0;
	*found = destination = g_new0(struct destination, 1);
	destination->fields = g_array_new(false, false, sizeof(guint));
	g_hash_table_insert(loader->destinations, (void *)type, destination);
	for (guint i = 0; type->fields[i].name; i++) {
		if (model_has_column(loader->db, type->name, type->fields[i].name))
			g_array_append_val(destination->fields, i);
		destination->is_stack = g_renew(bool, destination->is_stack, i + 1);
		destination->is_stack[i] =
			loader->aliases && g_str_has_suffix(type->fields[i].name, "stack_id");
	}
	if (!destination->fields->len)
		return 0;
	rc = prepare_insert(loader->db, type, destination->fields, 1, &destination->one, err);
	if (rc < 0)
		return rc;
	return prepare_insert(loader->db, type, destination->fields, ROWS_AT_ONCE,
			      &destination->many, err);
}

static void bind_cell(struct loader *loader, sqlite3_stmt *stmt, int index,
		      const struct record_batch *batch, size_t row, size_t column, bool is_stack)
{
	enum field_kind kind = batch->type->fields[column].kind;
	int64_t cell = batch_int(batch, row, column);

	if (cell == RECORD_NULL) {
		sqlite3_bind_null(stmt, index);
	} else if (kind == FIELD_TEXT) {
		sqlite3_bind_text(stmt, index, batch_text(batch, row, column), -1, SQLITE_STATIC);
	} else if (kind == FIELD_LIST) {
		struct id_list list = batch_list(batch, row, column);

		json_ids_format(loader->json, list.ids, list.count);
		sqlite3_bind_text(stmt, index, loader->json->str, (int)loader->json->len,
				  SQLITE_TRANSIENT);
	} else if (is_stack) {
		sql_bind_id(stmt, index, stack_alias(loader->aliases, cell));
	} else {
		sqlite3_bind_int64(stmt, index, cell);
	}
}

static void bind_row(struct loader *loader, const struct destination *to, sqlite3_stmt *stmt,
		     int first, const struct record_batch *batch, size_t row)
{
	for (guint i = 0; i < to->fields->len; i++) {
		guint field = g_array_index(to->fields, guint, i);

		bind_cell(loader, stmt, first + (int)i, batch, row, field, to->is_stack[field]);
	}
}

static int insert_batch(struct loader *loader, const struct record_batch *batch, struct error *err)
{
	struct destination *to;
	int rc = find_destination(loader, batch->type, &to, err);

	if (rc == 0 && !to->one) {
		loader->unknown_records += (int64_t)batch->rows;
		return 0;
	}
	for (size_t row = 0; rc == 0 && row < batch->rows;) {
		bool many = batch->rows - row >= ROWS_AT_ONCE;
		sqlite3_stmt *stmt = many ? to->many : to->one;
		int index = 1;

		for (size_t end = row + (many ? ROWS_AT_ONCE : 1); row < end; row++) {
			bind_row(loader, to, stmt, index, batch, row);
			index += (int)to->fields->len;
		}
		rc = sql_step(stmt, err);
	}
	return rc;
}

/* Loading takes a quarter of the memory, so this comes long before the machine runs short. */
static int refuse_for_memory(const struct loader *loader, struct error *err)
{
	const GArray *rows = loader->off_cpu->last_thread->rows;
	const int64_t start_ns = MAX(loader->part.first_ns, model_int(loader->db, "start_ns", 0));
	const double seconds =
		((double)off_cpu_row_at(rows, rows->len - 1)->end_ns - (double)start_ns) / NS_PER_S;

	if (!part_is_possible(loader->db))
		return fail(err, -ENOMEM,
			    "the waits of %s need more than the %" PRId64
			    " MB of memory that is free; open it where there is more",
			    loader->session_dir, loader->free_bytes >> 20);
	return fail(
		err, -ENOMEM,
		"%.0f s of the waits of %s would fill the %" PRId64
		" MB of memory that is free; give --from and --to for a shorter span, or open it "
		"where there is more",
		seconds, loader->session_dir, loader->free_bytes >> 20);
}

static int take_batch(void *context, const struct record_batch *batch, struct error *err)
{
	struct loader *loader = context;

	if (!loader->judge || strcmp(batch->type->name, "off_cpu") != 0)
		return insert_batch(loader, batch, err);
	load_off_cpu(loader->off_cpu, batch, loader->aliases, loader->judge);
	loader->waits += (int64_t)batch->rows;
	return loader->waits > loader->free_bytes / BYTES_PER_WAIT ? refuse_for_memory(loader, err)
								   : 0;
}

/* With the stacks known before the events, equal ones are merged and wakers judged at no cost. */
static int finish_definitions(void *context, struct error *err)
{
	struct loader *loader = context;
	const struct model_request *request = loader->request;
	int rc = request->revise ? request->revise(loader->db, request->context, err) : 0;

	g_hash_table_remove_all(loader->destinations);
	if (rc == 0)
		rc = part_choose(loader->db, loader->session_dir, request->filter, &loader->part,
				 err);
	if (rc == 0)
		rc = derive_stacks(loader->db, &loader->aliases, err);
	if (rc == 0)
		rc = derive_roles(loader->db, err);
	if (rc == 0)
		rc = off_cpu_serve(loader->off_cpu, loader->db, err);
	return rc < 0 ? rc : waker_judge_new(loader->db, loader->off_cpu, &loader->judge, err);
}

static int add_loss(sqlite3 *db, const char *what, int64_t count, const char *detail,
		    struct error *err)
{
	if (!count)
		return 0;
	return sql_run_format(db, err, "INSERT INTO loss VALUES (%Q, %lld, %Q)", what,
			      (long long)count, detail);
}

static int record_health(const struct loader *loader, const struct session_health *health,
			 bool live, struct error *err)
{
	const struct {
		const char *what;
		int64_t count;
		const char *detail;
	} losses[] = {
		{ "cut_short", !health->ended_cleanly && !live,
		  "the recording was cut short, as when the collector is killed; its end is "
		  "missing" },
		{ "damaged_chunks", health->damaged_chunks - health->repaired_chunks,
		  "parts of raw/ are damaged or missing and were skipped, so totals may be too "
		  "low; restore the session from a copy" },
		{ "repaired_chunks", health->repaired_chunks,
		  "parts of raw/ are damaged, and were rebuilt from parity; no figure is affected" },
		{ "unknown_records", loader->unknown_records,
		  "this version does not know them; open the session with a newer unspool" },
	};
	int rc = sql_run_format(loader->db, err,
				"REPLACE INTO session VALUES ('clean', %d), ('live', %d), "
				"('aged_segments', %lld)",
				health->ended_cleanly, live && !health->ended_cleanly,
				(long long)health->aged_segments);

	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(losses); i++)
		rc = add_loss(loader->db, losses[i].what, losses[i].count, losses[i].detail, err);
	return rc;
}

/* `window` is NULL for the whole session, or else its two ends. */
static int fill(struct model *model, const char *session_dir, const struct model_request *request,
		const struct session_position *window, struct error *err)
{
	sqlite3 *db = model->db;
	g_autoptr(GHashTable) destinations =
		g_hash_table_new_full(NULL, NULL, NULL, free_destination);
	g_autoptr(GString) json = g_string_new(NULL);
	struct loader loader = {
		.db = db,
		.session_dir = session_dir,
		.request = request,
		.part = ALL_TIME,
		.destinations = destinations,
		.json = json,
		.off_cpu = off_cpu_store_new(),
		.free_bytes = free_memory(),
	};
	struct session_visitor visitor = { .context = &loader,
					   .records = take_batch,
					   .definitions_done = finish_definitions,
					   .range = &loader.part };
	bool live = session_is_live(session_dir);
	struct session_health health;
	int rc = sql_run(
		db, "BEGIN; CREATE TEMP TABLE loss_total (what PRIMARY KEY, count, detail)", err);

	model->off_cpu = loader.off_cpu;
	if (window) {
		visitor.from = window[0];
		visitor.to = window[1];
	}
	if (rc == 0)
		rc = session_read(session_dir, &visitor, &health, err);
	stack_aliases_free(loader.aliases);
	waker_judge_free(loader.judge);
	g_hash_table_remove_all(destinations);
	if (rc == 0)
		rc = sql_run(db, "INSERT INTO loss SELECT * FROM loss_total; DROP TABLE loss_total",
			     err);
	if (rc == 0)
		rc = record_health(&loader, &health, live, err);
	if (rc == 0 && window)
		rc = sql_run_file(db, "model/window.sql", err);
	if (rc == 0 && model_is_part(db))
		rc = sql_run_file(db, "model/part.sql", err);
	if (rc == 0)
		rc = model_derive(model, err);
	return rc < 0 ? rc : sql_run(db, "COMMIT", err);
}

/* With --capture-range, the model holds only that time, unless no such range came. */
static int keep_captured(struct model **model, struct error *err)
{
	g_autofree char *range = model_text((*model)->db, "capture_range");
	g_autoptr(Model) whole = NULL;
	int rc;

	if (!range || !sql_int((*model)->db,
			       "SELECT 1 FROM session s, mark m WHERE s.key = 'capture_range' AND "
			       "m.kind = 'range' AND (m.name = s.value OR m.name GLOB s.value) AND "
			       "m.end_ns IS NOT m.start_ns",
			       0))
		return 0;
	whole = g_steal_pointer(model);
	rc = model_narrow(whole, &(struct model_filter){ .range = range }, err);
	return rc < 0 ? rc : model_copy(whole, model, err);
}

int model_load_session(const char *session_dir, const struct model_request *request,
		       struct model **model, struct error *err)
{
	int rc = model_create(model, err);

	if (rc == 0)
		rc = fill(*model, session_dir, request, NULL, err);
	return rc < 0 ? rc : keep_captured(model, err);
}

int model_open_window(const char *session_dir, struct session_position from,
		      struct session_position to, struct model **model, struct error *err)
{
	const struct session_position window[] = { from, to };
	int rc = model_create(model, err);

	if (rc == 0)
		rc = fill(*model, session_dir, &(struct model_request){ 0 }, window, err);
	if (rc == 0)
		rc = model_complete(*model, err);
	if (rc < 0)
		g_clear_pointer(model, model_close);
	return rc;
}
