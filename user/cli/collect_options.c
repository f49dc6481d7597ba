#include "cli/collect_options.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/collect_values.h"
#include "cli/collect_watch.h"
#include "record/core/ranks.h"
#include "record/sources/all.h"
#include "watch/saver/conditions.h"

#define ARGUMENT(member) offsetof(struct collect_arguments, member)
#define CONFIG(member) offsetof(struct collect_arguments, config.member)
#define DAY_NS (NS_PER_S * 3600 * 24)
#define YEAR_NS (DAY_NS * 366)
#define THREADING_DEPTH 32
#define TRACE_SCHED 2
#define TRACE_MPI 4

static const struct option_spec target_options[] = {
	{ .name = "application",
	  .value = "\"APP ARGS\"",
	  .parse = parse_text,
	  .field = ARGUMENT(application),
	  .help = "The app as one string, split like shell words" },
	{ .name = "pid",
	  .alias = "-p --host-sys-pid",
	  .value = "PID[,PID]",
	  .parse = parse_pids,
	  .field = CONFIG(pids),
	  .help = "Attach to these processes, their threads and their children" },
	{ .name = "name",
	  .value = "GLOB",
	  .parse = parse_text,
	  .field = CONFIG(name),
	  .help = "Attach to the processes with that name, present and future" },
	{ .name = "system-wide",
	  .alias = "-a",
	  .parse = parse_flag,
	  .field = ARGUMENT(system_wide),
	  .help = "Record the whole machine" },
	{ .name = "cgroup",
	  .value = "PATH",
	  .parse = parse_text,
	  .field = CONFIG(cgroup),
	  .help = "Record everything in a cgroup" },
	{ .name = "duration",
	  .alias = "--sys-period",
	  .value = "S",
	  .parse = parse_seconds,
	  .field = CONFIG(duration_ns),
	  .min = NS_PER_MS,
	  .max = YEAR_NS,
	  .help = "Record for S seconds; a wrapped app runs on" },
	{ .name = "delay",
	  .value = "S",
	  .parse = parse_seconds,
	  .field = CONFIG(delay_ns),
	  .max = YEAR_NS,
	  .help = "Start recording after S seconds" },
	{ .name = "environment",
	  .value = "\"K=V;K2=V2\"",
	  .parse = parse_environment,
	  .field = CONFIG(environment),
	  .help = "Add to the app's environment" },
	{ .name = "user",
	  .value = "NAME",
	  .parse = parse_text,
	  .field = CONFIG(user),
	  .help = "Run the app as this user (default: whoever called sudo)" },
	{ .name = "separate-ranks",
	  .parse = parse_flag,
	  .field = CONFIG(separates_ranks),
	  .help = "Give each rank of a job a collector and a session of its own" },
	{ 0 },
};

static const struct option_spec output_options[] = {
	{ .name = "output",
	  .alias = "-o",
	  .value = "DIR",
	  .parse = parse_text,
	  .field = CONFIG(output),
	  .help = "Make the session directory here" },
	{ .name = "type",
	  .value = "TYPE",
	  .parse = parse_choice,
	  .field = CONFIG(export_type),
	  .choices = (const char *const[]){ "text", "db", "none", NULL },
	  .help = "Export everything (default), the database alone, or nothing yet" },
	{ .name = "storage-limit",
	  .value = "NMB",
	  .parse = parse_megabytes,
	  .field = CONFIG(storage_limit_bytes),
	  .min = 200,
	  .max = UINT32_MAX,
	  .help = "Age out the oldest data to stay under N megabytes" },
	{ .name = "quiet",
	  .alias = "-q",
	  .parse = parse_flag,
	  .field = ARGUMENT(quiet),
	  .help = "Print only warnings, errors and the session's path" },
	{ .name = "verbose",
	  .parse = parse_flag,
	  .field = CONFIG(verbose),
	  .help = "Print libbpf's messages and the verifier's log" },
	{ 0 },
};

static const struct option_spec watch_options[] = {
	{ .name = "live",
	  .parse = parse_flag,
	  .field = CONFIG(is_live),
	  .help = "Show times, findings and stalls each second, when attached or system-wide" },
	{ .name = "keep",
	  .value = "TIME",
	  .parse = parse_seconds,
	  .field = CONFIG(keep_ns),
	  .min = NS_PER_S,
	  .max = DAY_NS,
	  .help = "Keep only the last TIME, such as 60s. --type then defaults to none" },
	{ .name = "save-on",
	  .value = "CONDITION",
	  .parse = parse_condition,
	  .field = ARGUMENT(conditions),
	  .help = "Save the time around each incident as a session: stall:TIME, lock:TIME, queue:TIME, range:NAME:TIME, deadlock, or signal (SIGUSR1). Repeatable" },
	{ 0 },
};

