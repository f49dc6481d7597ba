#include "record/sources/openmp/regions.h"

/* More than all of a machine's threads could have open. Beyond it, ends must have been missed. */
#define MAX_OPEN_REGIONS 4096

/* model/schema/43-openmp.sql says what the fields mean. */
struct region_record {
	int64_t id, thread_id, start_ns, end_ns, threads, imbalance_ns, stack_id, site_stack_id;
	int64_t level, unfinished;
};

struct member_record {
	int64_t region_id, thread_id, start_ns, end_ns, waited_ns;
};

struct unlisted_record {
	int64_t thread_id, time_ns, site_stack_id, count, total_ns;
};

static const struct record_field region_fields[] = {
	RECORD_FIELD(region_record, id, FIELD_TIME),
	RECORD_FIELD(region_record, thread_id, FIELD_TIME),
	RECORD_FIELD(region_record, start_ns, FIELD_TIME),
	RECORD_FIELD(region_record, end_ns, FIELD_TIME),
	RECORD_FIELD(region_record, threads, FIELD_INT),
	RECORD_FIELD(region_record, imbalance_ns, FIELD_INT),
	RECORD_FIELD(region_record, stack_id, FIELD_ID),
	RECORD_FIELD(region_record, site_stack_id, FIELD_ID),
	RECORD_FIELD(region_record, level, FIELD_INT),
	RECORD_FIELD(region_record, unfinished, FIELD_INT),
	{ 0 },
};

static const struct record_field member_fields[] = {
	RECORD_FIELD(member_record, region_id, FIELD_TIME),
	RECORD_FIELD(member_record, thread_id, FIELD_TIME),
	RECORD_FIELD(member_record, start_ns, FIELD_TIME),
	RECORD_FIELD(member_record, end_ns, FIELD_TIME),
	RECORD_FIELD(member_record, waited_ns, FIELD_INT),
	{ 0 },
};

static const struct record_field unlisted_fields[] = {
	RECORD_FIELD(unlisted_record, thread_id, FIELD_TIME),
	RECORD_FIELD(unlisted_record, time_ns, FIELD_TIME),
	RECORD_FIELD(unlisted_record, site_stack_id, FIELD_ID),
	RECORD_FIELD(unlisted_record, count, FIELD_INT),
	RECORD_FIELD(unlisted_record, total_ns, FIELD_INT),
	{ 0 },
};

static const struct record_type region_type = { "parallel_region", false, region_fields };
static const struct record_type member_type = { "region_member", false, member_fields };
static const struct record_type unlisted_type = { "unlisted_region", false, unlisted_fields };

static void region_free(gpointer region)
{
	g_array_unref(((struct region *)region)->members);
	g_free(region);
}

void regions_init(struct regions *regions, struct recording *recording, int64_t *last_id)
{
	regions->recording = recording;
	regions->last_id = last_id;
	regions->open = g_ptr_array_new_with_free_func(region_free);
}

void regions_clear(struct regions *regions)
{
	g_clear_pointer(&regions->open, g_ptr_array_unref);
}

static struct region_member *member_at(const struct region *region, guint index)
{
	return &g_array_index(region->members, struct region_member, index);
}

struct region_member *region_member(const struct region *region, uint32_t thread_id)
{
	for (guint i = 0; i < region->members->len; i++) {
		if (member_at(region, i)->thread_id == thread_id)
			return member_at(region, i);
	}
	return NULL;
}

static int64_t site_stack(const struct regions *regions, const struct thread *thread, uint64_t site)
{
	return stacks_resolve_addresses(regions->recording->stacks, thread->process->pid, &site, 1);
}

struct region *regions_open(struct regions *regions, const struct thread *opener, uint64_t time_ns,
			    uint64_t site)
{
	struct region *region = g_new(struct region, 1);

	*region = (struct region){ .process_id = opener->process->id,
				   .opener_id = opener->id,
				   .start_ns = time_ns,
				   .site_stack_id = site_stack(regions, opener, site),
				   .level = 1,
				   .members = g_array_new(false, false,
							  sizeof(struct region_member)) };
	if (regions->open->len == MAX_OPEN_REGIONS)
		regions_close(regions, regions->open->pdata[0], time_ns, false);
	for (guint i = 0; i < regions->open->len; i++)
		region->level += region_member(regions->open->pdata[i], opener->id) &&
				 ((struct region *)regions->open->pdata[i])->level == region->level;
	g_ptr_array_add(regions->open, region);
	return region;
}

