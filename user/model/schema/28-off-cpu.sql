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

CREATE INDEX off_cpu_by_thread ON off_cpu (thread_id, start_ns);
