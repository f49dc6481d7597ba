-- Who ran. Instants are nanoseconds since the Unix epoch.

CREATE TABLE session (key TEXT PRIMARY KEY, value);

-- The time that is left in a model that was narrowed. Empty if it is all there.
CREATE TABLE covered_span (start_ns INTEGER, end_ns INTEGER);

CREATE TABLE process (
	id INTEGER PRIMARY KEY,
	pid INTEGER,
	ppid INTEGER,
	name TEXT,
	cmdline TEXT,
	rank INTEGER,
	rank_variable TEXT, -- of the environment, such as SLURM_PROCID
	world_size INTEGER,
	cgroup TEXT,        -- the last that it was seen in
	-- Derived from its threads.
	start_ns INTEGER,
	end_ns INTEGER
);

CREATE TABLE thread (
	id INTEGER PRIMARY KEY,
	process_id INTEGER,
	pid INTEGER,
	tid INTEGER,
	name TEXT,
	creator_id INTEGER, -- the thread that started it, if that was traced
	exited INTEGER,     -- 0 if it outlived the recording
	allowed_cpus TEXT,  -- such as "0-3,8"
	used_cpus TEXT,
	-- Derived from thread_time.
	start_ns INTEGER,
	end_ns INTEGER,
	running_ns INTEGER,
	runnable_ns INTEGER,
	waiting_ns INTEGER,
	switches INTEGER,
	preemptions INTEGER,
	migrations INTEGER
);

-- A thread's life in consecutive intervals of about half a second. The three times are exact, and
-- add up to the interval.
CREATE TABLE thread_time (
	thread_id INTEGER,
	start_ns INTEGER,
	end_ns INTEGER,
	running_ns INTEGER,
	runnable_ns INTEGER,
	waiting_ns INTEGER,
	switches INTEGER,
	preemptions INTEGER,
	migrations INTEGER,
	minor_faults INTEGER,
	major_faults INTEGER
);

-- Each row adds to the count of its `what`.
CREATE TABLE loss (what TEXT, count INTEGER, detail TEXT);
