/* Deriving and narrowing, on models whose truth is known by construction. */
#include <errno.h>

#include "analyze/part.h"
#include "base/clock.h"
#include "model/derive/derive.h"
#include "scratch_session.h"

TestSuite(model, .init = make_scratch, .fini = remove_scratch);

#define MS "000000"

static struct model *derived_from(const char *sql)
{
	struct model *model;

	MUST(model_create(&model, &failure));
	MUST(sql_run(model->db,
		     "INSERT INTO process (id, pid, name) VALUES (1, 10, 'app'), (2, 20, 'other');"
		     "INSERT INTO thread (id, process_id, pid, tid, name) VALUES "
		     "(1, 1, 10, 10, 'main'), (2, 1, 10, 11, 'worker'), (3, 2, 20, 20, 'other')",
		     &failure));
	MUST(sql_run(model->db, sql, &failure));
	MUST(model_derive(model, &failure));
	MUST(model_complete(model, &failure));
	return model;
}

/* Rows are joined by "; ", and values by a space. */
static void expect(sqlite3 *db, const char *sql, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc;

	MUST(sql_prepare(db, sql, &rows, &failure));
	while ((rc = sql_step(rows, &failure)) > 0)
		for (int i = 0; i < sqlite3_column_count(rows); i++)
			g_string_append_printf(text, "%s%s",
					       i	   ? " "
					       : text->len ? "; "
							   : "",
					       (const char *)sqlite3_column_text(rows, i) ?: "-");
	MUST(rc);
	cr_expect_str_eq(text->str, expected, "%s\n gave: %s\n not:  %s", sql, text->str, expected);
}

#define INTERVALS \
	"INSERT INTO thread_time (thread_id, start_ns, end_ns, running_ns, runnable_ns, waiting_ns) "
#define OFF_CPU                                                                                \
	"INSERT INTO off_cpu (thread_id, start_ns, woken_ns, end_ns, kind, stack_id, listed, " \
	"wait_weight_ns, queue_weight_ns) "
#define TOTALS \
	"INSERT INTO wait_total (thread_id, time_ns, kind, count, total_ns, max_ns, short_ns) "
#define SAMPLES "INSERT INTO sample (thread_id, time_ns, event, weight, stack_id) "
#define BY_STACK                                                                            \
	"SELECT state, stack_id, sum(total_ns), estimated FROM stack_times WHERE tid = 10 " \
	"GROUP BY 1, 2, 4"

/* Runs, sleeps from 400 to 1300, is queued until 1400, then runs between short waits. */
static const char busy_thread[] = INTERVALS
	"VALUES (1, 0, 1000, 400, 0, 600), (1, 1000, 2000, 300, 200, 500), "
	"(2, 0, 2000, 2000, 0, 0), (3, 1500, 2000, 500, 0, 0);" OFF_CPU
	"VALUES (1, 400, 1300, 1400, 'sleep', 1, 1, 0, 0), (1, 1500, 1510, 1520, 'io', 2, 0, 30, 0),"
	"(1, 1600, 1610, 1620, 'io', 3, 0, 10, 50);" TOTALS
	"VALUES (1, 1000, 'sleep', 1, 900, 900, 0), (1, 1000, 'io', 16, 160, 10, 160), "
	"(1, 1000, 'poll', 4, 40, 10, 40);" SAMPLES
	"VALUES (1, 100, 'cpu-clock', 100, 4), (1, 200, 'cpu-clock', 100, 4), "
	"(1, 250, 'cycles', 9999, 9), (1, 300, 'cpu-clock', 200, 5), (1, 1700, 'cpu-clock', 100, 6);"
	"INSERT INTO mark (thread_id, kind, name, start_ns, end_ns) VALUES "
	"(1, 'range', 'step', 0, 200), (1, 'range', 'step', 100, 400), "
	"(1, 'range', 'nap', 500, 600), (1, 'range', 'nap', 1100, 1350), "
	"(1, 'range', 'tail', 1900, NULL)";

Test(model, listed_time_is_exact_and_the_rest_follows_the_samples)
{
	g_autoptr(Model) model = derived_from(busy_thread);

	expect(model->db, BY_STACK,
	       "io 2 120 1; io 3 40 1; poll - 40 1; runnable 1 100 0; runnable 3 100 1; "
	       "running 4 200 1; running 5 200 1; running 6 300 1; sleep 1 900 0");
	expect(model->db,
	       "SELECT time_ns, total_ns FROM stack_times WHERE state = 'sleep' ORDER BY 1",
	       "400 600; 1000 300");
	expect(model->db, "SELECT pid, start_ns, end_ns FROM processes", "10 0 2000; 20 1500 2000");
}