static const struct option_spec detail_options[] = {
	{ .name = "config",
	  .value = "NAME",
	  .parse = parse_choice,
	  .field = CONFIG(preset),
	  .choices = (const char *const[]){ "default", "threading", NULL },
	  .help = "With threading, stacks need -g and have 32 frames" },
	{ .name = "call-graph",
	  .alias = "-g",
	  .parse = parse_flag,
	  .field = ARGUMENT(with_stacks),
	  .help = "Record stacks" },
	{ .name = "no-stacks",
	  .parse = parse_flag,
	  .field = ARGUMENT(without_stacks),
	  .help = "Record no stacks" },
	{ .name = "call-graph-depth",
	  .value = "N",
	  .parse = parse_count,
	  .field = CONFIG(depth),
	  .min = 1,
	  .max = MAX_STACK_DEPTH,
	  .help = "Keep at most N user frames (default 1024)" },
	{ .name = "symbol-path",
	  .value = "DIR",
	  .parse = parse_text,
	  .field = CONFIG(symbol_path),
	  .help = "Also look for debug files in these directories, with colons between" },
	{ .name = "timer-interval",
	  .value = "MS",
	  .parse = parse_milliseconds,
	  .field = CONFIG(timer_ns),
	  .min = NS_PER_MS / 10,
	  .max = NS_PER_S * 10,
	  .help = "Sample every MS milliseconds (default 10)" },
	{ .name = "event",
	  .alias = "-e",
	  .value = "NAME[:PERIOD]",
	  .parse = parse_sampled_event,
	  .field = CONFIG(events),
	  .help = "Also sample on a perf event, such as page-faults" },
	{ .name = "trace",
	  .value = "WHAT",
	  .parse = parse_choice_set,
	  .field = ARGUMENT(traces),
	  .choices = (const char *const[]){ "osrt", "sched", "mpi", NULL },
	  .help = "sched: every switch and wake-up. mpi: the calls of Open MPI or MPICH" },
	{ .name = "osrt-event",
	  .value = "LIST",
	  .parse = parse_choice_set,
	  .field = CONFIG(call_classes),
	  .choices = call_class_names,
	  .help = "The calls to record (default: sleep, wait and pthread)" },
	{ .name = "osrt-threshold",
	  .value = "CLASS:TIME",
	  .parse = parse_thresholds,
	  .field = CONFIG(threshold_ns),
	  .help = "List calls and waits this long (default 1ms); shorter ones are totalled" },
	{ .name = "openmp-impl",
	  .value = "IMPL",
	  .parse = parse_choice,
	  .field = CONFIG(openmp_impl),
	  .choices = (const char *const[]){ "ompt", "omplib", "off", NULL },
	  .help = "Follow OpenMP regions through OMPT, or by probing the runtime" },
	{ .name = "profiling-signal",
	  .value = "N",
	  .parse = parse_realtime_signal,
	  .field = ARGUMENT(profiling_signal),
	  .help = "Accepted and not needed: unspool sends no signal" },
	{ .name = "backend",
	  .value = "NAME",
	  .parse = parse_choice,
	  .field = CONFIG(backend),
	  .choices = (const char *const[]){ "auto", "bpf", "perf", NULL },
	  .help = "perf is the reduced mode that needs no privileges" },
	{ .name = "btf",
	  .value = "FILE",
	  .parse = parse_text,
	  .field = CONFIG(btf_path),
	  .help = "The types of a kernel that was built without BTF" },
	{ .name = "buffer-size",
	  .value = "SIZE",
	  .parse = parse_size,
	  .field = CONFIG(buffer_bytes),
	  .min = 64 << 10,
	  .max = 1 << 30,
	  .help = "The size of each event buffer, such as 64MB (default 8MB to 32MB)" },
	/* Lets the fallback for kernels without that hook be tried on any kernel. */
	{ .name = "resume-hook",
	  .value = "HOOK",
	  .parse = parse_choice,
	  .field = ARGUMENT(resume_hook),
	  .choices = (const char *const[]){ "auto", "none", NULL } },
	{ 0 },
};

