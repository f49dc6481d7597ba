-- A deadlock is a cycle of threads, each waiting without a time limit for the next. These are the
-- threads that wait so, and deadlocks.c finds the cycles among them.
--
-- Owners are read at snapshots, thread by thread, so a busy program can seem to hold a cycle for an
-- instant. Hence each wait must be 100 ms old, and must never have ended but by the death of its
-- process.
CREATE TEMP TABLE stuck (
	thread_id INTEGER PRIMARY KEY,
	since_ns INTEGER,
	kind TEXT,
	address INTEGER,
	owner_id INTEGER,
	stack_id INTEGER
);

REPLACE INTO stuck
SELECT o.thread_id, o.start_ns, o.kind, o.address, iif(o.kind = 'semaphore', NULL, coalesce(w.owner_id, o.owner_id)),
	coalesce(o.stack_id, w.stack_id)
FROM thread t JOIN process p ON p.id = t.process_id
CROSS JOIN off_cpu o ON o.thread_id = t.id AND o.start_ns = (
	SELECT start_ns FROM off_cpu WHERE thread_id = t.id AND kind IN ('lock', 'join', 'semaphore')
	ORDER BY start_ns DESC LIMIT 1)
LEFT JOIN open_wait w ON w.thread_id = t.id AND w.start_ns = o.start_ns
-- The groups spare a search through all the waits of a thread that has had none such.
WHERE t.id IN (SELECT thread_id FROM off_cpu_group WHERE kind IN ('lock', 'join', 'semaphore') AND max_ns >= 100e6)
	AND o.kind IN ('lock', 'join', 'semaphore')
	AND o.woken_ns - o.start_ns >= 100e6
	AND NOT coalesce(o.timed, o.call GLOB '*_timed*' OR o.call GLOB '*_clock*', 0)
	AND (o.unfinished OR (
		w.thread_id IS NOT NULL AND t.exited AND p.end_ns - o.woken_ns < 250e6 AND NOT EXISTS (
			SELECT 1 FROM stack_trait WHERE stack_id = o.waker_stack_id AND trait = 'unlock')));

-- A wait for the GIL starts again every 5 ms. It is stuck if its last round found a stuck holder.
INSERT OR IGNORE INTO stuck
SELECT o.thread_id, (
		SELECT min(start_ns) FROM off_cpu
		WHERE thread_id = o.thread_id AND start_ns >= holder.since_ns AND owner_id = o.owner_id
	), o.kind, o.address, o.owner_id, o.stack_id
FROM thread t CROSS JOIN off_cpu o ON o.thread_id = t.id AND o.start_ns = (
	SELECT start_ns FROM off_cpu WHERE thread_id = t.id AND start_ns > t.end_ns - 250e6
		AND call = 'take_gil' AND owner_id IS NOT NULL
	ORDER BY start_ns DESC LIMIT 1)
JOIN stuck holder ON holder.thread_id = o.owner_id
WHERE t.process_id IN (SELECT process_id FROM lock WHERE kind = 'gil') AND o.start_ns > holder.since_ns + 100e6;

-- A semaphore of the program's own may serve as a lock, as Python's Lock does.
INSERT INTO unowned_wait
SELECT thread_id, since_ns, kind, address, stack_id FROM stuck JOIN thread t ON t.id = thread_id
WHERE owner_id IS NULL AND t.end_ns - since_ns >= 500e6 AND (kind = 'lock' OR kind = 'semaphore' AND (
	SELECT role FROM stack_site s JOIN frame f ON f.id = s.own_id WHERE s.stack_id = stuck.stack_id) = 'program');

-- A runtime may wait for ever by waiting again after each timeout, as the JVM does.
INSERT INTO unowned_wait
SELECT * FROM (
	SELECT t.id, coalesce((
			SELECT end_ns FROM off_cpu WHERE thread_id = t.id AND kind != 'runnable'
				AND (address IS NOT o.address OR waker_kind IS 'thread')
			ORDER BY start_ns DESC LIMIT 1
		), t.start_ns) AS since_ns, o.kind, o.address, o.stack_id
	FROM thread t CROSS JOIN off_cpu o ON o.thread_id = t.id
		AND o.start_ns = (SELECT max(start_ns) FROM off_cpu WHERE thread_id = t.id)
	WHERE o.unfinished AND o.timed AND o.kind = 'lock' AND o.address >= 1 << 61
) r WHERE since_ns <= (SELECT end_ns FROM thread WHERE id = r.id) - 500e6;
