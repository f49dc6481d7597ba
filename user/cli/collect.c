/* unspool collect */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyze/view.h"
#include "base/log.h"
#include "cli/collect_kupl.h"
#include "cli/collect_options.h"
#include "cli/collect_watch.h"
#include "cli/command.h"
#include "cli/srun.h"
#include "export/session_exports.h"
#include "output/format.h"
#include "output/progress.h"
#include "record/collector/collector.h"
#include "record/collector/member.h"
#include "record/core/source.h"
#include "session/manifest.h"

/* The options as typed, for the session. The app's environment is not to be recorded. */
static char *describe_options(char *const *typed, guint count)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < count; i++) {
		g_string_append(text, i ? " " : "");
		if (g_str_has_prefix(typed[i], "--environment")) {
			g_string_append(text, "--environment=...");
			i += !strchr(typed[i], '=');
		} else {
			g_string_append(text, typed[i]);
		}
	}
	return g_string_free(text, FALSE);
}

static void show_status(const struct recording *recording)
{
	g_autofree char *time =
		format_duration((int64_t)(recording_now(recording) - recording->start_ns));
	g_autofree char *events = format_count(recording->events);
	g_autofree char *size = format_bytes(session_bytes_on_disk(recording->writer));
	g_autofree char *losses = format_count(recording->losses);

	progress_show("Recording for %s: %u threads, %s events, %s, %s lost. Ctrl-C ends it.", time,
		      recording->threads.live, events, size, losses);
}

/* Buffered, since a launcher would mix many small writes with other ranks' lines. */
static int print_summary(struct model *model, struct error *err)
{
	const int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	const int rc = view_write(model, view_find("summary"), &(struct view_request){ 0 },
				  out ? out : stderr, err);

	if (out)
		(void)fclose(out);
	else if (fd >= 0)
		close(fd);
	return rc;
}

/* A job's ranks share a terminal, so only rank 0 prints a summary. */
static bool has_summary(const struct collect_config *config)
{
	return config->export_type != EXPORT_NONE && !log_is_quiet() &&
	       (config->rank.world_size < 2 || config->rank.number == 0);
}

static int summarize(const struct collector *collector, struct model *model, struct error *err)
{
	const struct rank rank = collector->config->rank;
	g_autofree char *job = g_path_get_dirname(collector->session_dir);
	int rc = print_summary(model, err);

	if (rank.world_size >= 2)
		log_progress("The job has %lld ranks. To compare them all: unspool cluster -d %s",
			     (long long)rank.world_size, job);
	return rc;
}

/* The summary comes before any file, so that a long export need not be waited for. */
static int summarize_and_export(const struct collector *collector, struct error *err)
{
	const struct collect_config *config = collector->config;
	g_autoptr(Model) model = NULL;
	int rc;

	progress_show("Building the report; the recording is safe, and Ctrl-C skips this");
	rc = model_open_for(collector->session_dir, &(struct model_request){ .is_brief = true },
			    &model, err);
	progress_end();
	if (!rc)
		rc = collect_report_kupl(&collector->recording, model, err);
	if (!rc && has_summary(config))
		rc = summarize(collector, model, err);
	if (rc)
		return rc;
	if (export_is_long(model))
		log_note(
			"writing the database%s; Ctrl-C skips that, and `unspool export` does it later",
			config->export_type == EXPORT_TEXT
				? ", report.csv, report.html and mindstudio_profiler_output/"
				: "");
	rc = config->export_type == EXPORT_TEXT ? export_session_files(model, err)
						: export_session_database(model, err);
	progress_end();
	return rc;
}

static int build_report(struct collector *collector)
{
	struct error err;

	if (!summarize_and_export(collector, &err))
		return EXIT_DONE;
	if (collector_find_session(collector))
		log_error("the recording is safe, but its report failed: %s", err.message);
	return EXIT_FAILED;
}

/*
 * In a child, so that neither Ctrl-C nor a lack of memory costs the session's path and the app's
 * status. Returns 0, -EINTR if it was skipped, or -EIO.
 */
static int report(struct collector *collector)
{
	pid_t child = fork();
	int status;

	if (child < 0)
		return build_report(collector) == EXIT_DONE ? 0 : -EIO;
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* The app may still be running, and is not the one to die for a lack of memory. */
		g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1,
					 G_FILE_SET_CONTENTS_NONE, 0, NULL);
		exit(build_report(collector));
	}
	status = collector_wait_for_child(collector, child);
	if (status >= 0 && !WIFSIGNALED(status))
		return status ? -EIO : 0;
	/* The child may have left its progress line open. */
	if (isatty(STDERR_FILENO))
		log_progress("%s", "");
	if (status < 0)
		log_note(
			"the rest of the report was skipped; 'unspool report' and 'unspool export' build it");
	else
		log_error("the recording is safe, but its report failed: %s; try 'unspool report'",
			  strsignal(WTERMSIG(status)));
	return status < 0 ? -EINTR : -EIO;
}

#define COMPLETED "Profiling (data collection) completed"
#define GENERATED "Generated data files path: %s"