Test(model, a_long_wait_that_is_not_listed_keeps_its_kind_and_stack)
{
	g_autoptr(Model) model = derived_from(
		INTERVALS
		"VALUES (1, 0, 100, 10, 0, 90), (1, 100, 200, 0, 0, 100), "
		"(1, 200, 300, 40, 0, 60);" OFF_CPU
		"VALUES (1, 10, 250, 250, 'io', 7, 0, 240, 0);" TOTALS
		"VALUES (1, 200, 'io', 1, 240, 240, 240), (1, 200, 'poll', 1, 10, 10, 10)");

	expect(model->db, BY_STACK, "io 7 240 1; poll - 10 1; running - 50 1");
	expect(model->db, "SELECT time_ns FROM stack_times WHERE state = 'poll'", "200");
}

Test(model, preemptions_without_a_stack_follow_the_sampled_ones)
{
	g_autoptr(Model) model =
		derived_from(INTERVALS "VALUES (1, 0, 100, 70, 30, 0);" OFF_CPU
				       "VALUES (1, 10, 10, 20, 'runnable', NULL, 1, 0, 0), "
				       "(1, 30, 30, 50, 'runnable', 7, 1, 0, 30)");

	expect(model->db, BY_STACK, "runnable 7 20 0; runnable 7 10 1; running - 70 1");
}

Test(model, a_long_interval_is_split_into_seconds)
{
	g_autoptr(Model) model = derived_from(
		INTERVALS "VALUES (1, 0, 3500" MS ", 500" MS ", 0, 3000" MS ");" OFF_CPU
			  "VALUES (1, 0, 3000" MS ", 3000" MS ", 'sleep', 1, 1, 0, 0)");

	expect(model->db,
	       "SELECT time_ns / 1" MS ", state, total_ns / 1" MS " FROM stack_times ORDER BY 1",
	       "0 sleep 1000; 1000 sleep 1000; 2000 sleep 1000; 3000 running 500");
}

Test(model, only_a_wait_that_never_ended_is_closed_at_the_end)
{
	g_autoptr(Model) model = derived_from(
		INTERVALS "VALUES (1, 0, 100, 40, 0, 60), (1, 100, 200, 0, 0, 100), "
			  "(2, 0, 100, 90, 0, 10), (2, 100, 200, 95, 0, 5);" TOTALS
			  "VALUES (2, 100, 'io', 1, 15, 15, 15);"
			  "INSERT INTO open_wait (thread_id, start_ns, kind, syscall, stack_id, "
			  "threshold_ns, as_syscall) VALUES (1, 40, 'sleep', 'pause', 1, 50, 1), "
			  "(2, 90, 'io', 'read', 2, 50, 1)");

	expect(model->db, "SELECT tid, start_ns, end_ns, kind, unfinished FROM waits",
	       "10 40 200 sleep 1");
	expect(model->db, "SELECT tid, kind, count, total_ns FROM wait_totals",
	       "10 sleep 1 160; 11 io 1 15");
	expect(model->db, "SELECT name, end_ns, result FROM syscalls", "pause 200 -");
	expect(model->db, "SELECT name, count, total_ns FROM syscall_totals", "pause 1 160");
}

Test(model, stacks_have_inlined_frames_and_addresses_where_names_are_missing)
{
	g_autoptr(Model) model = derived_from(
		"INSERT INTO module (id, name, kernel) VALUES (1, '[kernel]', 1), "
		"(2, 'libc.so.6', 0), (3, 'app', 0);"
		"INSERT INTO location (id, module_id, address) VALUES (1, 1, 1), (2, 2, 4660), (3, 3, 3);"
		"INSERT INTO symbol (location_id, level, function, file, line, inlined) VALUES "
		"(1, 0, 'schedule', NULL, NULL, 0), (3, 0, 'helper', 'a.c', 3, 1), "
		"(3, 1, 'main', 'a.c', 9, 0);"
		"INSERT INTO trace (id, status, depth, locations) VALUES (5, 'complete', 3, '[1,2,3,99]')");

	expect(model->db, "SELECT position, function, line, inlined, kernel FROM stack_frames",
	       "0 schedule - 0 1; 1 libc.so.6+0x1234 - 0 0; 2 helper 3 1 0; 3 main 9 0 0; "
	       "4 [unknown] - 0 0");
	expect(model->db, "SELECT leaf, innermost, function FROM site",
	       "libc.so.6+0x1234 helper main");
}

