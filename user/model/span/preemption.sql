-- Each row keeps the same share as its interval's time in the run queue.
INSERT INTO temp.preemption (thread_id, time_ns, by_pid, by_name, by_cgroup, measured_ns, sampled_ns)
SELECT p.thread_id, kept_from(p.time_ns), p.by_pid, p.by_name, p.by_cgroup,
	round(1.0 * p.measured_ns * k.runnable_ns / i.runnable_ns),
	round(1.0 * p.sampled_ns * k.runnable_ns / i.runnable_ns)
FROM main.preemption p
CROSS JOIN main.thread_time i ON i.thread_id = p.thread_id AND i.start_ns = p.time_ns
CROSS JOIN kept_time k ON k.id = i.rowid
WHERE k.runnable_ns > 0;
