/* The storage limit, and loading what a writer left. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "model/model.h"
#include "record/threads/records.h"
#include "scratch_session.h"

static void set_up(void)
{
	cr_redirect_stderr();
	make_scratch();
}

TestSuite(storage, .init = set_up, .fini = remove_scratch);

#define MIB (1LL << 20)
#define INTERVAL_NS (500 * NS_PER_MS)

struct filler {
	int64_t time_ns, value, novelty;
};

/* It has a field that no table has, as a later release's record might. */
static const struct record_type filler_type = {
	.name = "counter",
	.fields = (const struct record_field[]){ RECORD_FIELD(filler, time_ns, FIELD_TIME),
						 RECORD_FIELD(filler, value, FIELD_INT),
						 RECORD_FIELD(filler, novelty, FIELD_INT),
						 { 0 } },
};

static int64_t bytes_found;

static int add_size(const char *path G_GNUC_UNUSED, const struct stat *status,
		    int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	bytes_found += MAX(status->st_size, status->st_blocks * 512);
	return 0;
}

static int64_t bytes_under(const char *path)
{
	bytes_found = 0;
	nftw(path, add_size, 8, FTW_PHYS);
	return bytes_found;
}

static int64_t noise(GRand *random)
{
	return (int64_t)((uint64_t)g_rand_int(random) << 31 ^ g_rand_int(random));
}

/* An interval of one thread, and about 100 kB that does not compress. */
static int write_tick(struct session_writer *writer, GRand *random, int64_t tick)
{
	const struct thread_record thread = { .id = 1, .pid = 7, .tid = 7, .name = "worker" };
	const struct thread_time_record interval = {
		.thread_id = 1,
		.start_ns = tick * INTERVAL_NS,
		.end_ns = (tick + 1) * INTERVAL_NS,
		.running_ns = INTERVAL_NS,
	};

	session_write(writer, &thread_record_type, &thread);
	session_write(writer, &thread_time_record_type, &interval);
	for (int i = 0; i < 5500; i++)
		session_write(writer, &filler_type,
			      &(struct filler){ interval.start_ns, noise(random), noise(random) });
	if (session_segment_is_full(writer))
		return session_next_segment(writer, &failure);
	return session_flush(writer, &failure);
}

Test(storage, three_times_the_limit_never_passes_it_and_the_rest_opens)
{
	const int64_t limit = 8 * MIB, ticks = 270;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree char *path = NULL, *stranger = NULL, *name = NULL;
	struct session_writer *writer = start_session(limit, &path);
	g_autoptr(Model) model = NULL;
	int64_t first;

	stranger = g_build_filename(path, "raw", "notes", NULL);
	put_file(stranger, "mine", 4);
	session_set(writer, "start_ns", "0");
	session_count_loss(writer, "early", 3, "came in the first segment");
	for (int64_t tick = 0; tick < ticks; tick++) {
		MUST(write_tick(writer, random, tick));
		cr_assert_leq(bytes_under(path), limit, "tick %ld", tick);
	}
	cr_assert_gt(session_segment(writer), 3 * 12);
	MUST(session_close(writer, &failure));
	cr_assert(g_file_test(stranger, G_FILE_TEST_EXISTS));

	MUST(model_open(path, &model, &failure));
	cr_assert_eq(model_keep(model, &failure), -EFBIG);
	cr_assert(bytes_under(path) <= limit && bytes_under(path) > limit * 3 / 4);
	first = model_int(model->db, "start_ns", 0);
	cr_assert_gt(first, ticks * 2 / 3 * INTERVAL_NS);
	cr_assert_eq(sql_int(model->db, "SELECT running_ns FROM threads", 0),
		     ticks * INTERVAL_NS - first);
	cr_assert_str_eq(name = sql_text(model->db, "SELECT name FROM threads"), "worker");
	cr_assert_eq(sql_int(model->db, "SELECT count FROM losses WHERE what = 'early'", 0), 3);
	cr_assert_eq(sql_int(model->db, "SELECT count(*) FROM losses", 0), 2);
	cr_assert(sql_int(model->db, "SELECT 1 FROM losses WHERE detail LIKE '%to 135.000 s%'", 0));
}

Test(storage, after_a_failed_write_all_before_it_opens)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autofree char *path = NULL;
	struct session_writer *writer = start_session(0, &path);
	struct rlimit unlimited, small;
	g_autoptr(Model) model = NULL;
	int64_t flushed = 0;

	getrlimit(RLIMIT_FSIZE, &unlimited);
	small = (struct rlimit){ MIB, unlimited.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &small);
	while (write_tick(writer, random, flushed) == 0)
		flushed++;
	MUST(session_close(writer, &failure));
	setrlimit(RLIMIT_FSIZE, &unlimited);

	MUST(model_open(path, &model, &failure));
	cr_assert_gt(flushed, 5);
	cr_assert_eq(sql_int(model->db, "SELECT running_ns FROM threads", 0),
		     flushed * INTERVAL_NS);
	cr_assert(sql_int(model->db, "SELECT count FROM losses WHERE what = 'ended_early'", 0));
}

Test(storage, a_record_that_no_table_takes_is_counted)
{
	const struct record_type novel = { "novel\"; --", false, filler_type.fields };
	g_autofree char *path = NULL;
	struct session_writer *writer = start_session(0, &path);
	g_autoptr(Model) model = NULL;

	session_write(writer, &novel, &(struct filler){ 1, 2, 3 });
	session_write(writer, &novel, &(struct filler){ 4, 5, 6 });
	MUST(session_close(writer, &failure));
	MUST(model_open(path, &model, &failure));
	cr_assert_eq(
		sql_int(model->db, "SELECT count FROM losses WHERE what = 'unknown_records'", 0),
		2);
}
