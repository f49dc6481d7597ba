#include "model/import/trace_rows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/import/fine_time.h"
#include "model/import/importer.h"
#include "model/import/json_stream.h"
#include "model/import/row_batch.h"
#include "model/import/trace_pairs.h"

enum omission {
	NO_DURATION,
	NO_BEGIN,
	NO_END,
	NO_PARTNER,
	NOT_FINITE,
	OMISSIONS
};

static const struct {
	const char *what, *detail;
} omissions[OMISSIONS] = {
	[NO_DURATION] = { "trace events without a duration",
			  "X events whose dur is absent or negative are left out" },
	[NO_BEGIN] = { "trace ends without a beginning", "E events that close no B are left out" },
	[NO_END] = { "trace ranges that never end", "B events that no E closes are left out" },
	[NO_PARTNER] = { "asynchronous trace events",
			 "those that begin or end a span whose other end is missing are left out" },
	[NOT_FINITE] = { "trace counters that are not finite",
			 "values of inf or NaN are left out" },
};

struct trace_rows {
	sqlite3 *db;
	struct tracks *tracks;
	struct row_batch *marks, *counters, *flows, *tasks;
	struct trace_pairs *pairs;
	int64_t last_link, marks_before, counters_before;
	int64_t earliest_ns, latest_ns, all_ranges_ns;
	int64_t omitted[OMISSIONS];
	int64_t other_events; /* flows and the like, which hold no time */
};

struct text {
	const char *start; /* NULL is stored as NULL */
	size_t length;
};

struct mark {
	int64_t thread_id, end_thread_id, start_ns, end_ns, bytes, link;
	const char *kind;
	struct text category, name, shape, site;
};

int trace_rows_new(sqlite3 *db, struct tracks *tracks, struct trace_rows **out, struct error *err)
{
	struct trace_rows *rows = *out = g_new0(struct trace_rows, 1);
	int rc;

	rows->db = db;
	rows->tracks = tracks;
	rows->earliest_ns = INT64_MAX;
	rows->latest_ns = INT64_MIN;
	rows->last_link = sql_int(db, "SELECT min(link) FROM ascend_task", 0);
	rows->marks_before = sql_int(db, "SELECT max(rowid) FROM mark", 0);
	rows->counters_before = sql_int(db, "SELECT max(rowid) FROM counter", 0);
	rc = trace_pairs_new(db, &rows->pairs, err);
	if (rc >= 0)
		rc = row_batch_new(db, "trace_flow", 5, &rows->flows, err);
	if (rc >= 0)
		rc = row_batch_new(db, "ascend_task (link, task_type, data_type, count)", 4,
				   &rows->tasks, err);
	if (rc >= 0)
		rc = row_batch_new(db,
				   "mark (thread_id, end_thread_id, source, kind, category, name,"
				   " start_ns, end_ns, shape, site, bytes, link)",
				   12, &rows->marks, err);
	if (rc >= 0)
		rc = row_batch_new(db, "counter (time_ns, name, process_id, instance, value)", 5,
				   &rows->counters, err);
	return rc;
}

void trace_rows_free(struct trace_rows *rows)
{
	row_batch_free(rows->marks);
	row_batch_free(rows->counters);
	row_batch_free(rows->flows);
	row_batch_free(rows->tasks);
	trace_pairs_free(rows->pairs);
	g_free(rows);
}

/* Up to the first NUL, which some writers leave at the end of a name. */
static struct text text_of(const char *string)
{
	return (struct text){ string, string ? strlen(string) : 0 };
}

static struct text optional_field(const struct trace_event *event, enum trace_field field)
{
	return text_of(event->fields[field]->len ? event->fields[field]->str : NULL);
}

static void put_text(struct row_batch *batch, struct text text)
{
	row_batch_text(batch, text.start, text.length);
}