static int lost(const struct collector *collector)
{
	log_error("the recording is lost, as %s was removed or moved to another file system; "
		  "leave it in place until unspool ends",
		  collector->session_dir);
	return collector->app.status ?: EXIT_COLLECT_FAILED;
}

static int conclude(struct collector *collector)
{
	bool is_kept = collector_find_session(collector);
	int rc = 0;

	progress_end();
	log_progress(COMPLETED);
	if (is_kept && collector->config->export_type != EXPORT_NONE)
		rc = report(collector);
	for (char **loss = collector->losses;
	     is_kept && *loss && (rc || !has_summary(collector->config)); loss++)
		log_warning("the recording is incomplete: %s", *loss);
	if (is_kept && app_is_running(&collector->app) && !app_poll(&collector->app))
		log_note("the app runs on, and unspool waits for it; the session is in %s",
			 collector->session_dir);
	collector_wait_for_app(collector);
	/* Its members each say where the session is. */
	if (collector->members)
		return EXIT_DONE;
	if (!collector_find_session(collector))
		return lost(collector);
	log_result(GENERATED, collector->session_dir);
	if (collector->app.pid)
		return collector->app.status;
	return rc == -EIO ? EXIT_COLLECT_FAILED : EXIT_DONE;
}

static int failed(const struct command *self, const struct app *app, const struct error *err)
{
	int status = command_failed(self, err);

	return app->status && !app->has_ended ? app->status : status;
}

static int record(const struct command *self, struct collector *collector)
{
	struct error err;

	if (!collector_set_up(collector, &err) && !collector_record(collector, show_status, &err))
		return conclude(collector);
	/* Its members will each record alone, meet the same failure, and report it. */
	return collector->members ? EXIT_COLLECT_FAILED : failed(self, &collector->app, &err);
}

static int take_part(const struct command *self, struct collector *member, guint given_variables,
		     int socket_fd, const struct job_welcome *welcome)
{
	struct error err;
	int rc = collector_set_up_member(member, given_variables, welcome->collector_pid, &err);

	member->session_dir = g_strdup(welcome->session_dir);
	member->session_fd = open(member->session_dir, O_PATH | O_CLOEXEC);
	if (!rc)
		rc = job_take_part(member, socket_fd, &err);
	close(socket_fd);
	if (rc < 0)
		return failed(self, &member->app, &err);
	if (!collector_find_session(member))
		return lost(member);
	if (rc > 0 && !manifest_is_clean(member->session_dir))
		log_warning(
			"the recording is incomplete: the collector that the ranks share did not "
			"end cleanly; see the kernel's log for a lack of memory, and record again");
	if (rc == 0) {
		log_progress(COMPLETED);
		log_note(
			"the ranks on this machine share a session, which the last of them completes");
	}
	log_result(GENERATED, member->session_dir);
	return member->app.status;
}

static int collect(const struct command *self, struct collect_arguments *arguments, GArray *sources)
{
	struct collect_config *config = &arguments->config;
	struct saver_setup saves = { .conditions = arguments->conditions };
	g_autofree struct collector *collector = g_new(struct collector, 1);
	g_autofree struct job_welcome *welcome = g_new(struct job_welcome, 1);
	guint given_variables = config->environment->len;
	enum job_role role;
	int socket_fd;
	int status;

	collector_init(collector, config, sources);
	collect_watch_plan(config, &saves, &collector->watchers);
	role = job_enter(config, &socket_fd, welcome);
	if (role == JOB_COLLECTOR)
		collector->members = members_new(socket_fd, config);
	status = role == JOB_MEMBER
			 ? take_part(self, collector, given_variables, socket_fd, welcome)
			 : record(self, collector);
	collector_clear(collector);
	return status;
}

static int run(const struct command *self, char **args)
{
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct source_instance));
	struct collect_arguments *arguments = collect_arguments_new(sources);
	g_auto(GStrv) typed = g_strdupv(args);
	g_autofree char *options_text = NULL;
	struct error err;
	int status;

	if (command_parse(self, args, arguments, &status)) {
		const guint option_count = g_strv_length(typed) - g_strv_length(args);

		options_text = describe_options(typed, option_count);
		arguments->config.options_text = options_text;
		if (collect_arguments_resolve(arguments, args, &err) ||
		    srun_hand_over(&arguments->config, typed, option_count, &err))
			status = command_failed(self, &err);
		else
			status = collect(self, arguments, sources);
	}
	collect_arguments_free(arguments);
	return status;
}

const struct command collect_command = {
	.name = "collect",
	.summary = "Record where every thread's time goes",
	.usage = "[options] [--] <app> [args...]\n[options] -p PID[,PID...]\n[options] -a",
	.examples = "sudo unspool collect pigz -k big.tar\n"
		    "sudo unspool collect -p 1234 --duration 10\n"
		    "sudo unspool collect -a --live\n"
		    "sudo unspool collect -p 1234 --keep 60s --save-on stall:200ms\n"
		    "sudo unspool collect --osrt-event syscall make -j8",
	.make_groups = collect_option_groups,
	.takes_app = true,
	.run = run,
};