static const char *const device_options[] = {
	"ai-core",
	"aic-freq",
	"aic-metrics",
	"aic-mode",
	"ai-vector-core",
	"aiv-freq",
	"aiv-metrics",
	"aiv-mode",
	"aicpu",
	"ascendcl",
	"ccu",
	"dvpp-freq",
	"dvpp-profiling",
	"ge-api",
	"hccl",
	"instr-profiling",
	"instr-profiling-freq",
	"l2",
	"llc-profiling",
	"model-execution",
	"python-path",
	"runtime-api",
	"sys-cpu-freq",
	"sys-cpu-profiling",
	"sys-devices",
	"sys-hardware-mem",
	"sys-hardware-mem-freq",
	"sys-interconnection-freq",
	"sys-interconnection-profiling",
	"sys-io-profiling",
	"sys-io-sampling-freq",
	"sys-lp",
	"sys-lp-freq",
	"sys-pid-profiling",
	"sys-pid-sampling-freq",
	"sys-profiling",
	"sys-sampling-freq",
	"task-block",
	"task-memory",
	"task-time",
};

static const struct option_spec *make_device_options(void)
{
	static struct option_spec specs[G_N_ELEMENTS(device_options) + 1];

	for (size_t i = 0; i < G_N_ELEMENTS(device_options); i++)
		specs[i] = (struct option_spec){ .name = device_options[i],
						 .value = "VALUE",
						 .parse = parse_device_option,
						 .field = ARGUMENT(device_options) };
	return specs;
}

