/* All that happens before the recording, in the order that keeps privileges short-lived. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/procfs.h"
#include "record/backends/access.h"
#include "record/collector/attach_plan.h"
#include "record/collector/collector.h"
#include "record/collector/stages.h"
#include "record/core/source.h"
#include "record/keeper/features.h"
#include "record/keeper/kernel_types.h"
#include "record/launch/signals.h"
#include "record/launch/startup.h"
#include "record/launch/trust.h"
#include "record/stacks/preload.h"
#include "session/directory.h"
#include "session/save.h"

#define MIN_DESCRIPTORS 32

/* Our own files must not land on a closed 0, 1 or 2, and the app must find them closed. */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			(void)open("/dev/null", O_RDWR | O_CLOEXEC);
	}
}

/* Each module and each probe takes a descriptor. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* With fewer, even the questions about the machine get wrong answers. */
static int check_file_limit(struct error *err)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max < MIN_DESCRIPTORS)
		return fail(err, -EMFILE, "there are too few descriptors to record");
	return 0;
}

/* The user may give a tid, which is replaced by its pid. */
static int check_target(pid_t *pid, struct error *err)
{
	g_autofree char *status = procfs_read("/proc/%d/status", *pid);
	const char *state = procfs_field(status, "State:");

	if (!state)
		return fail(err, -ESRCH, "there is no process %d; find its number with ps or pgrep",
			    *pid);
	if (*state == 'Z' && procfs_value(status, "Threads:") <= 1)
		return fail(err, -ESRCH, "process %d has ended; attach to one that runs", *pid);
	*pid = (pid_t)procfs_value(status, "Tgid:");
	return 0;
}

static const struct account *app_account(const struct collector *collector)
{
	if (collector->config->user)
		return &collector->runner;
	return collector->is_under_sudo ? &collector->caller : NULL;
}

/* The first of the user's choices that only BPF can serve; NULL if there is none. */
static const char *choice_needing_bpf(const struct collect_config *config)
{
	if (config->mode == MODE_SYSTEM)
		return "-a";
	if (config->mode == MODE_CGROUP)
		return "--cgroup";
	if (config->name)
		return "--name";
	if (config->saves_on_waits)
		return "--save-on with stall, lock, queue or deadlock";
	return config->backend == BACKEND_BPF ? "--backend bpf" : NULL;
}

static int choose_backend(struct collector *collector, struct error *why_no_bpf, struct error *err)
{
	const struct collect_config *config = collector->config;
	const char *demanding = choice_needing_bpf(config);
	enum access_level level;
	int rc;

	if (config->mode == MODE_HOST)
		return 0;
	if (config->backend == BACKEND_PERF && demanding)
		return fail(err, -EINVAL, "%s takes BPF; leave out --backend perf", demanding);
	rc = features_parse(getenv(WITHOUT_VARIABLE), &collector->plan.settings.missing_features,
			    err);
	if (!rc && config->btf_path)
		rc = kernel_types_give(config->btf_path, err);
	if (rc)
		return rc;
	error_set(why_no_bpf, "--backend perf rules it out; leave that out");
	level = config->backend == BACKEND_PERF ? access_reduced() : access_best(why_no_bpf);
	if (level < ACCESS_GRANT && demanding)
		return fail(err, -EPERM, "%s takes BPF, but %s", demanding, why_no_bpf->message);
	collector->recording.backend = access_backend(level);
	if (level < ACCESS_GRANT) {
		collector->recording.limitations = access_limitations(level, why_no_bpf->message);
		collector->plan.kind = KEEPER_WITHOUT_BPF;
	} else if (level == ACCESS_GRANT) {
		collector->plan.kind = KEEPER_GRANTED;
	}
	return attach_plan_make(config, &collector->plan, err);
}

static bool uses_bpf(const struct collector *collector)
{
	return collector->recording.backend && collector->recording.backend->uses_bpf;
}

static int find_runner(struct collector *collector, struct error *err)
{
	const char *user = collector->config->user;

	return user ? account_find(user, &collector->runner, err) : 0;
}