static int add_mark(struct trace_rows *rows, const struct mark *mark, struct error *err)
{
	const int64_t length_ns = mark->end_ns - mark->start_ns;
	struct row_batch *row = rows->marks;

	if (length_ns > IMPORT_MAX_TOTAL_NS - rows->all_ranges_ns)
		return fail(err, -ERANGE,
			    "with \"%.40s\", the ranges add up to more than " IMPORT_MAX_TOTAL_TEXT
			    "; check that ts and dur are in microseconds",
			    mark->name.start);
	rows->all_ranges_ns += length_ns;
	rows->latest_ns = MAX(rows->latest_ns, mark->end_ns);
	row_batch_int(row, mark->thread_id);
	row_batch_int(row, mark->end_thread_id ?: mark->thread_id);
	put_text(row, text_of("trace"));
	put_text(row, text_of(mark->kind));
	put_text(row, mark->category);
	put_text(row, mark->name);
	row_batch_int(row, mark->start_ns);
	row_batch_int(row, mark->end_ns);
	put_text(row, mark->shape);
	put_text(row, mark->site);
	row_batch_id(row, mark->bytes);
	row_batch_id(row, mark->link);
	return row_batch_end_row(row, err);
}

/*
 * PyTorch's stacks are "file(line): function" between semicolons, leaf first. The caller is the
 * first frame outside the installed packages, or failing that the first that has a line.
 */
static struct text caller_in(const GString *stack)
{
	const char *const end = stack->str + stack->len;
	struct text first = { 0 };

	for (const char *at = stack->str; at < end;) {
		struct text frame = { .start = at + strspn(at, "\r\n ") };

		at = strchrnul(frame.start, ';');
		frame.length = at++ - frame.start;
		if (!memmem(frame.start, frame.length, "): ", 3) || frame.start[0] == '<')
			continue;
		if (!memmem(frame.start, frame.length, "-packages/", 10) &&
		    !g_str_has_prefix(frame.start, "torch/"))
			return frame;
		if (!first.start)
			first = frame;
	}
	return first;
}

static struct track *track_of(struct trace_rows *rows, const struct trace_event *event)
{
	return tracks_thread(rows->tracks, event->fields[TRACE_PID]->str,
			     event->fields[TRACE_TID]->str);
}

/* What Ascend says of a task on its device. Such a task's link is a number of our own. */
static int add_task(struct trace_rows *rows, const struct trace_event *event, int64_t *link,
		    struct error *err)
{
	if (!event->fields[TRACE_ARG_TASK_TYPE]->len && !event->fields[TRACE_ARG_DATA_TYPE]->len)
		return 0;
	*link = --rows->last_link;
	row_batch_int(rows->tasks, *link);
	put_text(rows->tasks, optional_field(event, TRACE_ARG_TASK_TYPE));
	put_text(rows->tasks, optional_field(event, TRACE_ARG_DATA_TYPE));
	put_text(rows->tasks, optional_field(event, TRACE_ARG_COUNT));
	return row_batch_end_row(rows->tasks, err);
}

static int add_event_mark(struct trace_rows *rows, const struct trace_event *event,
			  const char *kind, int64_t start_ns, int64_t end_ns, struct error *err)
{
	struct mark mark = {
		.thread_id =
			tracks_use_thread(rows->tracks, track_of(rows, event), start_ns, end_ns),
		.kind = kind,
		.start_ns = start_ns,
		.end_ns = end_ns,
		.category = optional_field(event, TRACE_CATEGORY),
		.name = text_of(event->fields[TRACE_NAME]->str),
		.shape = optional_field(event, TRACE_ARG_SHAPE),
		.site = caller_in(event->fields[TRACE_ARG_STACK]),
	};

	if (event->fields[TRACE_ARG_BYTES]->len)
		whole_number_parse(event->fields[TRACE_ARG_BYTES]->str, &mark.bytes);
	if (event->fields[TRACE_ARG_CORRELATION]->len)
		mark.link = (int64_t)strtoull(event->fields[TRACE_ARG_CORRELATION]->str, NULL, 10);
	return add_task(rows, event, &mark.link, err) ?: add_mark(rows, &mark, err);
}

static int read_time(const GString *text, const char *key, struct fine_time *time,
		     struct error *err)
{
	if (fine_time_parse(text->str, text->len, time))
		return 0;
	if (!text->len)
		return fail(err, -EBADMSG, "the event that ends here has no %s; give it one", key);
	return fail(err, -EBADMSG,
		    "the event that ends here has %s \"%.40s\"; give a number of microseconds"
		    " below 4e15",
		    key, text->str);
}

static int add_complete(struct trace_rows *rows, const struct trace_event *event, int64_t start_ns,
			struct error *err)
{
	struct fine_time duration = { .ns = -1 };
	int64_t end_ns;

