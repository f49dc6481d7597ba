-- Who waited for whom. All derived. The views with plural names are public.

-- Each lock that was waited for. `address` is where the object starts, whichever word was used.
-- A file, and a lock whose waiters each sleep on a word of their own, have a number in its place.
CREATE TABLE lock (
	process_id INTEGER,
	address INTEGER,
	id INTEGER,        -- the same in each of the processes that share it
	kind TEXT,         -- `mutex`, `rwlock`, `monitor`, `gil` or `file`
	name TEXT,         -- its variable, else the place that mostly takes it
	is_variable INTEGER,
	PRIMARY KEY (process_id, address)
) WITHOUT ROWID;

-- The threads of one cycle share its number.
CREATE TABLE deadlock (
	cycle INTEGER,
	thread_id INTEGER,
	since_ns INTEGER,
	kind TEXT, -- `lock` or `join`
	address INTEGER,
	owner_id INTEGER,
	stack_id INTEGER
);

-- The threads that were stuck on a lock or a semaphore until the end, with no owner known.
CREATE TABLE unowned_wait (thread_id INTEGER, since_ns INTEGER, kind TEXT, address INTEGER, stack_id INTEGER);

-- The critical path, in stretches that follow one another without gap or overlap.
CREATE TABLE path_step (
	thread_id INTEGER,
	start_ns INTEGER,
	end_ns INTEGER,
	state TEXT,
	stack_id INTEGER,
	-- Of a `running` step, how much was probably spent in waits too short to be recorded. The
	-- true path may have led through another thread there.
	unlisted_share REAL,
	queued_share REAL DEFAULT 0 -- likewise, in a run queue
);

-- The recorded stretches off the CPU, cut at the bounds of the thread's intervals.
CREATE VIEW off_cpu_piece AS
SELECT i.thread_id, i.start_ns AS interval_ns, max(o.start_ns, i.start_ns) AS start_ns,
	max(min(o.woken_ns, i.end_ns), o.start_ns, i.start_ns) AS woken_ns,
	min(o.end_ns, i.end_ns) AS end_ns
FROM thread_time i CROSS JOIN off_cpu o ON o.thread_id = i.thread_id AND o.start_ns < i.end_ns
	AND o.start_ns >= coalesce((
		SELECT max(start_ns) FROM off_cpu
		WHERE thread_id = i.thread_id AND start_ns <= i.start_ns), i.start_ns)
WHERE o.end_ns > i.start_ns;

CREATE VIEW lock_total AS
SELECT t.process_id, w.address, sum(w.count) AS waits, sum(w.total_ns) AS wait_ns,
	max(w.max_ns) AS max_ns, sum(w.short_ns) AS short_ns, count(DISTINCT t.id) AS threads
FROM wait_total w JOIN thread t ON t.id = w.thread_id
WHERE w.kind = 'lock' AND w.address IS NOT NULL
GROUP BY t.process_id, w.address;

-- A listed wait counts for its own length. The sampled ones share out the exact total of a lock's
-- short waits. A holder's stacks are what it was doing meanwhile.
CREATE VIEW lock_stack AS
WITH waiter AS (
	SELECT t.process_id, o.address, o.stack_id, coalesce(o.listed, 0) AS listed,
		total(iif(o.listed, o.wait_ns, o.wait_weight_ns + o.count)) AS weight
	FROM off_cpu_group o JOIN thread t ON t.id = o.thread_id
	WHERE o.kind = 'lock' AND o.address IS NOT NULL AND (o.listed OR o.stack_id IS NOT NULL)
	GROUP BY 1, 2, 3, 4
),
shared_out AS (
	SELECT w.process_id, w.address, w.stack_id, w.listed,
		CASE WHEN w.listed THEN w.weight ELSE l.short_ns * w.weight /
			sum(w.weight) OVER (PARTITION BY w.process_id, w.address, w.listed)
		END AS wait_ns
	FROM waiter w JOIN lock_total l USING (process_id, address)
)
SELECT process_id, address, 'waiter' AS role, stack_id, CAST(round(sum(wait_ns)) AS INTEGER) AS wait_ns,
	NOT min(listed) AS estimated
FROM shared_out WHERE wait_ns > 0 GROUP BY 1, 2, 4
UNION ALL
SELECT t.process_id, c.address, 'holder', c.stack_id, sum(c.total_ns), max(c.estimated)
FROM lock_holding c JOIN thread t ON t.id = c.thread_id WHERE c.stack_id IS NOT NULL GROUP BY 1, 2, 4;

-- While a holder queues for a CPU its stack may be unknown, and then the release stands for it.
CREATE VIEW lock_holding AS
SELECT thread_id, address, next_state AS state, coalesce(next_stack_id, waker_stack_id) AS stack_id,
	waker_stack_id AS release_stack_id, total_ns, estimated
FROM cause WHERE address IS NOT NULL AND next_id IS NOT NULL;

CREATE VIEW locks AS
SELECT p.pid, l.address, l.name, l.kind, t.waits, t.wait_ns, t.max_ns, t.threads, l.process_id,
	l.id AS lock_id
FROM lock_total t JOIN lock l USING (process_id, address) JOIN process p ON p.id = l.process_id;

CREATE VIEW lock_stacks AS
SELECT p.pid, s.address, s.role, s.stack_id, s.wait_ns, s.estimated, s.process_id
FROM lock_stack s JOIN process p ON p.id = s.process_id;

CREATE VIEW deadlocks AS
SELECT d.cycle, t.pid, t.tid, d.address, o.tid AS owner_tid, d.stack_id, d.kind, l.name,
	d.since_ns, d.thread_id
FROM deadlock d JOIN thread t ON t.id = d.thread_id LEFT JOIN thread o ON o.id = d.owner_id
LEFT JOIN lock l ON l.process_id = t.process_id AND l.address = d.address;

CREATE VIEW critical_path AS
SELECT t.pid, t.tid, s.start_ns, s.end_ns, s.state, s.stack_id,
	CAST((s.end_ns - s.start_ns) * s.unlisted_share AS INTEGER) AS uncertain_ns, s.thread_id
FROM path_step s JOIN thread t ON t.id = s.thread_id;
