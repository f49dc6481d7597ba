-- Fills an empty model with a regular run. The table `shape` says how large.
--
-- Each thread repeats a cycle of 10 ms: it waits for 2 to 6 ms, is runnable for 0.1 ms, and runs.
-- A third of the waits are for `big_lock`, and end when the next thread lets go of it.

CREATE TEMP TABLE n (i INTEGER PRIMARY KEY);
WITH RECURSIVE c (i) AS (
	SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < (SELECT max(threads, cycles, 4 * stacks) FROM shape)
)
INSERT INTO n SELECT i FROM c;

INSERT INTO session SELECT 'start_ns', epoch FROM shape
UNION ALL SELECT 'end_ns', epoch + cycles * 10000000 FROM shape
UNION ALL VALUES ('command', 'synthetic'), ('format_version', 1), ('timestamp', 20260101000000);

INSERT INTO process (id, pid, ppid, name, cmdline, start_ns, end_ns)
SELECT 1, 100, 1, 'synthetic', 'synthetic', epoch, epoch + cycles * 10000000 FROM shape;

-- Stack S is main > stage_N > step_S > one of three leaves: S % 3 is 0 for work, 1 for locks and 2 for reads.
INSERT INTO frame (id, function, module, file, line, inlined, kernel)
VALUES (1, 'main', 'synthetic', 'main.c', 10, 0, 0), (2, 'compute', 'synthetic', 'work.c', 20, 0, 0),
	(3, 'pthread_mutex_lock', 'libc.so.6', NULL, NULL, 0, 0), (4, 'read', 'libc.so.6', NULL, NULL, 0, 0)
UNION ALL SELECT 10 + i, 'stage_' || i, 'synthetic', 'stage.c', 30 + i, 0, 0 FROM n WHERE i < 8
UNION ALL SELECT 100 + i, 'step_' || i, 'synthetic', 'step.c', 100 + i, 0, 0 FROM n, shape WHERE i < stacks;

INSERT INTO stack (id, status, depth, frames)
SELECT 3 + i, 'complete', 4, json_array(2 + i % 3, 100 + i / 3, 10 + i / 3 % 8, 1)
FROM n, shape WHERE i < 3 * stacks;

CREATE TEMP VIEW cycle AS
SELECT t.i + 1 AS thread_id, c.i AS number, epoch + c.i * 10000000 AS start_ns,
	epoch + c.i / 50 * 500000000 AS interval_ns,
	2000000 + (c.i * 7919 + t.i * 104729) % 4000 * 1000 AS wait_ns,
	iif(c.i % 3, 'io', 'lock') AS kind, 3 + 3 * ((t.i * 31 + c.i % 7 * 5 + c.i / 200) % stacks) AS work_stack,
	(t.i + 1) % threads + 1 AS next_id
FROM shape CROSS JOIN n c CROSS JOIN n t WHERE c.i < cycles AND t.i < threads;

INSERT INTO off_cpu (thread_id, start_ns, woken_ns, end_ns, cpu, kind, call, syscall, address, object,
	stack_id, listed, as_syscall, waker_kind, waker_id, waker_pid, waker_tid, waker_stack_id)
SELECT thread_id, start_ns, start_ns + wait_ns, start_ns + wait_ns + 100000, 0, kind,
	iif(kind = 'io', 'read', 'pthread_mutex_lock'), iif(kind = 'io', 'read', 'futex'),
	iif(kind = 'io', NULL, 4096), iif(kind = 'io', '/data/input', 'big_lock'),
	work_stack + iif(kind = 'io', 2, 1), 1, 1, iif(kind = 'io', 'interrupt', 'thread'),
	iif(kind = 'io', NULL, next_id), iif(kind = 'io', NULL, 100), iif(kind = 'io', NULL, 99 + next_id),
	iif(kind = 'io', NULL, 3)
FROM cycle;

INSERT INTO sample (thread_id, time_ns, cpu, event, weight, stack_id)
SELECT thread_id, start_ns + 9000000, 0, 'cpu-clock', 10000000, work_stack FROM cycle WHERE number % 2 = 0;

-- `batch` and `prefetch` overlap without nesting.
INSERT INTO mark (thread_id, source, kind, domain, name, start_ns, end_ns)
SELECT thread_id, 'mstx', 'range', 'default', iif(number % 12, 'prefetch', 'batch'), start_ns,
	start_ns + 70000000
FROM cycle, shape WHERE number % 6 = 0 AND number + 7 <= cycles;

INSERT INTO wait_total (thread_id, time_ns, kind, call, syscall, address, as_syscall, count, total_ns,
	max_ns, short_ns)
SELECT thread_id, interval_ns, kind, iif(kind = 'io', 'read', 'pthread_mutex_lock'),
	iif(kind = 'io', 'read', 'futex'), iif(kind = 'io', NULL, 4096), 1, count(*), sum(wait_ns),
	max(wait_ns), 0
FROM cycle GROUP BY 1, 2, 3;

INSERT INTO thread_time (thread_id, start_ns, end_ns, running_ns, runnable_ns, waiting_ns, switches,
	preemptions, migrations)
SELECT thread_id, time_ns, time_ns + sum(count) * 10000000, sum(count) * 9900000 - sum(total_ns),
	sum(count) * 100000, sum(total_ns), sum(count), 0, 0
FROM wait_total GROUP BY 1, 2;

INSERT INTO thread (id, process_id, pid, tid, name, exited, start_ns, end_ns, running_ns, runnable_ns,
	waiting_ns, switches, preemptions, migrations)
SELECT thread_id, 1, 100, 99 + thread_id, 'worker-' || thread_id, 1, min(start_ns), max(end_ns),
	sum(running_ns), sum(runnable_ns), sum(waiting_ns), sum(switches), 0, 0
FROM thread_time GROUP BY 1;

CREATE TEMP TABLE by_stack AS
SELECT thread_id, min(start_ns) AS first_ns, max(start_ns) + 10000000 AS last_ns, kind, work_stack,
	count(*) AS cycles, sum(wait_ns) AS wait_ns
FROM cycle GROUP BY thread_id, interval_ns, kind, work_stack;

INSERT INTO stack_time (thread_id, time_ns, end_ns, state, stack_id, total_ns, estimated)
SELECT thread_id, first_ns, last_ns, kind, work_stack + iif(kind = 'io', 2, 1), wait_ns, 0 FROM by_stack
UNION ALL
SELECT thread_id, first_ns, last_ns, 'runnable', work_stack + iif(kind = 'io', 2, 1), cycles * 100000, 0
FROM by_stack
UNION ALL
SELECT thread_id, first_ns, last_ns, 'running', work_stack, cycles * 9900000 - wait_ns, 1 FROM by_stack;

INSERT INTO lock (process_id, address, kind, name, is_variable) VALUES (1, 4096, 'mutex', 'big_lock', 1);

INSERT INTO path_step (thread_id, start_ns, end_ns, state, stack_id, unlisted_share)
SELECT i % threads + 1, epoch + i * 10000000, epoch + (i + 1) * 10000000, 'running', 3, 0
FROM n, shape WHERE i < cycles;

-- 10% for the first quarter of the run, and then 90%.
INSERT INTO counter (time_ns, name, value)
SELECT epoch, 'cpu.busy_pct', 10 FROM shape UNION ALL SELECT epoch + cycles * 2500000, 'cpu.busy_pct', 90 FROM shape;
