/* What makes a busy run's answer quick must leave it the same. */
#include "base/clock.h"
#include "base/time_sort.h"
#include "model/derive/derive.h"
#include "record/threads/records.h"
#include "scratch_session.h"

TestSuite(busy_run, .init = make_scratch, .fini = remove_scratch);

#define COUNT_TO(n) \
	"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < " #n ") "
#define EPOCH_NS 1700000000000000000LL

static struct model *derived_from(const char *sql)
{
	struct model *model;

	MUST(model_create(&model, &failure));
	MUST(sql_run(
		model->db,
		"INSERT INTO process (id, pid) VALUES (1, 10);"
		"INSERT INTO thread (id, process_id, pid, tid) VALUES (1, 1, 10, 10), (2, 1, 10, 11)",
		&failure));
	MUST(sql_run(model->db, sql, &failure));
	MUST(model_derive(model, &failure));
	return model;
}

/* For g_free. */
static char *answer_of(struct model *model, const char *sql)
{
	GString *text = g_string_new(NULL);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc;

	MUST(sql_prepare(model->db, sql, &rows, &failure));
	while ((rc = sql_step(rows, &failure)) > 0)
		for (int i = 0; i < sqlite3_column_count(rows); i++)
			g_string_append_printf(text, "%d:%s ", sqlite3_column_type(rows, i),
					       sql_column_text(rows, i));
	MUST(rc);
	cr_assert(text->len, "no rows: %s", sql);
	return g_string_free(text, false);
}

static void expect_same(struct model *a, struct model *b, const char *sql)
{
	g_autofree char *first = answer_of(a, sql), *second = answer_of(b, sql);

	cr_expect(strcmp(first, second) == 0, "%s\n%.300s\n%.300s", sql, first, second);
}

Test(busy_run, waits_in_memory_answer_as_those_in_a_table)
{
	static const char rows[] = COUNT_TO(
		600) "INSERT INTO off_cpu (thread_id, start_ns, woken_ns, end_ns, cpu, kind, object, listed, waker_tid)"
		     " SELECT 3 - i % 3, i * 7 % 600 * 10, i * 7 % 600 * 10 + 4, i * 7 % 600 * 10 + 5, nullif(i % 4, 0),"
		     " iif(i % 5, 'io', 'sleep'), nullif('f' || (i % 7), 'f0'), i % 2, nullif(i % 9, 0) FROM n";
	static const char changes[] =
		"DELETE FROM off_cpu WHERE start_ns % 70 = 0;"
		"UPDATE off_cpu SET object = NULL, start_ns = 7000 - start_ns + 1 WHERE thread_id = 2 AND listed;"
		"UPDATE off_cpu SET cpu = 9 WHERE rowid IN (SELECT rowid FROM off_cpu WHERE waker_tid = 3);"
		"INSERT INTO off_cpu (thread_id, start_ns, kind) VALUES (1, 15, 'poll'), (0, 5, NULL), (1, NULL, 'io')";
	static const char *const clauses[] = {
		"ORDER BY thread_id, start_ns",
		"ORDER BY thread_id DESC, start_ns",
		"WHERE thread_id = 1 ORDER BY start_ns DESC",
		"WHERE thread_id IN (2, 1, 8) AND start_ns > 100 ORDER BY start_ns, thread_id",
		"WHERE thread_id = 3 AND start_ns = 30",
		"WHERE thread_id = 3 AND start_ns > 30 AND start_ns < 300 ORDER BY start_ns",
		"WHERE thread_id = 3 AND start_ns BETWEEN 30 AND 300 ORDER BY start_ns DESC",
		"WHERE thread_id = 3.0 AND start_ns >= 29.5 AND start_ns < 300.5 ORDER BY start_ns",
		"WHERE thread_id = 1 AND start_ns <= 50 ORDER BY start_ns",
		"WHERE thread_id = 2 AND start_ns = (SELECT max(start_ns) FROM off_cpu WHERE thread_id = 2 AND start_ns < 999)",
		"WHERE thread_id = 1 AND start_ns > NULL OR thread_id = 0",
	};
	g_autoptr(Model) stored = derived_from(rows), tabled = derived_from(rows);

	MUST(model_complete(tabled, &failure));
	cr_assert(stored->off_cpu && !tabled->off_cpu);
	MUST(sql_run(stored->db, changes, &failure));
	MUST(sql_run(tabled->db, changes, &failure));
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
			g_autofree char *sql = g_strconcat(
				"SELECT thread_id, start_ns, woken_ns, cpu, kind, object, listed, waker_tid FROM off_cpu ",
				clauses[i], NULL);

			expect_same(stored, tabled, sql);
		}
		MUST(model_complete(stored, &failure));
	}
}

