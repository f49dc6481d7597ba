-- What they did.

CREATE TABLE sample (
	thread_id INTEGER,
	time_ns INTEGER,
	cpu INTEGER,
	event TEXT,
	weight INTEGER,
	stack_id INTEGER
);

-- Derived: the rows of off_cpu that are alike in these columns, summed. Two groups may be alike too.
CREATE TABLE off_cpu_group (
	id INTEGER PRIMARY KEY,
	thread_id INTEGER,
	kind TEXT,
	call TEXT,
	syscall TEXT,
	address INTEGER,
	object TEXT,
	stack_id INTEGER,
	listed INTEGER,
	timed INTEGER,
	as_syscall INTEGER,
	unfinished INTEGER,
	waker_kind TEXT,
	count INTEGER,
	wait_ns INTEGER,
	max_ns INTEGER,         -- of one wait
	wait_weight_ns INTEGER,
	owned INTEGER,          -- how many of them have an owner
	sampled_count REAL      -- how many waits the weights stand for
);

-- The waits for files. One for a pipe, a socket or a terminal is for another program, and one
-- for the likes of [eventfd] or [io_uring] may be for anything.
CREATE VIEW file_wait_group AS
SELECT * FROM off_cpu_group g
WHERE kind = 'io' AND (syscall GLOB '*sync*' OR object NOT GLOB '*:*' AND object NOT GLOB '[[]*]' AND
	object NOT GLOB '/dev/pts*' AND object NOT GLOB '/dev/tty*' AND NOT EXISTS (
		SELECT 1 FROM stack_trait t WHERE t.stack_id = g.stack_id AND trait = 'stream'));

-- A wait that was going on at a snapshot. Unless off_cpu has its end, it lasts as long as its
-- thread's intervals, and is in no row of wait_total: loading adds it to both.
CREATE TABLE open_wait (
	thread_id INTEGER,
	start_ns INTEGER,
	kind TEXT,
	syscall TEXT,
	address INTEGER,
	object TEXT,
	stack_id INTEGER,
	threshold_ns INTEGER,
	as_syscall INTEGER,
	owner_id INTEGER, -- who held the lock at the snapshot
	timed INTEGER,
	PRIMARY KEY (thread_id, start_ns)
) WITHOUT ROWID;

-- All waits that ended in the thread's interval that starts at time_ns, however short.
CREATE TABLE wait_total (
	thread_id INTEGER,
	time_ns INTEGER,
	kind TEXT,
	call TEXT,
	syscall TEXT,
	address INTEGER,
	as_syscall INTEGER,
	count INTEGER,
	total_ns INTEGER,
	max_ns INTEGER,  -- may be that of an earlier interval
	short_ns INTEGER -- the part of total_ns in waits below their threshold
);

CREATE TABLE syscall (
	thread_id INTEGER,
	name TEXT,
	start_ns INTEGER,
	end_ns INTEGER,
	result INTEGER,
	object TEXT,
	stack_id INTEGER
);

CREATE TABLE syscall_total (
	thread_id INTEGER,
	time_ns INTEGER,
	name TEXT,
	count INTEGER,
	errors INTEGER,
	total_ns INTEGER,
	min_ns INTEGER,
	max_ns INTEGER,
	bytes INTEGER -- moved by calls that read or write
);

-- Derived: all of a thread's time by state and stack, in intervals of at most a second.
CREATE TABLE stack_time (
	thread_id INTEGER,
	time_ns INTEGER,
	end_ns INTEGER,
	state TEXT,
	stack_id INTEGER,
	total_ns INTEGER,
	estimated INTEGER
);
