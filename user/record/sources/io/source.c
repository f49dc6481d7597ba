/* With --osrt-event io: the totals of calls on each file and socket. */
#include "record/core/source.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "io_totals.h"
#include "record/core/kernel_sums.h"
#include "record/core/syscall_table.h"
#include "record/threads/objects.h"

#define IO_SUM_ENTRIES 131072
#define FILE_USE_ENTRIES 16384
/* A hook that read the clock in an epoch has long finished by this much after it. */
#define SETTLED_NS (200 * NS_PER_MS)

/* user/model/schema says what each field means. */
struct io_total_record {
	int64_t thread_id, time_ns, deleted, count, errors, bytes, total_ns, wait_ns;
	const char *object, *type, *call;
};

static const struct record_field io_total_fields[] = {
	RECORD_FIELD(io_total_record, thread_id, FIELD_ID),
	RECORD_FIELD(io_total_record, time_ns, FIELD_TIME),
	RECORD_FIELD(io_total_record, object, FIELD_TEXT),
	RECORD_FIELD(io_total_record, type, FIELD_TEXT),
	RECORD_FIELD(io_total_record, deleted, FIELD_INT),
	RECORD_FIELD(io_total_record, call, FIELD_TEXT),
	RECORD_FIELD(io_total_record, count, FIELD_INT),
	RECORD_FIELD(io_total_record, errors, FIELD_INT),
	RECORD_FIELD(io_total_record, bytes, FIELD_INT),
	RECORD_FIELD(io_total_record, total_ns, FIELD_INT),
	RECORD_FIELD(io_total_record, wait_ns, FIELD_INT),
	{ 0 },
};

static const struct record_type io_total_type = { "io_total", false, io_total_fields };

struct io_source {
	struct recording *recording;
	struct kernel_sums *sums;
	uint64_t open_epoch; /* the oldest whose sums may still grow */
};

static int plan(void *state G_GNUC_UNUSED, struct source_plan *plan,
		struct error *err G_GNUC_UNUSED)
{
	if (!plan->attach || !(plan->config->call_classes & 1U << CLASS_IO))
		return SOURCE_IDLE;
	plan_size_map(plan->attach, "io_sums", IO_SUM_ENTRIES);
	plan_size_map(plan->attach, "file_use_scratch", FILE_USE_ENTRIES);
	return SOURCE_ACTIVE;
}

static void start(void *state, struct recording *recording)
{
	struct io_source *io = state;

	io->recording = recording;
	io->sums = kernel_sums_new(recording->keeper, "io_sums", sizeof(struct io_sum));
	session_set(recording->writer, "trace_io", "1");
}

static const char *type_of(const struct object_event *object)
{
	switch (object->mode & S_IFMT) {
	case S_IFREG:
		/* Such as an eventfd, which some kernels call regular. */
		return object->is_rooted || object->names[0] != '[' ? "file" : "other";
	case S_IFDIR:
		return "directory";
	case S_IFBLK:
		return "disk";
	case S_IFCHR:
		return "device";
	case S_IFSOCK:
		return "socket";
	case S_IFIFO:
		return "pipe";
	default:
		return "other";
	}
}

static void write_gain(struct recording *recording, const struct thread *thread,
		       const struct io_sum *now, const struct io_sum *before)
{
	g_autofree char *object = object_name(&now->object);
	struct io_total_record record = {
		.thread_id = thread->id,
		.time_ns = recording_time(recording, thread->ledger.interval_ns),
		.object = object,
		.type = type_of(&now->object),
		.deleted = now->is_deleted,
		.call = syscall_name(now->syscall),
		.count = (int64_t)(now->count - before->count),
		.errors = (int64_t)(now->errors - before->errors),
		.bytes = (int64_t)(now->results - before->results),
		.total_ns = (int64_t)(now->total_ns - before->total_ns),
		.wait_ns = (int64_t)(now->wait_ns - before->wait_ns),
	};

	if (!syscall_moves_bytes(now->syscall))
		record.bytes = RECORD_NULL;
	if (syscall_traits(now->syscall).second_fd)
		record.wait_ns = RECORD_NULL;
	session_write(recording->writer, &io_total_type, &record);
}

static bool take_sum(void *context, const struct thread *thread, uint32_t number G_GNUC_UNUSED,
		     const void *sum, void *written)
{
	const struct io_source *io = context;
	const struct io_sum *now = sum;

	if (!now->epoch)
		return false;
	if (memcmp(now, written, offsetof(struct io_sum, epoch)) != 0)
		write_gain(io->recording, thread, now, written);
	memcpy(written, now, offsetof(struct io_sum, epoch));
	return thread->has_exited || now->epoch < io->open_epoch;
}

static void tick(void *state)
{
	struct io_source *io = state;

	io->open_epoch = (recording_now(io->recording) - SETTLED_NS) >> IO_EPOCH_BITS;
	if (!kernel_sums_read(io->sums, &io->recording->threads, take_sum, io))
		recording_count_loss(io->recording, "io_totals_unread", 1,
				     "the kernel's totals of files and sockets could not be read");
}

static void clear(void *state)
{
	struct io_source *io = state;

	g_clear_pointer(&io->sums, kernel_sums_free);
}

const struct source io_source = {
	.state_size = sizeof(struct io_source),
	.plan = plan,
	.start = start,
	.tick = tick,
	.clear = clear,
};
