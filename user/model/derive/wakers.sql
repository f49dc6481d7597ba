-- Who ended each wait. The waker's kernel frames tell a thread from the interrupt that landed on it.

CREATE TEMP TABLE waker_rule (function TEXT, kind TEXT);

-- The first that matches any frame decides. A softirq that a thread ran itself, as when it sends
-- on a loopback socket, is that thread's doing.
INSERT INTO waker_rule VALUES
	('hrtimer_wakeup', 'timer'),
	('*hrtimer_run_queues', 'timer'),
	('hrtimer_interrupt', 'timer'),
	('process_timeout', 'timer'),
	('call_timer_fn', 'timer'),
	('run_timer_softirq', 'timer'),
	('*sysvec_*', 'interrupt'),
	('*common_interrupt', 'interrupt'),
	('*exc_nmi', 'interrupt'),
	('el[01]_interrupt', 'interrupt'),
	('el[01][ht]_64_irq*', 'interrupt'),
	('*handle_irq*', 'interrupt'),
	('*irq_exit*', 'interrupt'),
	('run_ksoftirqd', 'interrupt'),
	('blk_complete_reqs', 'interrupt'),
	('do_idle', 'interrupt'),
	('do_syscall_64', 'thread'),
	('entry_SYSCALL*', 'thread'),
	('*exc_page_fault', 'thread'),
	('el0t_64_sync*', 'thread'),
	('do_exit', 'thread'),
	('kthread', 'thread');

CREATE TEMP TABLE waker_stack (stack_id INTEGER PRIMARY KEY, kind TEXT, has_user_frames INTEGER);

WITH telling AS MATERIALIZED (
	SELECT f.id, min(r.rowid) AS rule, r.kind
	FROM frame f JOIN waker_rule r ON f.function GLOB r.function WHERE f.kernel GROUP BY f.id
)
INSERT INTO waker_stack
SELECT id, kind, has_user_frames FROM (
	SELECT s.id, min(t.rule), t.kind, s.depth > 0 AS has_user_frames
	FROM stack s, json_each(s.frames) j CROSS JOIN telling t ON t.id = j.value
	WHERE s.id IN (SELECT waker_stack_id FROM off_cpu) GROUP BY s.id
);

UPDATE off_cpu AS o SET waker_kind = w.kind,
	waker_stack_id = CASE WHEN w.kind = 'thread' OR NOT w.has_user_frames THEN w.stack_id END
FROM waker_stack w
WHERE w.stack_id = o.waker_stack_id AND o.waker_kind IS NOT w.kind
	AND (w.kind != 'thread' OR o.waker_tid > 0);

UPDATE off_cpu SET waker_id = NULL, waker_pid = NULL, waker_tid = NULL, waker_name = NULL
WHERE waker_kind != 'thread' AND coalesce(waker_id, waker_tid, waker_name) IS NOT NULL;

-- A thread wakes its joiner or its parent at the very end, when it may no longer be traced.
CREATE INDEX IF NOT EXISTS thread_by_tid ON thread (tid, start_ns);

UPDATE off_cpu AS o SET waker_id = (
	SELECT id FROM thread WHERE tid = o.waker_tid AND pid = o.waker_pid AND exited
		AND start_ns <= o.woken_ns AND end_ns >= o.start_ns
	ORDER BY start_ns DESC LIMIT 1)
WHERE waker_kind = 'thread' AND waker_id IS NULL;

DROP TABLE waker_stack;
DROP TABLE waker_rule;