/* The waker is sampled once in each wait: 40% of the time at 10 stacks, and the rest at 60. */
Test(busy_run, small_estimated_causes_are_sampled_without_bias)
{
	g_autoptr(Model) model = derived_from(COUNT_TO(
		1000) "INSERT INTO thread_time (thread_id, start_ns, end_ns, running_ns, runnable_ns, waiting_ns)"
		      " SELECT id, i * 1e9, (i + 1) * 1e9, (id = 2) * 1e9, 0, (id = 1) * 1e9 FROM n, thread;" COUNT_TO(
			      100000) "INSERT INTO off_cpu (thread_id, start_ns, woken_ns, end_ns, kind, listed, waker_kind, waker_id)"
				      " SELECT 1, i * 1e7, (i + 1) * 1e7, (i + 1) * 1e7, 'barrier', 1, 'thread', 2 FROM n;" COUNT_TO(
					      100000) "INSERT INTO sample (thread_id, time_ns, event, weight, stack_id)"
						      " SELECT 2, i * 1e7 + 5e6, 'cpu-clock', 1e7, iif(i % 100 < 40, 1 + i % 10, i % 100) FROM n");
	sqlite3 *db = model->db;

	cr_expect_eq(sql_int(db, "SELECT sum(total_ns) FROM cause WHERE cause_id = 2", 0),
		     1000 * NS_PER_S);
	cr_expect_lt(sql_int(db, "SELECT count(*) FROM cause", 0), 41000);
	cr_expect_eq(sql_int(db, "SELECT count(*) FROM cause WHERE NOT estimated", -1), 0);
	cr_expect_eq(sql_int(db, "SELECT sum(total_ns) FROM cause WHERE cause_stack_id <= 10", 0),
		     400 * NS_PER_S);
	cr_expect_eq(sql_int(db,
			     "SELECT count(*) FROM (SELECT 1 FROM cause WHERE cause_stack_id > 10"
			     " GROUP BY cause_stack_id HAVING sum(total_ns) BETWEEN 8e9 AND 12e9)",
			     0),
		     60);
}

static void write_interval(struct session_writer *writer, int64_t id, int64_t start_ns,
			   int64_t length_ns, int64_t waiting_ns)
{
	const struct thread_time_record interval = { .thread_id = id,
						     .start_ns = start_ns,
						     .end_ns = start_ns + length_ns,
						     .running_ns = length_ns - waiting_ns,
						     .waiting_ns = waiting_ns };

	session_write(writer, &thread_time_record_type, &interval);
}

/* `object` does not compress, which makes raw/ large enough. */
static void write_wait(struct session_writer *writer, int64_t id, int64_t start_ns,
		       int64_t length_ns)
{
	g_autofree char *object = g_compute_checksum_for_data(
		G_CHECKSUM_SHA512, (const guchar *)&start_ns, sizeof(start_ns));
	const struct off_cpu_record wait = { .thread_id = id,
					     .start_ns = start_ns,
					     .woken_ns = start_ns + length_ns,
					     .end_ns = start_ns + length_ns,
					     .kind = "io",
					     .object = object,
					     .listed = 1 };

	session_write(writer, &off_cpu_record_type, &wait);
}

