-- Who ended each wait. The waker's kernel frames tell a thread from the interrupt that landed on it.

CREATE TEMP TABLE waker_stack (stack_id INTEGER PRIMARY KEY, kind TEXT, has_user_frames INTEGER);

INSERT INTO waker_stack
SELECT stack_id, kind, (SELECT depth > 0 FROM stack WHERE id = stack_id) FROM (
	SELECT stack_id, min(precedence), kind FROM stack_trait
	WHERE trait = 'waker' AND stack_id IN (SELECT waker_stack_id FROM off_cpu) GROUP BY stack_id
);

UPDATE off_cpu AS o SET waker_kind = w.kind,
	waker_stack_id = CASE WHEN w.kind = 'thread' OR NOT w.has_user_frames THEN w.stack_id END
FROM waker_stack w
WHERE w.stack_id = o.waker_stack_id AND o.waker_kind IS NOT w.kind
	AND (w.kind != 'thread' OR o.waker_tid > 0);

UPDATE off_cpu SET waker_id = NULL, waker_pid = NULL, waker_tid = NULL, waker_name = NULL
WHERE waker_kind != 'thread' AND coalesce(waker_id, waker_tid, waker_name) IS NOT NULL;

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
FROM off_cpu o WHERE kind = 'cond' AND waker_stack_id IN (
	SELECT stack_id FROM stack_trait JOIN frame f ON f.id = frame_id
	WHERE stack_id IN (SELECT stack_id FROM waker_stack) AND f.role = 'libc'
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
DROP TABLE waker_stack;
