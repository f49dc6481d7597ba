-- Calls on files and sockets.

-- With --osrt-event io: those that ended in the thread's interval that starts at time_ns.
CREATE TABLE io_total (
	thread_id INTEGER,
	time_ns INTEGER,
	object TEXT,
	type TEXT,       -- `file`, `directory`, `disk`, `device`, `socket`, `pipe` or `other`
	deleted INTEGER, -- the file had been unlinked
	call TEXT,
	count INTEGER,
	errors INTEGER,
	bytes INTEGER,   -- NULL for a call that does not return a size
	total_ns INTEGER,
	wait_ns INTEGER  -- the part spent blocked; NULL for a copy, which may wait for either end
);

-- Public. Without that option, only the listed waits are known.
CREATE VIEW io_totals AS
SELECT t.pid, i.object, i.call, sum(i.count) AS count, sum(i.bytes) AS bytes,
	sum(i.total_ns) AS total_ns, sum(i.wait_ns) AS wait_ns, sum(i.errors) AS errors, i.type, i.deleted,
	t.process_id
FROM io_total i JOIN thread t ON t.id = i.thread_id
GROUP BY t.process_id, i.object, i.type, i.deleted, i.call
UNION ALL
SELECT t.pid, o.object, o.syscall, sum(o.count), NULL, sum(o.wait_ns), sum(o.wait_ns), NULL, NULL, NULL,
	t.process_id
FROM off_cpu_group o JOIN thread t ON t.id = o.thread_id
WHERE o.listed AND o.kind = 'io' AND o.object IS NOT NULL
	AND NOT EXISTS (SELECT 1 FROM session WHERE key = 'trace_io')
GROUP BY t.process_id, o.object, o.syscall;