static struct model *narrowed(struct model_filter filter)
{
	struct model *model = derived_from(busy_thread);

	MUST(model_narrow(model, &filter, &failure));
	return model;
}

#define TIMES "SELECT tid, start_ns, end_ns, running_ns, runnable_ns, waiting_ns FROM threads"

Test(model, narrowing_to_threads_leaves_their_figures_alone)
{
	g_autoptr(Model) by_name = narrowed((struct model_filter){ .thread = "ma*" });
	g_autoptr(Model) by_pid = narrowed((struct model_filter){ .pids = "20" });

	expect(by_name->db, TIMES, "10 0 2000 700 200 1100");
	expect(by_name->db, "SELECT sum(total_ns) FROM stack_times", "2000");
	cr_expect_eq(model_int(by_name->db, "apportioned", 0), 0);
	expect(by_pid->db, "SELECT name, (SELECT count(*) FROM samples) FROM processes", "other 0");
}

Test(model, narrowing_to_a_span_cuts_listed_waits_exactly)
{
	g_autoptr(Model) model = narrowed((struct model_filter){ .from_ns = 250, .to_ns = 1350 });

	expect(model->db, TIMES, "10 250 1350 150 50 900; 11 250 1350 1100 0 0");
	expect(model->db, BY_STACK, "runnable 1 50 0; running 5 150 1; sleep 1 900 0");
	expect(model->db, "SELECT kind, count, total_ns FROM wait_totals", "sleep 1 900");
	expect(model->db, "SELECT start_ns, end_ns FROM marks", "250 400; 500 600; 1100 1350");
	cr_expect_eq(model_int(model->db, "apportioned", 0), 1);
}

Test(model, narrowing_to_a_range_joins_all_its_spans)
{
	g_autoptr(Model) step = narrowed((struct model_filter){ .range = "step" });
	g_autoptr(Model) nap = narrowed((struct model_filter){ .range = "nap" });
	g_autoptr(Model) tail = narrowed((struct model_filter){ .range = "tail", .pids = "10" });

	expect(step->db, BY_STACK, "running 4 200 1; running 5 200 1");
	expect(nap->db, "SELECT start_ns, end_ns FROM waits", "500 600; 1100 1300");
	expect(nap->db, TIMES, "10 500 1350 0 50 300; 11 500 1350 350 0 0");
	expect(tail->db, "SELECT kind, total_ns FROM wait_totals", "io 25; poll 7");
}

Test(model, a_filter_that_passes_nothing_is_refused)
{
	const struct model_filter filters[] = {
		{ .thread = "nobody" }, { .pids = "5" }, { .range = "none" }, { .from_ns = 9000 }
	};

	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		g_autoptr(Model) model = derived_from(busy_thread);

		cr_expect_lt(model_narrow(model, &filters[i], &failure), 0);
		cr_expect(strstr(failure.message, "; "), "%s", failure.message);
	}
}

Test(model, a_narrowed_model_is_saved_as_it_is_seen)
{
	g_autoptr(Model) model = narrowed((struct model_filter){ .to_ns = 400, .thread = "10" });
	g_autofree char *path = g_build_filename(scratch_dir, "part.db", NULL);
	g_autoptr(Model) saved = NULL;

	MUST(model_save(model, path, &failure));
	MUST(model_open(path, &saved, &failure));
	expect(saved->db, TIMES, "10 0 400 400 0 0");
}

Test(model, a_copy_of_a_narrowed_model_can_be_narrowed_again)
{
	g_autoptr(Model) model = narrowed((struct model_filter){ .range = "nap" });
	g_autoptr(Model) copy = NULL;

	MUST(model_copy(model, &copy, &failure));
	MUST(model_narrow(copy, &(struct model_filter){ .from_ns = 50, .to_ns = 700 }, &failure));
	expect(copy->db, TIMES, "10 550 1200 0 0 150; 11 550 1200 150 0 0");
}

