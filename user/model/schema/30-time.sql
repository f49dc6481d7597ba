-- What they did.

CREATE TABLE sample (
	thread_id INTEGER,
	time_ns INTEGER,
	cpu INTEGER,
	event TEXT,
	weight INTEGER,
	stack_id INTEGER
);

-- A stretch off the CPU: waiting from start_ns to woken_ns, then runnable until end_ns. A
-- preemption has the kind `runnable`, and no time waiting. A stretch is here if it reached its
-- threshold or was sampled; with `--trace sched`, all are.
CREATE TABLE off_cpu (
	thread_id INTEGER,
	start_ns INTEGER,
	woken_ns INTEGER,
	end_ns INTEGER,
	cpu INTEGER,             -- where it ran next
	kind TEXT,
	call TEXT,               -- the syscall, or the pthread call where the stack tells
	syscall TEXT,
	address INTEGER,         -- the futex word, or the key of a locked file
	object TEXT,
	stack_id INTEGER,
	listed INTEGER,          -- reached its threshold
	timed INTEGER,           -- a futex wait with a timeout
	as_syscall INTEGER,      -- also a row of `syscalls`, as no syscall hook was on
	unfinished INTEGER,      -- still going on at the end
	wait_weight_ns INTEGER,  -- the time in short waits that this one was sampled for
	queue_weight_ns INTEGER, -- likewise, the runnable time
	owner_id INTEGER,        -- the thread that held the mutex when the wait began
	waker_kind TEXT,         -- `thread`, `interrupt` or `timer`; NULL if unknown
	waker_id INTEGER,        -- NULL for a thread that is not traced
	waker_pid INTEGER,
	waker_tid INTEGER,
	waker_name TEXT,         -- only for a thread that is not traced
	waker_stack_id INTEGER
);

-- The waits for files. One for a pipe, a socket or a terminal is for another program, and one
-- for the likes of [eventfd] or [io_uring] may be for anything.
CREATE VIEW file_stretch AS
SELECT rowid AS id, * FROM off_cpu
WHERE kind = 'io' AND (syscall GLOB '*sync*' OR object NOT GLOB '*:*' AND object NOT GLOB '[[]*]' AND
	object NOT GLOB '/dev/pts*' AND object NOT GLOB '/dev/tty*' AND NOT EXISTS (
		SELECT 1 FROM stack_trait t WHERE t.stack_id = off_cpu.stack_id AND trait = 'stream'));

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
