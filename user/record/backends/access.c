#include "record/backends/access.h"

#include <glib.h>
#include <unistd.h>

#include "record/keeper/features.h"
#include "record/keeper/grant.h"
#include "record/keeper/kernel_types.h"
#include "record/keeper/perf_events.h"

extern const struct backend bpf_backend, perf_backend, proc_backend;

const struct backend *access_backend(enum access_level level)
{
	if (level >= ACCESS_GRANT)
		return &bpf_backend;
	return level == ACCESS_PERF ? &perf_backend : &proc_backend;
}

enum access_level access_reduced(void)
{
	int fd = perf_open_for_task(&(struct task_watch){ .tid = 0, .cpu = -1 }, NULL);

	if (fd < 0)
		return ACCESS_PROC;
	close(fd);
	return ACCESS_PERF;
}

enum access_level access_best(struct error *why_not_bpf)
{
	if (check_kernel_runs_bpf(why_not_bpf))
		return access_reduced();
	if (check_may_load_bpf(why_not_bpf) == 0)
		return ACCESS_BPF;
	return grant_is_available() && kernel_has_own_types() ? ACCESS_GRANT : access_reduced();
}

char *access_limitations(enum access_level level, const char *why_not_bpf)
{
	if (level == ACCESS_PERF)
		return g_strconcat(
			"reduced mode, without BPF: no locks, wakers, syscalls or kernel time, short "
			"waits have no kind or stack, and the wait for a CPU after a wake-up counts as "
			"waiting. The cause: ",
			why_not_bpf, NULL);
	return g_strconcat("reduced mode, with neither BPF nor perf events: no samples, stacks or "
			   "waits, only marks and threads' times from /proc. The cause: ",
			   why_not_bpf, NULL);
}

char *access_fallback_limits(struct kernel_fit fit, const struct attach_plan *plan)
{
	GString *text;

	if (!fit.thread_limit)
		return NULL;
	text = g_string_new(NULL);
	g_string_printf(text, "on this kernel, at most %u threads are followed at once",
			fit.thread_limit);
	if (fit.missing_features & FEATURE_BTF)
		g_string_append(text, "; a wait that never ends has no kernel frames");
	if (plan_has_uprobes(plan) && fit.missing_features & FEATURE_SLEEPABLE_UPROBES)
		g_string_append(text, "; a thread that needs new probes is stopped for a moment, "
				      "which shows as a wait");
	if (plan_has_program(plan, "on_mstx_call"))
		g_string_append(text, "; a probed mstx call gives up to 1,024 memory regions");
	return g_string_free(text, FALSE);
}