	if (event->fields[TRACE_DURATION]->len &&
	    read_time(event->fields[TRACE_DURATION], "dur", &duration, err) < 0)
		return -EBADMSG;
	if (duration.ns < 0 ||
	    __builtin_add_overflow(start_ns, fine_time_round(duration), &end_ns)) {
		rows->omitted[NO_DURATION]++;
		return 0;
	}
	return add_event_mark(rows, event, "range", start_ns, end_ns, err);
}

/* An asynchronous span's two ends have the same category, scope and id. */
static char *span_key(const struct trace_event *event)
{
	const bool is_local = event->fields[TRACE_LOCAL_ID]->len;

	return g_strjoin("\n", event->fields[TRACE_CATEGORY]->str, event->fields[TRACE_SCOPE]->str,
			 is_local ? event->fields[TRACE_PID]->str : "",
			 event->fields[is_local ? TRACE_LOCAL_ID : TRACE_ID]->str, NULL);
}

static int add_edge(struct trace_rows *rows, const struct trace_event *event, char phase,
		    struct fine_time time, struct error *err)
{
	const int64_t ns = fine_time_round(time);
	g_autofree char *key = phase == 'B' || phase == 'E' ? NULL : span_key(event);
	struct track *track = track_of(rows, event);
	const int64_t thread_id = tracks_use_thread(rows->tracks, track, ns, ns);
	const struct trace_edge edge = {
		.key = key,
		.process_id = track->process->id,
		.thread_id = thread_id,
		.time = time,
		.begins = strchr("BbS", phase) != NULL,
		.category = optional_field(event, TRACE_CATEGORY).start,
		.name = event->fields[TRACE_NAME]->str,
	};

	return trace_pairs_add(rows->pairs, &edge, err);
}

/* These tie an operator to its backward pass, and on Ascend to its kernels. */
static bool is_wanted_flow(const struct trace_event *event, char phase)
{
	const char *category = event->fields[TRACE_CATEGORY]->str;

	return (phase == 's' || phase == 'f') &&
	       (strcmp(category, "fwdbwd") == 0 || strcmp(category, "async_npu") == 0);
}

static int add_flow(struct trace_rows *rows, const struct trace_event *event, bool is_end,
		    int64_t ns, struct error *err)
{
	put_text(rows->flows, optional_field(event, TRACE_CATEGORY));
	put_text(rows->flows, optional_field(event, TRACE_ID));
	row_batch_int(rows->flows, is_end);
	row_batch_int(rows->flows, tracks_use_thread(rows->tracks, track_of(rows, event), ns, ns));
	row_batch_int(rows->flows, ns);
	return row_batch_end_row(rows->flows, err);
}

static int add_counters(struct trace_rows *rows, const struct trace_event *event, int64_t time_ns,
			struct error *err)
{
	struct track_process *process = tracks_process(rows->tracks, event->fields[TRACE_PID]->str);
	const char *const end = event->numbers->str + event->numbers->len;
	struct row_batch *row = rows->counters;
	int rc = 0;

	for (const char *key = event->numbers->str; rc >= 0 && key < end;) {
		const char *number = key + strlen(key) + 1;

		if (strcmp(number, JSON_NOT_FINITE) == 0) {
			rows->omitted[NOT_FINITE]++;
		} else {
			row_batch_int(row, time_ns);
			put_text(row, text_of(event->fields[TRACE_NAME]->str));
			row_batch_int(row, tracks_use_process(rows->tracks, process));
			put_text(row, text_of(key));
			/* The column's affinity makes it a number. */
			put_text(row, text_of(number));
			rc = row_batch_end_row(row, err);
		}
		key = number + strlen(number) + 1;
	}
	return rc;
}

static void read_metadata(struct trace_rows *rows, const struct trace_event *event)
{
	const char *what = event->fields[TRACE_NAME]->str;
	const char *pid = event->fields[TRACE_PID]->str;
	const char *value = event->fields[TRACE_ARG_NAME]->str;
	char **target = NULL;

	if (strcmp(what, "thread_name") == 0) {
		target = &track_of(rows, event)->name;
	} else if (strcmp(what, "process_name") == 0) {
		target = &tracks_process(rows->tracks, pid)->name;
	} else if (strcmp(what, "process_labels") == 0) {
		target = &tracks_process(rows->tracks, pid)->label;
		value = event->fields[TRACE_ARG_LABELS]->str;
	}
	if (target && *value) {
		g_free(*target);
		*target = g_strdup(value);
	}
}

