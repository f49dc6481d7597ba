-- Who ended each wait, where that takes other rows to tell. wakers.c has judged each by itself.

-- A thread wakes its joiner or its parent at the very end, when it may no longer be traced.
UPDATE off_cpu AS o SET waker_id = (
	SELECT id FROM thread WHERE tid = o.waker_tid AND pid = o.waker_pid AND exited
		AND start_ns <= o.woken_ns AND end_ns >= o.start_ns
	ORDER BY start_ns DESC LIMIT 1)
WHERE waker_kind = 'thread' AND waker_id IS NULL;

-- musl's broadcast wakes one waiter, which wakes the next from within its own wait or as it
-- unlocks. They all have the broadcaster for their waker.
CREATE TEMP TABLE relay AS
SELECT o.rowid AS id, (
		SELECT rowid FROM off_cpu WHERE thread_id = o.waker_id AND start_ns < o.woken_ns AND kind = 'cond'
		ORDER BY start_ns DESC LIMIT 1
	) AS from_id
FROM (SELECT 1 FROM wait_total WHERE address IS NOT NULL LIMIT 1) CROSS JOIN off_cpu o
WHERE kind = 'cond' AND waker_stack_id IN (
	SELECT stack_id FROM stack_trait JOIN frame f ON f.id = frame_id
	WHERE stack_id IN (SELECT waker_stack_id FROM off_cpu WHERE kind = 'cond') AND f.role = 'libc'
		AND (trait = 'unlock' OR trait = 'wait' AND kind = 'cond'));

CREATE INDEX temp.relay_from ON relay (from_id);

WITH RECURSIVE origin (id, first_id) AS (
	SELECT id, from_id FROM relay WHERE from_id NOT IN (SELECT id FROM relay)
	UNION ALL
	SELECT r.id, o.first_id FROM origin o JOIN relay r ON r.from_id = o.id
)
UPDATE off_cpu AS o SET (waker_kind, waker_id, waker_pid, waker_tid, waker_name, waker_stack_id) =
	(f.waker_kind, f.waker_id, f.waker_pid, f.waker_tid, f.waker_name, f.waker_stack_id)
FROM origin JOIN off_cpu f ON f.rowid = first_id
WHERE o.rowid = origin.id AND f.waker_kind = 'thread' AND f.woken_ns BETWEEN o.start_ns AND o.woken_ns;

DROP TABLE relay;