/* For 140 s, thread 1 waits for half of each millisecond. Thread 2 makes one wait, written last. */
static char *long_session(void)
{
	char *path;
	struct session_writer *writer = start_session(0, &path);

	session_set(writer, "start_ns", "%lld", EPOCH_NS);
	session_write(writer, &process_record_type, &(struct process_record){ .id = 1, .pid = 10 });
	for (int64_t id = 1; id <= 2; id++)
		session_write(
			writer, &thread_record_type,
			&(struct thread_record){
				.id = id, .process_id = 1, .pid = 10, .tid = 9 + id, .exited = 1 });
	for (int64_t ms = 0; ms < 140000; ms++) {
		write_wait(writer, 1, EPOCH_NS + ms * NS_PER_MS, NS_PER_MS / 2);
		if (ms % 500 == 499)
			write_interval(writer, 1, EPOCH_NS + (ms - 499) * NS_PER_MS,
				       500 * NS_PER_MS, 250 * NS_PER_MS);
	}
	write_wait(writer, 2, EPOCH_NS + 1, 140 * NS_PER_S - 1);
	write_interval(writer, 2, EPOCH_NS, 140 * NS_PER_S, 140 * NS_PER_S - 1);
	session_set(writer, "end_ns", "%lld", EPOCH_NS + 140 * NS_PER_S);
	MUST(session_close(writer, &failure));
	return path;
}

Test(busy_run, a_span_of_a_long_recording_reads_only_its_part)
{
	const struct model_filter span = { .from_ns = 70100 * NS_PER_MS,
					   .to_ns = -68900 * NS_PER_MS };
	const struct model_request request = { .filter = &span };
	g_autofree char *path = long_session();
	g_autoptr(Model) part = NULL, whole = NULL, again = NULL;

	MUST(model_open_for(path, &request, &part, &failure));
	cr_expect_eq(sql_int(part->db, "SELECT count(*) FROM off_cpu", 0), 11001 + 1);
	MUST(model_open(path, &whole, &failure));
	cr_expect_eq(sql_int(whole->db, "SELECT count(*) FROM off_cpu", 0), 140000 + 1);
	MUST(model_open_for(path, &request, &again, &failure));
	cr_expect_eq(sql_int(again->db, "SELECT count(*) FROM off_cpu", 0), 140000 + 1);

	MUST(model_narrow(part, &span, &failure));
	MUST(model_narrow(whole, &span, &failure));
	cr_expect_eq(sql_int(part->db, "SELECT sum(waiting_ns) FROM threads", 0), 1500 * NS_PER_MS);
	expect_same(part, whole, "SELECT * FROM threads");
	expect_same(part, whole, "SELECT * FROM waits ORDER BY tid, start_ns");
	expect_same(part, whole, "SELECT * FROM wait_totals");
	expect_same(part, whole, "SELECT * FROM stack_times ORDER BY tid, time_ns, state");
}

Test(busy_run, sorting_by_time_is_stable_over_any_range)
{
	struct item {
		int64_t time, number;
	};

	for (int bits = 1; bits <= 64; bits += 9) {
		g_autoptr(GArray) items = g_array_new(false, false, sizeof(struct item));
		const struct item *at;
		int64_t sum = 0;

		for (int64_t i = 0; i < 5000; i++)
			g_array_append_val(
				items,
				((struct item){ (int64_t)((uint64_t)i * 0x9e3779b97f4a7c15ULL) >>
							(64 - bits),
						i }));
		sort_by_time(items);
		at = (struct item *)items->data;
		for (guint i = 0; i < items->len; sum += at[i++].number)
			cr_assert(
				!i || at[i - 1].time < at[i].time ||
				(at[i - 1].time == at[i].time && at[i - 1].number < at[i].number));
		cr_assert_eq(sum, 5000 * 4999 / 2);
	}
}
