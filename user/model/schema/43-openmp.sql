-- OpenMP's parallel regions.

CREATE TABLE parallel_region (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER,    -- the opener
	name TEXT,            -- derived from the site
	start_ns INTEGER,
	end_ns INTEGER,
	threads INTEGER,
	imbalance_ns INTEGER, -- the members' mean waited_ns; NULL if that is not known
	stack_id INTEGER,
	site_stack_id INTEGER, -- one frame, in the region's own function or where it was opened
	level INTEGER,        -- 1, or more if it is nested
	unfinished INTEGER    -- its end was not seen
);

-- A thread's share of a region: from entering it to reaching its closing barrier.
CREATE TABLE region_member (
	region_id INTEGER,
	thread_id INTEGER,
	start_ns INTEGER,
	end_ns INTEGER,
	waited_ns INTEGER -- for other members, at all of the region's barriers
);

-- Short regions that ended shortly before time_ns, and were too many to list.
CREATE TABLE unlisted_region (
	thread_id INTEGER,
	time_ns INTEGER,
	name TEXT,
	site_stack_id INTEGER,
	count INTEGER,
	total_ns INTEGER
);