/* The parts need not agree with each other, as after lost events. */
static char *random_thread(GRand *random)
{
	static const char *const kinds[] = { "sleep", "io", "lock", "runnable" };
	GString *sql = g_string_new(NULL);
	int64_t now = 0;

	for (int i = 0; i < 30; i++) {
		int64_t a = g_rand_int_range(random, 0, 900000007),
			b = g_rand_int_range(random, 0, 99);
		int64_t c = g_rand_int_range(random, 1, 900000007),
			at = now + g_rand_int(random) % c;
		const char *kind = kinds[g_rand_int_range(random, 0, 4)];

		g_string_append_printf(sql, INTERVALS "VALUES (1, %ld, %ld, %ld, %ld, %ld);", now,
				       now + a + b + c, a, b, c);
		g_string_append_printf(
			sql, OFF_CPU "VALUES (1, %ld, %ld, %ld, '%s', %ld, %d, %ld, 7);", at,
			at + a, at + a + b, kind, b % 5, g_rand_boolean(random), c);
		g_string_append_printf(sql, TOTALS "VALUES (1, %ld, '%s', 3, %ld, 1, %ld);", now,
				       kind, c, c / (b + 1));
		for (int64_t k = 0; k < b % 4; k++)
			g_string_append_printf(sql, SAMPLES "VALUES (1, %ld, 'cpu-clock', 3, %ld);",
					       at + k, k);
		now += a + b + c;
	}
	return g_string_free(sql, false);
}

Test(model, time_by_stack_always_adds_up)
{
	static const char differences[] =
		"SELECT running_ns - total(total_ns) FILTER (WHERE state = 'running'), "
		"runnable_ns - total(total_ns) FILTER (WHERE state = 'runnable'), "
		"waiting_ns - total(total_ns) FILTER (WHERE state NOT LIKE 'runn%'), "
		"t.end_ns - t.start_ns - running_ns - runnable_ns - waiting_ns, "
		"min(total_ns) > 0, max(s.end_ns - s.time_ns) <= 1e9 "
		"FROM thread t JOIN stack_time s ON s.thread_id = t.id";

	for (uint32_t seed = 1; seed <= 25; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autofree char *sql = random_thread(random);
		g_autoptr(Model) model = derived_from(sql);
		struct model_filter filter = { .from_ns = g_rand_int(random) };

		filter.to_ns = filter.from_ns + 1 + g_rand_int(random);
		expect(model->db, differences, "0.0 0.0 0.0 0 1 1");
		MUST(model_narrow(model, &filter, &failure));
		expect(model->db, differences, "0.0 0.0 0.0 0 1 1");
	}
}

Test(model, a_span_has_one_split_as_a_mark_and_as_a_filter)
{
	static const char marked[] =
		"SELECT format('%d %d %d', sum(total_ns * (state = 'running')), "
		"sum(total_ns * (state = 'runnable')), sum(total_ns * (state NOT LIKE 'runn%'))) "
		"FROM range_state";

	for (uint32_t seed = 1; seed <= 25; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autofree char *thread = random_thread(random);
		const int64_t from = g_rand_int(random), to = from + 1 + g_rand_int(random);
		g_autofree char *sql = g_strdup_printf(
			"%s INSERT INTO mark (thread_id, kind, name, start_ns, end_ns) "
			"VALUES (1, 'range', 'r', %ld, %ld)",
			thread, from, to);
		g_autoptr(Model) whole = derived_from(sql), cut = derived_from(sql);
		g_autofree char *split = NULL;

		MUST(parts_require(whole, "mark_totals", &failure));
		split = sql_text(whole->db, marked);
		MUST(model_narrow(cut, &(struct model_filter){ .from_ns = from, .to_ns = to },
				  &failure));
		expect(cut->db, "SELECT running_ns, runnable_ns, waiting_ns FROM threads", split);
	}
}

Test(model, a_span_of_the_whole_run_keeps_the_recorded_totals)
{
	static const char totals[] =
		"SELECT format('%d %d %d', running_ns, runnable_ns, waiting_ns) "
		"FROM threads WHERE tid = 10";

	for (uint32_t seed = 1; seed <= 25; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autofree char *sql = random_thread(random);
		g_autoptr(Model) model = derived_from(sql);
		g_autofree char *recorded = sql_text(model->db, totals);

		MUST(model_narrow(model, &(struct model_filter){ .to_ns = 1000 * NS_PER_S },
				  &failure));
		expect(model->db, totals, recorded);
	}
}
