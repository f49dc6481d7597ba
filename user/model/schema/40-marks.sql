-- What the program, or an imported trace, said about itself.

CREATE TABLE mark (
	thread_id INTEGER,
	source TEXT,
	kind TEXT,
	domain TEXT,
	category TEXT,
	name TEXT,
	start_ns INTEGER,
	end_ns INTEGER,
	end_thread_id INTEGER,
	range_id INTEGER, -- NULL for a pushed range and for an instant
	-- Only from an imported trace.
	shape TEXT,       -- the dimensions of an operator's inputs
	site TEXT,        -- the caller's file and line
	bytes INTEGER,    -- copied or allocated
	link INTEGER      -- shared by a kernel and the call that launched it, or of ascend_task
);

-- Calls of probed functions in the interval that starts at time_ns.
CREATE TABLE call_total (
	thread_id INTEGER,
	time_ns INTEGER,
	name TEXT,
	count INTEGER,
	total_ns INTEGER,
	min_ns INTEGER,
	max_ns INTEGER
);

-- A value over time. With neither process_id nor instance, it is the machine's or the target's.
CREATE TABLE counter (
	time_ns INTEGER,
	name TEXT,
	process_id INTEGER,
	instance TEXT, -- a CPU, disk, network card or memory pool
	value INTEGER
);