static int make_plans(struct collector *collector, struct error *err)
{
	struct collect_config *config = collector->config;
	struct error why_no_bpf = { "there is no target; give an app, -p PID or -a" };
	struct source_plan plan = { .config = config,
				    .app_account = app_account(collector),
				    .why_no_bpf = why_no_bpf.message };
	int rc = find_runner(collector, err);

	for (guint i = 0; config->pids && i < config->pids->len && !rc; i++)
		rc = check_target(&g_array_index(config->pids, pid_t, i), err);
	if (!rc)
		rc = choose_backend(collector, &why_no_bpf, err);
	if (rc)
		return rc;
	plan.attach = uses_bpf(collector) ? &collector->plan : NULL;
	rc = sources_plan(&collector->recording, collector->sources, &plan, err);
	if (rc)
		return rc;
	if (config->mode == MODE_HOST && !plan.needs_no_target)
		return fail(err, -EINVAL, "there is nothing to record; give an app, -p PID or -a");
	if (!plan.attach)
		config->call_classes &= ~HOOKED_CLASSES;
	/* A source may have asked for more syscalls. */
	collector->plan.settings.hooked_classes =
		config_hooks_syscalls(config) ? config->call_classes : 0;
	return 0;
}

static int prepare_app(struct collector *collector, guint given_variables, pid_t debugger,
		       struct error *err)
{
	const struct collect_config *config = collector->config;
	const struct account *account = app_account(collector);
	struct attach_plan *plan = &collector->plan;
	int rc = app_prepare(&collector->app, config->app, config->environment, account, debugger,
			     err);

	if (rc)
		return rc;
	plan->app_pid = collector->app.pid;
	collector->recording.app_pid = collector->app.pid;
	if (config->mode == MODE_WRAP)
		plan->pids[plan->pid_count++] = collector->app.pid;
	if ((account ? account->uid : geteuid()) == 0) {
		warn_if_others_can_write("runs", collector->app.path);
		for (guint i = 0; i < given_variables; i++)
			warn_about_paths_in(config->environment->pdata[i]);
	}
	return 0;
}

static char *target_name(const struct collect_config *config)
{
	char *name;

	if (config->mode == MODE_WRAP && config->app)
		return g_path_get_basename(config->app[0]);
	if (config->mode == MODE_CGROUP)
		return g_path_get_basename(config->cgroup);
	if (config->mode != MODE_ATTACH)
		return g_strdup(config->mode == MODE_HOST ? "host" : "system");
	if (config->name)
		return g_strdup(config->name);
	name = procfs_read("/proc/%d/comm", g_array_index(config->pids, pid_t, 0));
	return name ? g_strchomp(name) : g_strdup("pid");
}

static char *output_directory(const struct collector *collector)
{
	const char *work_path = getenv("ASCEND_WORK_PATH");

	if (collector->config->output)
		return g_strdup(collector->config->output);
	if (work_path && *work_path)
		return g_strdup(work_path);
	if (collector->config->app_is_quoted)
		return g_path_get_dirname(collector->app.path);
	return g_strdup(".");
}

static int create_session(struct collector *collector, struct error *err)
{
	const struct collect_config *config = collector->config;
	g_autofree char *parent = output_directory(collector);
	g_autofree char *name = target_name(config);
	struct session_setup setup = {
		.parent_dir = parent,
		.app_name = name,
		.config_name = config->preset == PRESET_THREADING ? "Threading" : "Default",
		.storage_limit_bytes = config->storage_limit_bytes,
		.reserved_bytes =
			config->has_saves ? saves_share_of(config->storage_limit_bytes) : 0,
		.is_endless = config->keep_ns,
	};
	bool is_chosen = config->output || getenv("ASCEND_WORK_PATH");
	int rc = is_chosen ? session_check_output_path(parent, err) : 0;

	if (!rc)
		rc = session_create(&setup, &collector->recording.writer, err);
	if (!rc && geteuid() == 0)
		warn_if_others_can_write("writes in", parent);
	return rc;
}

static int check_reachable(const char *session_dir, struct error *err)
{
	int rc;

	suspend_capabilities(true);
	rc = faccessat(AT_FDCWD, session_dir, R_OK, AT_EACCESS);
	suspend_capabilities(false);
	if (rc)
		return fail(
			err, -EACCES,
			"without its capabilities, root cannot reach '%s'; choose another --output",
			session_dir);
	return 0;
}

