#include "record/backends/bpf/losses.h"

#include <bpf/libbpf.h>

#define MORE_ROOM "; raise --buffer-size"

static const struct {
	const char *what;
	const char *detail;
} descriptions[] = {
	[LOSS_OFF_CPU] = { "waits",
			   "the buffer was full, so these waits are totalled but not listed" MORE_ROOM
			   " or --osrt-threshold" },
	[LOSS_SAMPLE] = { "samples", "the buffer was full; running time is still exact" MORE_ROOM
				     " or --timer-interval" },
	[LOSS_SYSCALL] = { "syscalls",
			   "the buffer was full, so these calls are totalled but not listed" MORE_ROOM
			   " or --osrt-threshold" },
	[LOSS_SYSCALL_TOTAL] = { "syscall_totals",
				 "the table of totals was full, so these calls are not counted; "
				 "trace fewer processes" },
	[LOSS_IO_TOTAL] = { "io_totals",
			    "the table of files and sockets was full, so these calls are in no "
			    "file's totals; trace fewer processes" },
	[LOSS_PREEMPTOR] = { "preemptors",
			     "the table of preemptors was full, so who took the CPU these times is "
			     "unknown; trace fewer processes" },
	[LOSS_WAIT_DETAIL] = { "wait_details",
			       "the buffer was full, so these waits are totalled without their call "
			       "or lock" MORE_ROOM },
	[LOSS_THREAD] = { "threads",
			  "the kernel had no memory, or was too busy, to follow these threads; free some memory" },
	[LOSS_THREAD_TABLE] = { "thread_table",
				"on this kernel threads are kept in a table, which was full, so some are not followed; trace fewer processes" },
	[LOSS_MARK_ITEMS] = { "probed_regions",
			      "on this kernel a probe reads 1,024 memory regions of one call, so these are missing; start the app under unspool" },
	[LOSS_PROBED_THREAD] = { "probed_threads",
				 "a table was full, so probes and attached marks miss these threads; trace fewer" },
	[LOSS_THREAD_END] = { "thread_ends",
			      "the buffer was full, so these threads lack their last moments" MORE_ROOM },
	[LOSS_EXEC] = { "command_lines",
			"the buffer was full, so these processes show their parent's command "
			"line" MORE_ROOM },
	[LOSS_FORBIDDEN] = { "privileged_programs",
			     "the grant does not cover these setuid or unreadable programs, so their threads end at the exec; use sudo" },
	[LOSS_RESYNC] = { "scheduler_events",
			  "the kernel skipped a hook, so that stretch of a thread's time may be "
			  "under the wrong state; if there are many, record with no other BPF tracer running" },
	[LOSS_STACK] = { "stacks", "the buffer was full, so these events have no stack" MORE_ROOM },
	[LOSS_STACK_COPY] = { "stack_copies",
			      "there was no room for all of a stack in code that was new, so it is "
			      "broken" MORE_ROOM },
	[LOSS_WAKER_STACK] = { "waker_stacks",
			       "wakers' stacks were skipped, so as not to delay a burst of wake-ups; a higher --osrt-threshold asks for fewer" },
	[LOSS_PROBE] = { "probes", "the buffer or a table was full, so these calls of probed "
				   "functions are missing" MORE_ROOM },
	[LOSS_KUPL_NAME] = { "kupl_names",
			     "there were too many different names, so these tasks have none" },
	[LOSS_MARK] = { "probed_marks",
			"the buffer was full, so these marks are missing" MORE_ROOM },
};

_Static_assert(G_N_ELEMENTS(descriptions) == LOSS_KINDS, "each kind of loss needs a row");

void bpf_count_losses(struct recording *recording, uint64_t *counted)
{
	int cpus = libbpf_num_possible_cpus();
	g_autofree uint64_t *by_cpu = g_new0(uint64_t, cpus);

	for (__u32 kind = 0; kind < LOSS_KINDS; kind++) {
		struct map_call lookup = { MAP_LOOKUP, sizeof(kind),
					   (uint32_t)cpus * sizeof(*by_cpu), 1, 0 };
		uint64_t total = 0;

		if (keeper_map_call(recording->keeper, "losses", &lookup, &kind, by_cpu))
			continue;
		for (int cpu = 0; cpu < cpus; cpu++)
			total += by_cpu[cpu];
		if (total > counted[kind])
			recording_count_loss(recording, descriptions[kind].what,
					     (int64_t)(total - counted[kind]),
					     descriptions[kind].detail);
		counted[kind] = total;
	}
}