static size_t aligned(size_t size)
{
	return (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
}

/* Where the state of a source lies, or with the list's end, the size of all. */
static size_t state_offset(const struct source *const *source)
{
	size_t offset = aligned(sizeof(struct collect_arguments));

	for (const struct source *const *earlier = all_sources; earlier < source; earlier++)
		offset += aligned((*earlier)->state_size);
	return offset;
}

static void add_group(GArray *groups, const char *title, const struct option_spec *options,
		      size_t offset)
{
	struct option_group group = { title, options, offset };

	g_array_append_val(groups, group);
}

const struct option_group *collect_option_groups(void)
{
	static GArray *groups;

	if (groups)
		return (const struct option_group *)(const void *)groups->data;
	groups = g_array_new(TRUE, TRUE, sizeof(struct option_group));
	add_group(groups, "What to record", target_options, 0);
	add_group(groups, "Output", output_options, 0);
	add_group(groups, "Watching", watch_options, 0);
	add_group(groups, "Detail", detail_options, 0);
	for (const struct source *const *source = all_sources; *source; source++) {
		if ((*source)->options)
			add_group(groups, (*source)->title, (*source)->options,
				  state_offset(source));
	}
	add_group(groups, "Ascend devices", make_device_options(), 0);
	return (const struct option_group *)(const void *)groups->data;
}

struct collect_arguments *collect_arguments_new(GArray *sources)
{
	const struct source *const *end = all_sources;
	struct collect_arguments *arguments;

	while (*end)
		end++;
	arguments = g_malloc0(state_offset(end));
	for (const struct source *const *source = all_sources; *source; source++) {
		struct source_instance instance = {
			.source = *source, .state = (char *)arguments + state_offset(source)
		};

		g_array_append_val(sources, instance);
	}
	arguments->config = (struct collect_config){
		.environment = g_ptr_array_new_with_free_func(g_free),
		.export_type = NOT_GIVEN,
		.openmp_impl = NOT_GIVEN,
		.timer_ns = 10 * NS_PER_MS,
	};
	for (int i = 0; i < CALL_CLASSES; i++)
		arguments->config.threshold_ns[i] = NOT_GIVEN;
	return arguments;
}

static void free_lists(struct collect_arguments *arguments)
{
	for (const struct option_group *group = collect_option_groups(); group->options; group++) {
		for (const struct option_spec *spec = group->options; spec->name; spec++) {
			void *field = (char *)arguments + group->offset + spec->field;

			if (spec->parse == parse_text_list)
				g_clear_pointer((GPtrArray **)field, g_ptr_array_unref);
		}
	}
}

void collect_arguments_free(struct collect_arguments *arguments)
{
	free_lists(arguments);
	g_ptr_array_unref(arguments->config.environment);
	g_clear_pointer(&arguments->config.pids, g_array_unref);
	g_clear_pointer(&arguments->config.events, g_array_unref);
	g_clear_pointer(&arguments->conditions, g_array_unref);
	if (arguments->device_options)
		g_string_free(arguments->device_options, TRUE);
	g_strfreev(arguments->split_application);
	g_free(arguments);
}

static int resolve_app(struct collect_arguments *arguments, char **app, struct error *err)
{
	struct collect_config *config = &arguments->config;

	if (arguments->application && *app)
		return fail(err, -EINVAL, "both --application and '%s' name an app; give one",
			    *app);
	if (arguments->application &&
	    !g_shell_parse_argv(arguments->application, NULL, &arguments->split_application, NULL))
		return fail(err, -EINVAL,
			    "--application is empty or has an open quote; write "
			    "--application=\"app args\"");
	config->app_is_quoted = arguments->application;
	config->app = *app ? app : arguments->split_application;
	if (!config->app && (config->user || config->environment->len))
		return fail(err, -EINVAL,
			    "--user and --environment are for an app; give one, or drop them");
	return 0;
}

static int resolve_mode(struct collect_arguments *arguments, struct error *err)
{
	struct collect_config *config = &arguments->config;

	if (!!config->pids + !!config->name + !!config->cgroup + arguments->system_wide > 1)
		return fail(err, -EINVAL,
			    "-p, --name, --cgroup and -a exclude each other; give one");
	if (config->pids || config->name)
		config->mode = MODE_ATTACH;
	else if (config->cgroup)
		config->mode = MODE_CGROUP;
	else if (arguments->system_wide)
		config->mode = MODE_SYSTEM;
	else
		config->mode = config->app ? MODE_WRAP : MODE_HOST;
	return 0;
}

static int resolve_depth(struct collect_arguments *arguments, struct error *err)
{
	struct collect_config *config = &arguments->config;
	bool is_threading = config->preset == PRESET_THREADING;

	if (arguments->with_stacks && arguments->without_stacks)
		return fail(err, -EINVAL, "-g and --no-stacks exclude each other; give one");
	if (arguments->without_stacks || (is_threading && !arguments->with_stacks))
		config->depth = 0;
	else if (!config->depth)
		config->depth = is_threading ? THREADING_DEPTH : MAX_STACK_DEPTH;
	return 0;
}

/* `syscall` stands for all calls, both as a class to record and as a threshold's. */
static void resolve_calls(struct collect_config *config)
{
	int64_t general_ns = config->threshold_ns[CLASS_SYSCALL];

	if (!config->call_classes)
		config->call_classes = 1U << CLASS_SLEEP | 1U << CLASS_WAIT | 1U << CLASS_PTHREAD;
	if (config->call_classes & 1U << CLASS_SYSCALL)
		config->call_classes = (1U << CALL_CLASSES) - 1;
	for (int i = 0; i < CALL_CLASSES; i++) {
		if (config->threshold_ns[i] == NOT_GIVEN)
			config->threshold_ns[i] = general_ns == NOT_GIVEN ? NS_PER_MS : general_ns;
	}
}

int collect_arguments_resolve(struct collect_arguments *arguments, char **app, struct error *err)
{
	struct collect_config *config = &arguments->config;
	int rc = resolve_app(arguments, app, err);

	if (!rc)
		rc = resolve_mode(arguments, err);
	if (!rc)
		rc = resolve_depth(arguments, err);
	if (rc)
		return rc;
	resolve_calls(config);
	rc = collect_watch_resolve(config, arguments->conditions, err);
	if (rc)
		return rc;
	config->trace_sched = arguments->traces & TRACE_SCHED;
	config->trace_mpi = arguments->traces & TRACE_MPI;
	config->avoids_resume_hook = arguments->resume_hook;
	config->rank = rank_of_this_process();
	if (config->export_type == NOT_GIVEN && config->keep_ns)
		config->export_type = EXPORT_NONE;
	if (config->export_type == NOT_GIVEN)
		config->export_type = rank_has_peers(config->rank) ? EXPORT_DB : EXPORT_TEXT;

	log_set_quiet(arguments->quiet);
	if (arguments->profiling_signal)
		log_note("--profiling-signal is not needed: unspool sends the app no signal");
	if (arguments->device_options)
		log_note("options for Ascend devices record nothing here: %s",
			 arguments->device_options->str);
	return 0;
}
