#include "record/keeper/perf_events.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "record/keeper/privileges.h"

/* Each sample takes this much of the buffer, however little of it the stack fills. */
#define STACK_COPY_BYTES 32768
#define TASK_WAKEUP_BYTES (128 * 1024)

#define SOFTWARE(name, id, period)                                   \
	{                                                            \
		name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, period \
	}
#define HARDWARE(name, id, period)                                   \
	{                                                            \
		name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, period \
	}
#define CACHE_MISSES(name, cache)                                                        \
	{                                                                                \
		name, PERF_TYPE_HW_CACHE,                                                \
			PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
				PERF_COUNT_HW_CACHE_RESULT_MISS << 16,                   \
			100003                                                           \
	}

/* The periods are primes, so that they fall in step with no loop. */
static const struct sampled_event known_events[] = {
	SOFTWARE("page-faults", PAGE_FAULTS, 101),
	SOFTWARE("faults", PAGE_FAULTS, 101),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN, 101),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ, 1),
	SOFTWARE("context-switches", CONTEXT_SWITCHES, 101),
	SOFTWARE("cs", CONTEXT_SWITCHES, 101),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS, 1),
	SOFTWARE("migrations", CPU_MIGRATIONS, 1),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS, 1),
	HARDWARE("cycles", CPU_CYCLES, 20000003),
	HARDWARE("cpu-cycles", CPU_CYCLES, 20000003),
	HARDWARE("instructions", INSTRUCTIONS, 20000003),
	HARDWARE("cache-references", CACHE_REFERENCES, 1000003),
	HARDWARE("cache-misses", CACHE_MISSES, 100003),
	HARDWARE("branches", BRANCH_INSTRUCTIONS, 2000003),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS, 2000003),
	HARDWARE("branch-misses", BRANCH_MISSES, 100003),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND, 2000003),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND, 2000003),
	HARDWARE("ref-cycles", REF_CPU_CYCLES, 20000003),
	CACHE_MISSES("L1-dcache-load-misses", L1D),
	CACHE_MISSES("L1-icache-load-misses", L1I),
	CACHE_MISSES("LLC-load-misses", LL),
	CACHE_MISSES("dTLB-load-misses", DTLB),
	CACHE_MISSES("iTLB-load-misses", ITLB),
	CACHE_MISSES("node-load-misses", NODE),
};

static int find_event(const char *name, struct sampled_event *event, struct error *err)
{
	const char *names[G_N_ELEMENTS(known_events)];
	const char *nearest;
	guint64 code;

	for (size_t i = 0; i < G_N_ELEMENTS(known_events); i++) {
		names[i] = known_events[i].name;
		if (strcmp(name, names[i]) == 0) {
			*event = known_events[i];
			return 0;
		}
	}
	if (name[0] == 'r' &&
	    g_ascii_string_to_unsigned(name + 1, 16, 0, UINT64_MAX, &code, NULL)) {
		*event = (struct sampled_event){ .type = PERF_TYPE_RAW,
						 .config = code,
						 .period = 1000003 };
		g_strlcpy(event->name, name, sizeof(event->name));
		return 0;
	}
	if (strcmp(name, "cpu-clock") == 0 || strcmp(name, "task-clock") == 0)
		return fail(err, -EINVAL,
			    "CPU time is always sampled; set --timer-interval instead");
	nearest = text_nearest(name, names, G_N_ELEMENTS(names));
	return fail(err, -EINVAL, "there is no event '%s'; try %s, or a raw code such as r003c",
		    name, nearest ? nearest : "cycles, cache-misses, page-faults");
}

int sampled_event_parse(const char *text, struct sampled_event *event, struct error *err)
{
	const char *colon = strchr(text, ':');
	g_autofree char *name = colon ? g_strndup(text, (gsize)(colon - text)) : g_strdup(text);
	int rc = find_event(name, event, err);
	guint64 period;

	if (rc || !colon)
		return rc;
	if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, INT64_MAX, &period, NULL))
		return fail(err, -EINVAL,
			    "'%s' is not a period; give a count of events, as in %s:1000",
			    colon + 1, name);
	event->period = period;
	return 0;
}

struct sampled_event sampled_timer(uint64_t period_ns)
{
	return (struct sampled_event)SOFTWARE("cpu-clock", CPU_CLOCK, period_ns);
}

/* Makes the event also tell of each exec and each mapping of code. */
static void ask_for_mappings(struct perf_event_attr *attr)
{
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->comm = 1;
	attr->comm_exec = 1;
}

static void stamp_records(struct perf_event_attr *attr)
{
	attr->sample_id_all = 1;
	attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_open_for_cpu(const struct sampled_event *event, bool with_mappings, int cpu,
		      struct error *err)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->type,
		.config = event->config,
		.sample_period = event->period,
		.disabled = 1,
		.exclude_idle = event->type == PERF_TYPE_SOFTWARE,
	};
	int fd;

	if (with_mappings) {
		ask_for_mappings(&attr);
		stamp_records(&attr);
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
		/* A module is opened at once, before its process can be gone. */
		attr.watermark = 1;
		attr.wakeup_watermark = 1;
	}
	fd = perf_open(&attr, -1, cpu);
	if (fd >= 0)
		return fd;
	if (fd == -EACCES || fd == -EPERM)
		return fail(err, fd, "perf events are denied without more capabilities; %s",
			    privileges_remedy());
	if (fd == -ENOENT || fd == -EOPNOTSUPP)
		return fail(err, fd,
			    "this machine cannot sample on '%s'; leave it out, or in a virtual "
			    "machine turn on its counters",
			    event->name);
	return fail(err, fd, "cannot sample on '%s': %s; see `unspool doctor`", event->name,
		    strerror(-fd));
}

static void ask_for_samples(struct perf_event_attr *attr, const struct attach_plan *plan,
			    unsigned int index)
{
	const struct sampled_event *event = &plan->events[index % MAX_SAMPLED_EVENTS];

	attr->type = event->type;
	attr->config = event->config;
	/* An inherited timer cannot be varied as in timers.h. This keeps it off round numbers. */
	attr->sample_period = event->period + (index == 0 ? event->period / 97 : 0);
	attr->sample_type |= PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = SAMPLED_REGISTERS;
	attr->sample_stack_user = plan->settings.stack_depth ? STACK_COPY_BYTES : sizeof(uint64_t);
	attr->context_switch = index == 0;
}

int perf_open_for_task(const struct task_watch *watch, const struct attach_plan *plan)
{
	bool has_bpf = plan && plan->kind == KEEPER_GRANTED;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.disabled = watch->from_exec || watch->only_holds_buffer,
		.enable_on_exec = watch->from_exec,
		.inherit = plan && !watch->only_holds_buffer,
		.watermark = 1,
		.wakeup_watermark = has_bpf ? 1 : TASK_WAKEUP_BYTES,
	};

	stamp_records(&attr);
	if (attr.inherit && watch->event == 0)
		ask_for_mappings(&attr);
	if (attr.inherit && !has_bpf)
		ask_for_samples(&attr, plan, watch->event);
	return perf_open(&attr, watch->tid, watch->cpu);
}
