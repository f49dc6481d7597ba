/*
 * keeper_client STRANGER: asks the granted keeper directly, as a user could, for what the grant
 * does not cover. Prints the result of each request, which is negative for a refusal.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>

#include "record/keeper/keeper.h"
#include "workload.h"

#define PLAIN_RING_BYTES (1 << 20)
#define PROBE_PROGRAM "on_call"

static struct attach_plan plain_plan(void)
{
	return (struct attach_plan){
		.kind = KEEPER_GRANTED,
		.settings = { .target_kind = TARGET_PIDS, .ring_bytes = PLAIN_RING_BYTES },
		.pids = { getpid() },
		.pid_count = 1,
		.events = { sampled_timer(10 * MS) },
		.event_count = 1,
	};
}

static struct keeper *try_plan(const char *name, const struct attach_plan *plan)
{
	struct keeper *keeper;
	struct error err;

	MUST(keeper_start(plan, &keeper, &err) == 0);
	truth(name, keeper_wait_ready(keeper, &err));
	return keeper;
}

static void try_plans(pid_t stranger)
{
	struct attach_plan plan = plain_plan();

	plan.settings.target_kind = TARGET_SYSTEM;
	keeper_free(try_plan("whole_machine", &plan));
	plan = plain_plan();
	plan.pids[0] = stranger;
	keeper_free(try_plan("strangers_pid", &plan));
	plan = plain_plan();
	plan.pid_count = MAX_TARGET_PIDS + 1;
	keeper_free(try_plan("too_many_pids", &plan));
	plan = plain_plan();
	plan.events[plan.event_count++] =
		(struct sampled_event){ "sched", PERF_TYPE_TRACEPOINT, 1, 1 };
	keeper_free(try_plan("tracepoint", &plan));
}

static void try_requests(struct keeper *keeper, pid_t stranger)
{
	int file = open("/bin/sleep", O_RDONLY | O_CLOEXEC);
	struct error err;

	truth("allowed_ring", keeper_map(keeper, "ring_0"));
	truth("allowed_watch", keeper_watch_task(keeper, &(struct task_watch){ .tid = getpid() }));
	truth("targets_map", keeper_map(keeper, "target_pids"));
	truth("threads_map", keeper_map(keeper, "threads"));
	truth("probed_threads_map", keeper_map(keeper, "probed_threads"));
	truth("scratch_map", keeper_map(keeper, "snapshot_scratch"));
	truth("cpu_timer", keeper_timer(keeper, 0));
	truth("watch_stranger", keeper_watch_task(keeper, &(struct task_watch){ .tid = stranger }));
	truth("watch_everyone", keeper_watch_task(keeper, &(struct task_watch){ .tid = -1 }));
	truth("add_stranger", keeper_add_target(keeper, stranger, &err));
	truth("strangers_memory", keeper_open_proc(keeper, stranger, "mem"));
	truth("secret_file", keeper_open_in_root(keeper, getpid(), "/etc/shadow"));
	truth("signal", keeper_signal_app(keeper, SIGTERM));
	truth("probe_stranger",
	      keeper_attach_uprobe(keeper, PROBE_PROGRAM, file,
				   &(struct uprobe_site){ .pid = stranger }, &err));
	truth("probe_everyone", keeper_attach_uprobe(keeper, PROBE_PROGRAM, file,
						     &(struct uprobe_site){ .pid = -1 }, &err));
}

int main(int argc, char **argv)
{
	pid_t stranger = (pid_t)argument(argc, argv, 1, 1);
	struct attach_plan plan = plain_plan();
	struct keeper *keeper;

	try_plans(stranger);
	plan.app_pid = stranger;
	plan.adds_targets = true;
	plan_add_program(&plan, PROBE_PROGRAM);
	keeper = try_plan("allowed_plan", &plan);
	try_requests(keeper, stranger);
	keeper_free(keeper);
	return 0;
}
