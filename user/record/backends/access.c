#include "record/backends/access.h"

#include <unistd.h>

#include "record/keeper/features.h"
#include "record/keeper/grant.h"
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
	if (check_bpf_is_usable(why_not_bpf) == 0)
		return ACCESS_BPF;
	if (grant_is_available() && kernel_has_bpf_features())
		return ACCESS_GRANT;
	return access_reduced();
}

const char *access_limitations(enum access_level level)
{
	if (level == ACCESS_PERF)
		return "reduced mode, without BPF: no locks, wakers, syscalls or kernel time, short waits "
		       "have no kind or stack, and the wait for a CPU after a wake-up counts as waiting; "
		       "for those, use sudo or see `unspool doctor`";
	return "reduced mode, with neither BPF nor perf events: no samples, stacks or waits, only "
	       "marks and threads' times from /proc; for the rest, use sudo or see `unspool doctor`";
}
