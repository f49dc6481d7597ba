-- Stretches that lie within a span, then a piece of the others for each span that they meet.
INSERT INTO temp.off_cpu
SELECT o.* FROM near_off_cpu o
WHERE kept_at(o.start_ns)
	AND kept_ns(o.start_ns, o.end_ns) = o.end_ns - o.start_ns;

INSERT INTO temp.off_cpu (thread_id, start_ns, woken_ns, end_ns, cpu, kind, call, syscall, address,
	object, stack_id, listed, as_syscall, unfinished, wait_weight_ns, queue_weight_ns, owner_id,
	waker_kind, waker_id, waker_pid, waker_tid, waker_name, waker_stack_id)
SELECT o.thread_id, max(o.start_ns, s.start_ns), min(max(o.woken_ns, s.start_ns), s.end_ns),
	min(o.end_ns, s.end_ns), o.cpu, iif(o.woken_ns > s.start_ns, o.kind, 'runnable'), o.call,
	o.syscall, o.address, o.object, o.stack_id, o.listed, o.as_syscall, o.unfinished,
	o.wait_weight_ns * kept_at(o.woken_ns), o.queue_weight_ns * kept_at(o.end_ns), o.owner_id,
	o.waker_kind, o.waker_id, o.waker_pid, o.waker_tid, o.waker_name, o.waker_stack_id
FROM near_off_cpu o CROSS JOIN kept_span s
	ON s.start_ns >= kept_span_at(o.start_ns) AND s.start_ns < o.end_ns
WHERE kept_ns(o.start_ns, o.end_ns) < o.end_ns - o.start_ns;
