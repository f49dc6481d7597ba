-- Marks by domain and name. mark_totals.c fills these three.
CREATE TEMP TABLE instant_total (
	name TEXT,
	domain TEXT,
	count INTEGER,
	first_at_ns INTEGER,
	last_at_ns INTEGER
);

CREATE TEMP TABLE range_total (
	id INTEGER PRIMARY KEY,
	domain TEXT,
	name TEXT,
	count INTEGER, -- of those that ended, as are all the times
	open INTEGER,
	total_ns INTEGER,
	min_ns INTEGER,
	p50_ns INTEGER,
	p90_ns INTEGER,
	p99_ns INTEGER,
	max_ns INTEGER,
	estimated INTEGER, -- the split by state is
	-- The slowest instance.
	thread_id INTEGER,
	start_ns INTEGER,
	end_ns INTEGER,
	slowest_estimated INTEGER
);

-- The states of the thread that started each range: in all instances, and in the slowest.
CREATE TEMP TABLE range_state (
	range_id INTEGER,
	state TEXT,
	total_ns INTEGER,
	slowest_ns INTEGER,
	PRIMARY KEY (range_id, state)
) WITHOUT ROWID;
