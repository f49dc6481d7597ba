-- needs: sites
-- A thread that hardly ran, while others did, was parked: its waits for work are no problem. One
-- whose waits are on the critical path is not idle.
CREATE TEMP TABLE idle_thread (id INTEGER PRIMARY KEY);

INSERT INTO idle_thread
WITH quiet AS (SELECT id, running_ns < (end_ns - start_ns) / 500 AS is_quiet FROM main.thread)
SELECT id FROM quiet
WHERE is_quiet AND EXISTS (SELECT 1 FROM quiet WHERE NOT is_quiet)
	AND NOT EXISTS (SELECT 1 FROM main.deadlock)
EXCEPT
SELECT thread_id FROM main.path_step WHERE state IN ('cond', 'futex', 'semaphore');

CREATE TEMP VIEW classed_time AS
SELECT *, state IN ('cond', 'futex', 'semaphore') AND thread_id IN idle_thread AS is_idle
FROM spent;