int trace_rows_add(struct trace_rows *rows, const struct trace_event *event, int64_t offset_ns,
		   struct error *err)
{
	const char phase = event->fields[TRACE_PHASE]->str[0];
	struct fine_time time;
	int64_t ns;

	if (!phase || (!strchr("XBEiIRCbenSTpF", phase) && !is_wanted_flow(event, phase))) {
		if (phase == 'M')
			read_metadata(rows, event);
		else
			rows->other_events++;
		return 0;
	}
	if (read_time(event->fields[TRACE_TIMESTAMP], "ts", &time, err) < 0)
		return -EBADMSG;
	time.ns += offset_ns;
	ns = fine_time_round(time);
	rows->earliest_ns = MIN(rows->earliest_ns, ns);
	rows->latest_ns = MAX(rows->latest_ns, ns);
	if (phase == 'X')
		return add_complete(rows, event, ns, err);
	if (strchr("BEbeSF", phase))
		return add_edge(rows, event, phase, time, err);
	if (phase == 's' || phase == 'f')
		return add_flow(rows, event, phase == 'f', ns, err);
	if (phase == 'C')
		return add_counters(rows, event, ns, err);
	return add_event_mark(rows, event, "instant", ns, ns, err);
}

static int add_pair(void *rows, const struct trace_edge *begin, const struct trace_edge *end,
		    struct error *err)
{
	const int64_t start_ns = fine_time_round(begin->time);
	const struct mark mark = {
		.thread_id = begin->thread_id,
		.end_thread_id = end->thread_id,
		.kind = begin->key ? "async" : "range",
		.start_ns = start_ns,
		.end_ns = start_ns + fine_time_between(begin->time, end->time),
		.category = text_of(begin->category),
		.name = text_of(begin->name),
	};

	return add_mark(rows, &mark, err);
}

int trace_rows_finish(struct trace_rows *rows, struct error *err)
{
	struct row_batch *const batches[] = { rows->marks, rows->counters, rows->flows,
					      rows->tasks };
	struct unpaired unpaired;
	int rc = trace_pairs_finish(rows->pairs, add_pair, rows, &unpaired, err);

	for (size_t i = 0; rc >= 0 && i < G_N_ELEMENTS(batches); i++)
		rc = row_batch_flush(batches[i], err);
	rows->omitted[NO_BEGIN] = unpaired.ends;
	rows->omitted[NO_END] = unpaired.begins;
	rows->omitted[NO_PARTNER] = unpaired.asynchronous;
	for (int i = 0; rc >= 0 && i < OMISSIONS; i++)
		if (rows->omitted[i])
			rc = sql_run_format(rows->db, err, "INSERT INTO loss VALUES (%Q, %lld, %Q)",
					    omissions[i].what, rows->omitted[i],
					    omissions[i].detail);
	if (rc < 0)
		return rc;
	return sql_run_format(rows->db, err,
			      "REPLACE INTO session VALUES ('trace_events_skipped', %lld)",
			      rows->other_events);
}

bool trace_rows_fit(const struct trace_rows *rows, int64_t shift_ns)
{
	return rows->earliest_ns + (__int128)shift_ns >= -IMPORT_MAX_TIME_NS &&
	       rows->latest_ns + (__int128)shift_ns <= IMPORT_MAX_TIME_NS;
}

int trace_rows_shift(struct trace_rows *rows, int64_t shift_ns, struct error *err)
{
	if (!shift_ns)
		return 0;
	return sql_run_format(rows->db, err,
			      "UPDATE mark SET start_ns = start_ns + %lld, end_ns = end_ns + %lld"
			      " WHERE rowid > %lld;"
			      "UPDATE counter SET time_ns = time_ns + %lld WHERE rowid > %lld;"
			      "UPDATE trace_flow SET at_ns = at_ns + %lld",
			      shift_ns, shift_ns, rows->marks_before, shift_ns,
			      rows->counters_before, shift_ns);
}
