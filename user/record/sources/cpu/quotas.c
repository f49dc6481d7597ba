#include "record/sources/cpu/quotas.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/procfs.h"

/* user/model/schema says what each field means. */
struct quota_time_record {
	int64_t start_ns, end_ns, throttled_ns, periods, throttled_periods;
	const char *cgroup, *cpu_max;
};

static const struct record_field quota_time_fields[] = {
	RECORD_FIELD(quota_time_record, start_ns, FIELD_TIME),
	RECORD_FIELD(quota_time_record, end_ns, FIELD_TIME),
	RECORD_FIELD(quota_time_record, cgroup, FIELD_TEXT),
	RECORD_FIELD(quota_time_record, cpu_max, FIELD_TEXT),
	RECORD_FIELD(quota_time_record, throttled_ns, FIELD_INT),
	RECORD_FIELD(quota_time_record, periods, FIELD_INT),
	RECORD_FIELD(quota_time_record, throttled_periods, FIELD_INT),
	{ 0 },
};

static const struct record_type quota_time_type = { "quota_time", false, quota_time_fields };

struct quota {
	struct quota_time_record last; /* cpu.stat's totals at its end_ns */
	int64_t throttled_ns;	       /* since it was first read */
	int64_t lately_ns;	       /* halves at each tick; at first, the cgroup's whole past */
};

struct quotas {
	struct recording *recording;
	const struct cgroups *cgroups;
	GHashTable *by_path; /* by interned path; NULL for a cgroup that had no quota */
	GPtrArray *all;	     /* of struct quota, in the order found */
};

struct quotas *quotas_new(struct recording *recording, const struct cgroups *cgroups)
{
	const struct quotas quotas = { recording, cgroups, g_hash_table_new(NULL, NULL),
				       g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&quotas, sizeof(quotas));
}

void quotas_free(struct quotas *quotas)
{
	g_hash_table_destroy(quotas->by_path);
	g_ptr_array_unref(quotas->all);
	g_free(quotas);
}

/* As version 2's cpu.max has it. NULL if there is no quota. */
static const char *read_limit(const char *directory, bool is_v1)
{
	g_autofree char *quota =
		procfs_read("%s/%s", directory, is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
	g_autofree char *period = NULL;
	g_autofree char *limit = NULL;

	if (!quota || !g_ascii_isdigit(*quota))
		return NULL;
	period = is_v1 ? procfs_read("%s/cpu.cfs_period_us", directory) : NULL;
	limit = g_strjoin(" ", g_strchomp(quota), period, NULL);
	return g_intern_string(g_strchomp(limit));
}

/* Returns false if the cgroup has no quota, or is gone. */
static bool read_totals(const struct quotas *quotas, const char *path,
			struct quota_time_record *totals)
{
	g_autofree char *directory = cgroups_cpu_directory(quotas->cgroups, path);
	bool is_v1 = cgroups_cpu_is_v1(quotas->cgroups);
	const char *limit = directory ? read_limit(directory, is_v1) : NULL;
	g_autofree char *stat = limit ? procfs_read("%s/cpu.stat", directory) : NULL;

	*totals = (struct quota_time_record){
		.cgroup = path,
		.cpu_max = limit,
		.end_ns = recording_time(quotas->recording, recording_now(quotas->recording)),
		.throttled_ns = is_v1 ? procfs_value(stat, "throttled_time ")
				      : procfs_value(stat, "throttled_usec ") * NS_PER_US,
		.periods = procfs_value(stat, "nr_periods "),
		.throttled_periods = procfs_value(stat, "nr_throttled "),
	};
	return totals->throttled_ns >= 0;
}

static const char *parent_of(const char *path)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return strcmp(parent, path) == 0 ? NULL : g_intern_string(parent);
}

static struct quota *find_quota(struct quotas *quotas, const char *path)
{
	struct quota *quota = g_hash_table_lookup(quotas->by_path, path);
	struct quota found = { 0 };

	if (!quota && read_totals(quotas, path, &found.last)) {
		found.lately_ns = found.last.throttled_ns;
		quota = g_memdup2(&found, sizeof(found));
		g_ptr_array_add(quotas->all, quota);
	}
	g_hash_table_insert(quotas->by_path, (gpointer)path, quota);
	return quota;
}

void quotas_watch(struct quotas *quotas, const char *path)
{
	for (; path && !g_hash_table_contains(quotas->by_path, path); path = parent_of(path))
		find_quota(quotas, path);
}

const char *quotas_blame(struct quotas *quotas, const char *path)
{
	const struct quota *worst = NULL;

	/* Look again where there was none, as a quota can be set at any time. */
	for (const char *at = path; at; at = parent_of(at)) {
		const struct quota *quota = find_quota(quotas, at);

		if (quota && (!worst || quota->lately_ns > worst->lately_ns))
			worst = quota;
	}
	if (!worst)
		return path;
	return worst->lately_ns ? worst->last.cgroup : NULL;
}

static void write_gain(struct quotas *quotas, struct quota *quota)
{
	struct quota_time_record now;
	struct quota_time_record gain;

	if (!read_totals(quotas, quota->last.cgroup, &now)) {
		g_hash_table_remove(quotas->by_path, quota->last.cgroup);
		return;
	}
	gain = now;
	gain.start_ns = quota->last.end_ns;
	/* Unless the totals fell: then it is a new cgroup of the same name. */
	if (now.periods >= quota->last.periods && now.throttled_ns >= quota->last.throttled_ns) {
		gain.throttled_ns -= quota->last.throttled_ns;
		gain.periods -= quota->last.periods;
		gain.throttled_periods -= quota->last.throttled_periods;
	}
	session_write(quotas->recording->writer, &quota_time_type, &gain);
	quota->lately_ns = gain.throttled_ns + (quota->throttled_ns ? quota->lately_ns / 2 : 0);
	quota->throttled_ns += gain.throttled_ns;
	quota->last = now;
}

void quotas_write(struct quotas *quotas)
{
	struct recording *recording = quotas->recording;
	const struct quota *worst = NULL;

	for (guint i = 0; i < quotas->all->len; i++) {
		struct quota *quota = quotas->all->pdata[i];

		if (g_hash_table_lookup(quotas->by_path, quota->last.cgroup) == quota)
			write_gain(quotas, quota);
		if (!worst || quota->throttled_ns > worst->throttled_ns)
			worst = quota;
	}
	if (!worst || recording->config->mode == MODE_SYSTEM)
		return;
	session_set(recording->writer, "cgroup_cpu_max", "%s", worst->last.cpu_max);
	session_set(recording->writer, "cgroup_throttled_ns", "%" PRId64, worst->throttled_ns);
}
