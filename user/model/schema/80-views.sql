-- The public views. Their names and columns are promised to users: add, but never rename or drop.

CREATE VIEW processes AS
SELECT pid, ppid, name, cmdline, rank, start_ns, end_ns, id AS process_id, cgroup FROM process;

CREATE VIEW threads AS
SELECT pid, tid, name, start_ns, end_ns, running_ns, runnable_ns, waiting_ns, switches,
	preemptions, migrations, id AS thread_id, process_id
FROM thread;

CREATE VIEW samples AS
SELECT t.pid, t.tid, s.time_ns, s.cpu, s.event, s.weight, s.stack_id, s.thread_id
FROM sample s JOIN thread t ON t.id = s.thread_id;

CREATE VIEW waits AS
SELECT t.pid, t.tid, o.start_ns, o.woken_ns AS end_ns, o.kind, coalesce(o.call, o.syscall) AS call,
	coalesce(o.object, v.name) AS object, o.address, o.stack_id, o.waker_tid, o.waker_stack_id,
	o.waker_pid, coalesce(o.unfinished, 0) AS unfinished, o.thread_id,
	(o.thread_id, o.kind, coalesce(o.stack_id, 0)) IN (SELECT thread_id, state, stack_id FROM idle_wait) AS idle
FROM off_cpu o JOIN thread t ON t.id = o.thread_id
LEFT JOIN variable v ON v.process_id = t.process_id AND v.address = o.address
WHERE o.listed AND o.kind != 'runnable';

CREATE VIEW wait_totals AS
SELECT t.pid, t.tid, w.kind, sum(w.count) AS count, sum(w.total_ns) AS total_ns,
	max(w.max_ns) AS max_ns, w.thread_id
FROM wait_total w JOIN thread t ON t.id = w.thread_id
GROUP BY w.thread_id, w.kind;

CREATE VIEW stack_times AS
SELECT t.pid, t.tid, s.time_ns, s.state, s.stack_id, s.total_ns, s.estimated, s.thread_id,
	s.is_idle AS idle
FROM classed_stack_time s JOIN thread t ON t.id = s.thread_id;

-- With no syscall hook on, a call that blocked is known by its wait.
CREATE VIEW syscalls AS
SELECT t.pid, t.tid, s.name, s.start_ns, s.end_ns, s.result, s.stack_id, s.object, s.thread_id
FROM syscall s JOIN thread t ON t.id = s.thread_id
UNION ALL
SELECT t.pid, t.tid, o.syscall, o.start_ns, o.end_ns, NULL, o.stack_id, o.object, o.thread_id
FROM off_cpu o JOIN thread t ON t.id = o.thread_id
WHERE o.as_syscall AND o.listed AND o.syscall IS NOT NULL;

CREATE VIEW syscall_totals AS
SELECT t.pid, t.tid, s.name, sum(s.count) AS count, sum(s.errors) AS errors,
	sum(s.total_ns) AS total_ns, max(s.max_ns) AS max_ns, min(s.min_ns) AS min_ns,
	sum(s.bytes) AS bytes, s.thread_id
FROM (
	SELECT thread_id, name, count, errors, total_ns, min_ns, max_ns, bytes FROM syscall_total
	UNION ALL
	SELECT thread_id, syscall, count, NULL, total_ns, NULL, max_ns, NULL FROM wait_total
	WHERE as_syscall AND syscall IS NOT NULL
) s JOIN thread t ON t.id = s.thread_id
GROUP BY s.thread_id, s.name;

CREATE VIEW stacks AS SELECT id AS stack_id, depth, status FROM stack;

CREATE VIEW stack_frames AS
SELECT s.id AS stack_id, j.key AS position, f.function, f.module, f.file, f.line, f.inlined,
	f.kernel, f.same_code_as
FROM stack s, json_each(s.frames) j CROSS JOIN frame f ON f.id = j.value;

CREATE VIEW parallel_regions AS
SELECT t.pid, r.name, r.start_ns, r.end_ns, r.threads, r.imbalance_ns, r.stack_id, t.tid
FROM parallel_region r JOIN thread t ON t.id = r.thread_id;

CREATE VIEW marks AS
SELECT t.pid, t.tid, m.source, m.kind, m.domain, m.category, m.name, m.start_ns, m.end_ns,
	e.tid AS end_tid, m.thread_id
FROM mark m LEFT JOIN thread t ON t.id = m.thread_id
LEFT JOIN thread e ON e.id = m.end_thread_id;

CREATE VIEW call_totals AS
SELECT t.pid, t.tid, c.name, sum(c.count) AS count, sum(c.total_ns) AS total_ns,
	min(c.min_ns) AS min_ns, max(c.max_ns) AS max_ns, c.thread_id
FROM call_total c JOIN thread t ON t.id = c.thread_id
GROUP BY c.thread_id, c.name;

CREATE VIEW counters AS
SELECT c.time_ns, c.name, p.pid, c.instance, c.value
FROM counter c LEFT JOIN process p ON p.id = c.process_id;

-- The detail is that of the last row.
CREATE VIEW losses AS
SELECT what, count, detail
FROM (SELECT what, sum(count) AS count, detail, max(rowid) FROM loss GROUP BY what)
WHERE count > 0;

-- Each value of a counter, with how long it held. Not public.
CREATE VIEW counter_step AS
SELECT * FROM (
	SELECT *, max(1, coalesce(
		lead(time_ns) OVER (PARTITION BY name, process_id, instance ORDER BY time_ns),
		(SELECT value FROM session WHERE key = 'end_ns')) - time_ns) AS held_ns
	FROM counter
) WHERE value IS NOT NULL;
