-- A machine has many kernel threads, and their wait for work would drown all else.
CREATE TEMP TABLE kernel_thread (id INTEGER PRIMARY KEY);

INSERT INTO kernel_thread
SELECT t.id FROM thread t JOIN process p ON p.id = t.process_id
WHERE p.cmdline = '' AND (p.pid = 2 OR p.ppid = 2)
	AND (SELECT value FROM session WHERE key = 'mode') = 'system';

CREATE TEMP VIEW counted_time AS
SELECT * FROM stack_time WHERE NOT (state = 'other' AND thread_id IN kernel_thread);

-- Time by state and stack, over all threads and the whole run.
CREATE TEMP TABLE stack_total AS
SELECT state, stack_id, sum(total_ns) AS total_ns, max(estimated) AS estimated
FROM counted_time GROUP BY state, stack_id;

CREATE INDEX temp.stack_total_by_stack ON stack_total (stack_id);
