/* CPU samples. The perf events are per CPU, so most ticks find a thread that is not ours. */
#include "preemptors.h"
#include "stack.h"
#include "thread.h"

SEC("perf_event")
int on_sample(void *ctx)
{
	struct sample_event event = { .header.type = EVENT_SAMPLE };
	const struct thread *thread = current_thread();

	/* The timer is the first event. */
	if (!bpf_get_attach_cookie(ctx))
		note_tick(bpf_get_current_task_btf(), thread);
	if (!thread)
		return 0;
	event.header.thread = thread_serial(thread);
	event.header.subtype = bpf_get_attach_cookie(ctx);
	event.cpu = bpf_get_smp_processor_id();
	event.stack_key = stack_capture(ctx, thread_pid(thread), STACK_AT_SAMPLE);
	if (!send_event(&event.header, sizeof(event), SEND_LATER))
		count_loss(LOSS_SAMPLE);
	/* Zero keeps perf from writing a sample of its own. */
	return 0;
}
