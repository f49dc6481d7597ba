-- The ranks of a parallel job. raw/ holds the first three tables; docs/mpi.md gives the method.

CREATE TABLE mpi_rank (process_id INTEGER PRIMARY KEY, rank INTEGER, world_size INTEGER, finalized INTEGER);

-- What a rank did in about a tenth of a second: its calls of `name`, or else its sends to `peer`.
CREATE TABLE mpi_total (
	process_id INTEGER,
	rank INTEGER,
	peer INTEGER,
	name TEXT,
	start_ns INTEGER,
	end_ns INTEGER,
	count INTEGER,
	total_ns INTEGER,
	bytes INTEGER
);

-- A thread's part in a message or a collective, if anybody may have waited for that. `channel` and
-- `sequence` are the same for all parts of one.
CREATE TABLE mpi_meeting (
	thread_id INTEGER,
	channel INTEGER,
	sequence INTEGER,
	role TEXT,          -- `sender`, `receiver`, `root`, `member`, or `peer` where all wait for all
	arrival_ns INTEGER, -- when it was posted
	name TEXT,          -- the call that posted or awaited it, from start_ns to end_ns
	start_ns INTEGER,
	end_ns INTEGER,
	site INTEGER        -- tells apart the places that make the call
);

-- Derived: a thread was in a communication library, spinning or asleep, while a rank had yet to come.
CREATE TABLE rank_wait (
	thread_id INTEGER,
	start_ns INTEGER,
	end_ns INTEGER,
	share REAL, -- of that span; below 1 where samples tell only how much, and not when
	rank INTEGER,
	name TEXT,  -- of the call
	stack_id INTEGER,
	late_rank INTEGER,
	late_id INTEGER,
	estimated INTEGER
);

CREATE VIEW mpi_calls AS
SELECT rank, name, count, total_ns, min(total_ns, coalesce(late_ns, 0)) AS late_ns, bytes
FROM (
	SELECT rank, name, sum(count) AS count, sum(total_ns) AS total_ns, sum(bytes) AS bytes
	FROM mpi_total WHERE name IS NOT NULL GROUP BY 1, 2
) LEFT JOIN (
	SELECT rank, name, sum(end_ns - start_ns) AS late_ns FROM rank_wait WHERE NOT estimated GROUP BY 1, 2
) USING (rank, name);

CREATE VIEW mpi_pairs AS
SELECT rank, peer, sum(count) AS count, sum(bytes) AS bytes FROM mpi_total WHERE peer IS NOT NULL GROUP BY 1, 2;

CREATE VIEW unfinished_rank AS
SELECT m.rank, t.end_ns FROM mpi_rank m JOIN thread t ON t.process_id = m.process_id AND t.tid = t.pid
WHERE NOT finalized AND t.exited;

-- A launcher that was wrapped has no rank, and is left out. An input that states no rank at all has
-- -1, for `cluster` to replace.
CREATE VIEW thread_rank AS
SELECT t.id AS thread_id, CAST(coalesce(p.rank, (SELECT value FROM session WHERE key = 'rank'), -1) AS INTEGER) AS rank
FROM thread t JOIN process p ON p.id = t.process_id
WHERE p.rank IS NOT NULL OR NOT EXISTS (SELECT 1 FROM process WHERE rank IS NOT NULL);

-- The stacks that are inside a communication library, whether they sleep there or spin. `call` is
-- the outermost call of its interface, or NULL if the stack shows none.
CREATE VIEW communicating_stack AS
SELECT stack_id, call FROM (
	SELECT stack_id, call, max(iif(call IS NULL, -1, position))
	FROM (SELECT 1 FROM frame_trait WHERE trait = 'communicate' LIMIT 1) CROSS JOIN stack_trait
	WHERE trait = 'communicate' GROUP BY stack_id
);

-- The thread whose time stands for its rank's: the busiest of the program's threads that call the
-- library, else of all. A library's own threads are in it all their life.
CREATE VIEW lead_thread AS
WITH inside AS MATERIALIZED (SELECT * FROM communicating_stack),
by_stack AS MATERIALIZED (
	SELECT thread_id, stack_id, state = 'running' AS runs, sum(total_ns) AS total_ns FROM stack_time GROUP BY 1, 2, 3
),
by_thread AS MATERIALIZED (
	SELECT thread_id, count(c.stack_id) AS is_inside, count(c.call) AS calls,
		total(total_ns) FILTER (WHERE c.call IS NOT NULL) AS called_ns,
		total(total_ns) FILTER (WHERE c.stack_id IS NULL AND s.stack_id IS NOT NULL) AS outside_ns,
		total(total_ns) FILTER (WHERE c.stack_id IS NULL AND runs) AS work_ns
	FROM by_stack s LEFT JOIN inside c ON c.stack_id = s.stack_id GROUP BY thread_id
),
candidate AS (
	SELECT rank, thread_id, running_ns + runnable_ns + waiting_ns AS elapsed_ns, called_ns, work_ns,
		coalesce(iif(tid = pid, is_inside > 0, calls AND 100 * outside_ns >= end_ns - start_ns), 0) AS communicates
	FROM thread_rank JOIN thread ON id = thread_id LEFT JOIN by_thread USING (thread_id)
	WHERE running_ns IS NOT NULL
)
SELECT rank, thread_id, elapsed_ns FROM (
	SELECT *, row_number() OVER (
		PARTITION BY rank ORDER BY communicates DESC, work_ns + communicates * called_ns DESC
	) AS position FROM candidate
) WHERE position = 1;