/* Root may make its session wherever root can write; anyone else, only where they can. */
static int give_up_privileges_and_create(struct collector *collector, struct error *err)
{
	int rc = collector->is_under_sudo ? account_become(&collector->caller, err) : 0;

	if (!rc && getuid() != 0)
		rc = drop_privileges(err);
	if (!rc)
		rc = create_session(collector, err);
	if (!rc)
		rc = check_reachable(session_path(collector->recording.writer), err);
	return rc ? rc : drop_privileges(err);
}

/* This parses the app's files, so it comes after privileges are given up. */
static void find_startup_files(struct collect_config *config)
{
	if (config->app)
		config->startup_files = startup_files(config->app[0], config->environment);
}

void collector_init(struct collector *collector, struct collect_config *config, GArray *sources)
{
	*collector = (struct collector){
		.config = config, .sources = sources, .signal_fd = -1, .session_fd = -1
	};
	collector->recording = (struct recording){ .config = config, .plan = &collector->plan };
	fill_standard_descriptors();
	collector->is_under_sudo = account_of_sudo_caller(&collector->caller);
}

int collector_set_up(struct collector *collector, struct error *err)
{
	struct recording *recording = &collector->recording;
	guint given_variables = collector->config->environment->len;
	int rc = check_file_limit(err) ?: make_plans(collector, err);
	int kallsyms_fd = -1;

	collector->plan.adds_targets = collector->members;
	if (!rc && collector->config->app && !collector->members)
		rc = prepare_app(collector, given_variables, 0, err);
	if (rc)
		return rc;

	raise_file_limit();
	if (collector->plan.kind == KEEPER_WITH_BPF && recording->backend && kernel_locks_maps())
		raise_locked_memory_limit();
	collector->signal_fd = signals_open();
	if (collector->config->saves_on_signal)
		signals_claim_usr1();
	if (recording->backend)
		rc = keeper_start(&collector->plan, &recording->keeper, err);
	if (rc)
		return rc;
	/* The kernel decides at open() whether it shows addresses, so open it while privileged. */
	if (recording->backend && collector->plan.kind == KEEPER_WITH_BPF)
		kallsyms_fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	rc = give_up_privileges_and_create(collector, err);
	if (!rc)
		rc = watchers_start(&collector->watchers, recording->writer, err);
	/* Start threads only now: each keeps the capabilities that it began with. */
	if (!rc)
		recording->preload = preload_new(kallsyms_fd, uses_bpf(collector),
						 collector->config->symbol_path);
	else if (kallsyms_fd >= 0)
		close(kallsyms_fd);
	if (rc)
		return rc;
	find_startup_files(collector->config);
	return recording->keeper ? keeper_wait_ready(recording->keeper, err) : 0;
}

int collector_set_up_member(struct collector *collector, guint given_variables, pid_t recorder,
			    struct error *err)
{
	struct keeper **keeper = &collector->recording.keeper;
	int rc = find_runner(collector, err);

	if (!rc)
		rc = prepare_app(collector, given_variables, recorder, err);
	if (rc)
		return rc;
	collector->signal_fd = signals_open();
	/* This keeper only passes signals on to the app. */
	collector->plan.kind = KEEPER_WITHOUT_BPF;
	rc = keeper_start(&collector->plan, keeper, err);
	if (!rc)
		rc = keeper_wait_ready(*keeper, err);
	if (rc)
		return rc;
	keeper_detach_all(*keeper);
	rc = collector->is_under_sudo ? account_become(&collector->caller, err) : 0;
	if (!rc)
		rc = drop_privileges(err);
	if (!rc)
		find_startup_files(collector->config);
	return rc;
}

void collector_clear(struct collector *collector)
{
	struct recording *recording = &collector->recording;

	watchers_end(&collector->watchers);
	retention_clear(&collector->retention);
	sources_clear(recording);
	recording_clear(recording);
	g_clear_pointer(&collector->config->startup_files, g_ptr_array_unref);
	if (recording->writer)
		session_discard(g_steal_pointer(&recording->writer));
	app_clear(&collector->app);
	keeper_free(g_steal_pointer(&recording->keeper));
	members_free(collector->members);
	if (collector->signal_fd >= 0)
		close(collector->signal_fd);
	g_free(recording->limitations);
	g_free(collector->caller.groups);
	g_free(collector->runner.groups);
	if (collector->session_fd >= 0)
		close(collector->session_fd);
	g_free(collector->session_dir);
	g_strfreev(collector->losses);
}
