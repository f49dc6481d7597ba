-- The memory pools that a program described through mstx. A pool's use over time is the counter
-- `pool.used_bytes`, whose instance is the pool's name.

CREATE TABLE memory_pool (
	id INTEGER PRIMARY KEY,
	process_id INTEGER,
	name TEXT, -- unique in its process
	domain TEXT,
	device INTEGER,
	address INTEGER,
	size_bytes INTEGER,     -- NULL if only its regions were seen, not its registration
	registered_ns INTEGER,
	unregistered_ns INTEGER, -- NULL if it never was
	regions INTEGER          -- how many were registered in all
);

-- The regions that were still registered when their process, or the recording, ended.
CREATE TABLE memory_region (
	pool_id INTEGER,
	process_id INTEGER,
	tid INTEGER, -- that registered it
	address INTEGER,
	size_bytes INTEGER,
	registered_ns INTEGER
);
