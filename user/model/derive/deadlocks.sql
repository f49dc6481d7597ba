-- A deadlock is a cycle of threads, each waiting without a time limit for the next.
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
SELECT o.thread_id, o.start_ns, o.kind, o.address, coalesce(w.owner_id, o.owner_id),
	coalesce(o.stack_id, w.stack_id)
FROM thread t JOIN process p ON p.id = t.process_id
CROSS JOIN off_cpu o ON o.thread_id = t.id AND o.start_ns = (
	SELECT start_ns FROM off_cpu WHERE thread_id = t.id AND kind IN ('lock', 'join')
	ORDER BY start_ns DESC LIMIT 1)
LEFT JOIN open_wait w ON w.thread_id = t.id AND w.start_ns = o.start_ns
WHERE o.kind IN ('lock', 'join') AND coalesce(w.owner_id, o.owner_id) IS NOT NULL
	AND o.woken_ns - o.start_ns >= 100e6
	AND coalesce(o.call, '') NOT GLOB '*_timed*' AND coalesce(o.call, '') NOT GLOB '*_clock*'
	AND (o.unfinished OR (
		w.owner_id IS NOT NULL AND t.exited AND p.end_ns - o.woken_ns < 250e6 AND NOT EXISTS (
			SELECT 1 FROM stack_trait WHERE stack_id = o.waker_stack_id AND trait = 'unlock')));

-- A thread waits for one other at most, so its cycle is all that it reaches.
WITH RECURSIVE reach (origin, thread_id) AS (
	SELECT thread_id, owner_id FROM stuck WHERE thread_id IN (SELECT owner_id FROM stuck)
	UNION
	SELECT r.origin, s.owner_id FROM reach r JOIN stuck s USING (thread_id)
),
member AS (
	SELECT origin AS thread_id, min(thread_id) AS first_id FROM reach
	GROUP BY origin HAVING max(origin = thread_id)
)
INSERT INTO deadlock
SELECT dense_rank() OVER (ORDER BY m.first_id), s.thread_id, s.since_ns, s.kind, s.address,
	s.owner_id, s.stack_id
FROM member m JOIN stuck s USING (thread_id);

DROP TABLE stuck;