void region_enter(struct region *region, uint32_t thread_id, uint64_t time_ns)
{
	struct region_member member = { .thread_id = thread_id, .start_ns = time_ns };

	if (!region_member(region, thread_id))
		g_array_append_val(region->members, member);
}

/* Each member has waited until the last one arrived. The barrier's own time is left out. */
static void add_waits(struct region *region)
{
	uint64_t last_ns = 0;

	for (guint i = 0; i < region->members->len; i++)
		last_ns = MAX(last_ns, member_at(region, i)->arrival_ns);
	for (guint i = 0; i < region->members->len; i++) {
		struct region_member *member = member_at(region, i);

		member->waited_ns += member->arrival_ns ? last_ns - member->arrival_ns : 0;
	}
}

void region_arrive(struct region *region, uint32_t thread_id, uint64_t time_ns)
{
	struct region_member *member = region_member(region, thread_id);

	if (!member)
		return;
	if (member->arrival_ns) {
		add_waits(region);
		for (guint i = 0; i < region->members->len; i++)
			member_at(region, i)->arrival_ns = 0;
	}
	member->arrival_ns = time_ns;
}

void regions_close(struct regions *regions, struct region *region, uint64_t time_ns,
		   bool is_finished)
{
	struct recording *recording = regions->recording;
	bool knows_waits = !region->hides_waits && region->members->len;
	struct region_record record = {
		.id = ++*regions->last_id,
		.thread_id = region->opener_id,
		.start_ns = recording_time(recording, region->start_ns),
		.end_ns = recording_time(recording, MAX(time_ns, region->start_ns)),
		.threads = MAX(region->members->len, 1),
		.stack_id = region->stack_id,
		.site_stack_id = region->site_stack_id,
		.level = region->level,
		.unfinished = !is_finished,
	};

	if (is_finished)
		add_waits(region);
	for (guint i = 0; i < region->members->len; i++) {
		const struct region_member *member = member_at(region, i);
		uint64_t end_ns = is_finished && member->arrival_ns ? member->arrival_ns : time_ns;
		uint64_t waited_ns =
			MIN(member->waited_ns, (uint64_t)(record.end_ns - record.start_ns));
		struct member_record row = {
			.region_id = record.id,
			.thread_id = member->thread_id,
			.start_ns = recording_time(recording, member->start_ns),
			.end_ns = recording_time(recording,
						 MAX(MIN(end_ns, time_ns), member->start_ns)),
			.waited_ns = knows_waits && is_finished ? (int64_t)waited_ns : RECORD_NULL,
		};

		record.imbalance_ns += (int64_t)waited_ns;
		session_write(recording->writer, &member_type, &row);
	}
	record.imbalance_ns =
		knows_waits && is_finished ? record.imbalance_ns / record.threads : RECORD_NULL;
	session_write(recording->writer, &region_type, &record);
	g_ptr_array_remove(regions->open, region);
}

void regions_abandon(struct regions *regions, const struct process *process, uint64_t time_ns)
{
	for (guint i = regions->open->len; i-- > 0;) {
		struct region *region = regions->open->pdata[i];
		const struct thread *opener =
			thread_by_id(&regions->recording->threads, region->opener_id);

		if (!process || region->process_id == process->id)
			regions_close(regions, region,
				      opener && opener->end_ns ? opener->end_ns : time_ns, false);
	}
}

void regions_write_unlisted(struct regions *regions, const struct thread *opener, uint64_t time_ns,
			    uint64_t site, int64_t count, int64_t total_ns)
{
	struct unlisted_record record = { .thread_id = opener->id,
					  .time_ns = recording_time(regions->recording, time_ns),
					  .site_stack_id = site_stack(regions, opener, site),
					  .count = count,
					  .total_ns = total_ns };

	session_write(regions->recording->writer, &unlisted_type, &record);
}
