/* CPU samples. The perf events are per CPU, so most ticks find a thread that is not ours. */
#include "cookies.h"
#include "preemptors.h"
#include "stack.h"
#include "thread.h"

SEC("perf_event")
int on_sample(void *ctx)
{
	struct sample_event event = { .header.type = EVENT_SAMPLE };
	struct task_struct *task = current_task();
	const struct thread *thread = thread_of(task);
	const __u32 index = sample_cookie(ctx);

	/* The timer is the first event. */
	if (!index)
		note_tick(task, thread);
	if (!thread)
		return 0;
	event.header.thread = thread_serial(thread);
	event.header.subtype = index;
	event.cpu = bpf_get_smp_processor_id();
	event.stack_key = stack_capture(ctx, thread_pid(thread), STACK_AT_SAMPLE);
	if (!send_event(&event.header, sizeof(event), SEND_LATER))
		count_loss(LOSS_SAMPLE);
	/* Zero keeps perf from writing a sample of its own. */
	return 0;
}
