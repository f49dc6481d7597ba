-- Each thread of each cycle, with the names of its lock and of that lock's owner.
CREATE TEMP VIEW deadlock_row AS
SELECT d.cycle, d.pid, d.tid, t.name AS thread,
	CASE d.kind WHEN 'join' THEN '(join)' ELSE d.name END AS waits_for,
	o.name AS owner, o.tid AS owner_tid, d.since_ns AS start_ns, d.stack_id
FROM deadlocks d JOIN thread t ON t.id = d.thread_id
JOIN deadlock USING (thread_id) LEFT JOIN main.thread o ON o.id = deadlock.owner_id
ORDER BY d.cycle, d.tid;

-- Those that may be in one, for all that their locks tell.
CREATE TEMP VIEW unowned_row AS
SELECT t.pid, t.tid, t.name AS thread, coalesce(l.name, '(' || w.kind || ')') AS waits_for,
	w.since_ns AS start_ns, w.stack_id, w.kind, t.end_ns - max(w.since_ns, t.start_ns) AS wait_ns
FROM unowned_wait w JOIN thread t ON t.id = w.thread_id
LEFT JOIN lock l ON l.process_id = t.process_id AND l.address = w.address
ORDER BY t.tid;
