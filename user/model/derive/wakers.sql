-- Who ended each wait, where that takes other rows to tell. wakers.c has judged each by itself.

-- What lies beside another object's word is not an owner.
UPDATE off_cpu SET owner_id = NULL
WHERE thread_id IN (SELECT thread_id FROM off_cpu_group WHERE owned AND kind NOT IN ('lock', 'join'))
	AND owner_id IS NOT NULL AND kind NOT IN ('lock', 'join');

UPDATE off_cpu_group SET owned = 0 WHERE owned AND kind NOT IN ('lock', 'join');

-- A thread wakes its joiner or its parent at the very end, when it may no longer be traced.
UPDATE off_cpu AS o SET waker_id = (
	SELECT id FROM thread WHERE tid = o.waker_tid AND pid = o.waker_pid AND exited
		AND start_ns <= o.woken_ns AND end_ns >= o.start_ns
	ORDER BY start_ns DESC LIMIT 1)
WHERE thread_id IN (SELECT thread_id FROM off_cpu_group WHERE waker_kind = 'thread')
	AND waker_id IS NULL AND waker_tid IN (SELECT tid FROM thread WHERE exited) AND waker_kind = 'thread';

-- musl's broadcast wakes one waiter, which wakes the next from within its own wait or as it
-- unlocks. They all have the broadcaster for their waker.
CREATE TEMP TABLE relay AS
WITH cond_wait AS NOT MATERIALIZED (
	SELECT rowid AS id, woken_ns, waker_id, waker_stack_id FROM off_cpu
	WHERE thread_id IN (SELECT thread_id FROM off_cpu_group WHERE kind = 'cond') AND kind = 'cond'
)
SELECT o.id, (
		SELECT rowid FROM off_cpu WHERE thread_id = o.waker_id AND start_ns < o.woken_ns AND kind = 'cond'
		ORDER BY start_ns DESC LIMIT 1
	) AS from_id
FROM cond_wait o
WHERE waker_stack_id IN (
	SELECT stack_id FROM stack_trait JOIN frame f ON f.id = frame_id
	WHERE stack_id IN (SELECT waker_stack_id FROM cond_wait) AND f.role = 'libc'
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
