/* Events made by hand, on their way through the collector into a session. */
#include <criterion/criterion.h>

#include "base/clock.h"
#include "model/model.h"
#include "record/collector/stages.h"
#include "record/core/source.h"
#include "record/stacks/preload.h"
#include "record/threads/dispatch.h"
#include "scratch_session.h"

#define NEW_EVENT_TYPE 1000
#define THREAD 1

static struct recording recording;
static char *session_dir;

static int start_nothing(struct recording *unused G_GNUC_UNUSED, struct error *err G_GNUC_UNUSED)
{
	return 0;
}

static void snapshot_nothing(struct recording *unused G_GNUC_UNUSED)
{
}

/* Times here are milliseconds since the recording's start. */
static uint64_t at(int64_t ms)
{
	return recording.start_ns + (uint64_t)(ms * NS_PER_MS);
}

/* The thread is running at `ms`, and says that it has spent its time so. */
static void report(int64_t ms, int64_t running_ms, int64_t waiting_ms)
{
	const struct thread_event event = {
		.header = { at(ms), THREAD, EVENT_THREAD, ms ? THREAD_SNAPSHOT : THREAD_BORN },
		.identity = { .pid = (__u32)getpid(),
			      .tid = (__u32)getpid(),
			      .start_ns = at(0),
			      .process_start = 1 },
		.since_ns = at(ms),
		.phase_ns = { [PHASE_RUNNING] = (__u64)(running_ms * NS_PER_MS),
			      [PHASE_WAITING] = (__u64)(waiting_ms * NS_PER_MS) },
	};

	dispatch_event(&recording, &event.header, sizeof(event));
}

static void send_wait(int64_t start_ms, int64_t end_ms, uint64_t stack_key, uint32_t flags)
{
	const struct off_cpu_event event = { .header = { at(end_ms), THREAD, EVENT_OFF_CPU, 0 },
					     .start_ns = at(start_ms),
					     .woken_ns = at(end_ms),
					     .end_ns = at(end_ms),
					     .stack_key = stack_key,
					     .flags = OFF_CPU_WAITED | OFF_CPU_LISTED | flags };

	dispatch_event(&recording, &event.header, sizeof(event));
}

static void begin(void)
{
	static const struct backend backend = { .name = "bpf",
						.uses_bpf = true,
						.start = start_nothing,
						.snapshot = snapshot_nothing };
	static const struct collect_config config = { .mode = MODE_SYSTEM, .options_text = "" };
	static const struct attach_plan plan;

	make_scratch();
	recording = (struct recording){ .config = &config,
					.plan = &plan,
					.backend = &backend,
					.writer = start_session(0, &session_dir),
					.preload = preload_new(-1, false, NULL) };
	MUST(recording_start(&recording, &failure));
	report(0, 0, 0);
}

/* Ends the recording, and compares its answer to a query. */
static void expect(const char *sql, const char *wanted)
{
	g_autoptr(Model) model = NULL;
	g_autofree char *answer = NULL;

	recording_finish(&recording);
	sources_clear(&recording);
	recording_clear(&recording);
	MUST(session_close(recording.writer, &failure));
	MUST(model_open(session_dir, &model, &failure));
	answer = sql_text(model->db, sql);
	cr_assert_str_eq(answer ?: "", wanted);
	g_free(session_dir);
}

static void expect_losses(const char *wanted)
{
	report(100, 100, 0);
	expect("SELECT group_concat(count || ' ' || what) FROM losses", wanted);
}

static void expect_clamped_ms(const char *wanted)
{
	expect("SELECT value / 1000000 FROM session WHERE key = 'clamped_ns'", wanted);
}

TestSuite(dispatch, .init = begin, .fini = remove_scratch);

static bool take_new_type(void *count, const struct event_header *event, size_t size G_GNUC_UNUSED)
{
	*(int *)count += event->type == NEW_EVENT_TYPE;
	return event->type == NEW_EVENT_TYPE;
}

Test(dispatch, a_new_type_reaches_its_source)
{
	static const struct source source = { .on_event = take_new_type };
	const struct event_header event = { at(1), THREAD, NEW_EVENT_TYPE, 0 };
	int count = 0;

	sources_add(&recording, &source, &count);
	dispatch_event(&recording, &event, sizeof(event));
	cr_assert_eq(count, 1);
	expect_losses("");
}

Test(dispatch, an_event_that_nothing_takes_is_a_loss)
{
	static const struct source source = { .on_event = take_new_type };
	static const __u16 types[] = { NEW_EVENT_TYPE + 1, EVENT_PROBE, EVENT_STACK };
	int count = 0;

	sources_add(&recording, &source, &count);
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		dispatch_event(&recording, &(struct event_header){ at(1), THREAD, types[i], 0 },
			       sizeof(struct event_header));
	expect_losses("3 unhandled_events");
}

Test(dispatch, an_event_before_its_thread_is_a_loss)
{
	const struct sample_event event = { .header = { at(1), THREAD + 1, EVENT_SAMPLE, 0 } };

	dispatch_event(&recording, &event.header, sizeof(event));
	expect_losses("1 unclaimed_events");
}

Test(dispatch, an_event_before_its_stack_is_a_loss)
{
	send_wait(1, 2, 42, 0);
	expect_losses("1 order_of_stacks");
}

Test(dispatch, an_event_before_its_object_is_a_loss)
{
	send_wait(1, 2, 0, OFF_CPU_HAS_OBJECT);
	expect_losses("1 order_of_objects");
}

Test(dispatch, waits_that_overlap_are_a_loss)
{
	send_wait(1, 5, 0, 0);
	send_wait(5, 8, 0, 0);
	send_wait(7, 9, 0, 0);
	expect_losses("1 order_of_waits");
}

Test(dispatch, totals_that_add_up_are_not_clamped)
{
	report(10, 4, 6);
	report(20, 5, 15);
	expect_clamped_ms("0");
}

Test(dispatch, time_that_is_missing_is_clamped_once)
{
	report(10, 4, 3);
	report(20, 5, 12);
	expect_clamped_ms("3");
}

Test(dispatch, a_total_that_shrinks_is_clamped_in_both_phases)
{
	report(10, 4, 6);
	report(20, 2, 18);
	expect_clamped_ms("4");
}
