-- Why they waited. All derived; docs/causes.md gives the method.

-- Where a thread had nothing to do. It is blocked in all its other waits.
CREATE TABLE idle_wait (
	thread_id INTEGER,
	state TEXT,
	stack_id INTEGER, -- 0 for none
	is_rest INTEGER,  -- its loop returns here between pieces of work
	PRIMARY KEY (thread_id, state, stack_id)
) WITHOUT ROWID;

CREATE VIEW classed_stack_time AS
SELECT s.*, i.thread_id IS NOT NULL AS is_idle FROM stack_time s
LEFT JOIN idle_wait i ON i.thread_id = s.thread_id AND i.state = s.state AND i.stack_id = coalesce(s.stack_id, 0);

CREATE VIEW blocked_time AS
SELECT * FROM classed_stack_time WHERE state NOT IN ('running', 'runnable') AND NOT is_idle;

-- The rows of blocked_time, each divided among the chains that explain it. Those of rank_wait are
-- here too, with the state `rank`.
CREATE TABLE cause (
	thread_id INTEGER,
	time_ns INTEGER,
	end_ns INTEGER,
	state TEXT,
	stack_id INTEGER,
	address INTEGER, -- of a lock
	total_ns INTEGER,
	estimated INTEGER,
	links INTEGER,   -- the threads in the chain after the waiter; 3 stands for more too
	-- The thread that was waited for, what it was doing, and where it then woke the waiter.
	next_id INTEGER,
	next_pid INTEGER,
	next_tid INTEGER,
	next_name TEXT,
	next_state TEXT,
	next_stack_id INTEGER,
	waker_stack_id INTEGER,
	-- The chain's end: NULL if unknown, and the waiter itself if there are no links.
	cause_id INTEGER,
	cause_pid INTEGER,
	cause_tid INTEGER,
	cause_name TEXT,
	cause_state TEXT,
	cause_stack_id INTEGER,
	cause_is_idle INTEGER,
	ended_by TEXT,   -- what ended the last wait: `timer`, `interrupt` or `outsider`
	outsider_pid INTEGER,
	outsider_name TEXT
);

CREATE TABLE stall (
	thread_id INTEGER,
	start_ns INTEGER,
	end_ns INTEGER,
	state TEXT,
	stack_id INTEGER,
	usual_ns INTEGER, -- NULL for a loop that hardly ever blocks
	place TEXT        -- if running, the functions that hold most of its samples
);

CREATE VIEW causes AS
SELECT t.pid, t.tid, c.stack_id, cause_pid, cause_tid, cause_stack_id, cause_state,
	sum(total_ns) AS total_ns, max(estimated) AS estimated, c.state, ended_by, outsider_pid,
	outsider_name, c.thread_id
FROM cause c JOIN thread t ON t.id = c.thread_id
GROUP BY c.thread_id, c.state, c.stack_id, cause_id, cause_state, cause_stack_id, ended_by,
	outsider_pid, outsider_name;

CREATE VIEW stalls AS
SELECT t.pid, t.tid, s.start_ns, s.end_ns, s.state, s.stack_id, s.usual_ns, s.thread_id
FROM stall s JOIN thread t ON t.id = s.thread_id;
