-- A machine has many kernel threads, and their wait for work would drown all else.
CREATE TEMP TABLE kernel_thread (id INTEGER PRIMARY KEY);

INSERT INTO kernel_thread
SELECT t.id FROM thread t JOIN process p ON p.id = t.process_id
WHERE p.cmdline = '' AND (p.pid = 2 OR p.ppid = 2)
	AND (SELECT value FROM session WHERE key = 'mode') = 'system';

-- Each thread's time by state and stack, over the whole run. The model's `site` says where that is.
CREATE TEMP TABLE spent AS
SELECT thread_id, state, stack_id, sum(total_ns) AS total_ns, max(estimated) AS estimated, is_idle
FROM classed_stack_time WHERE NOT (state = 'other' AND thread_id IN kernel_thread) GROUP BY 1, 2, 3;

CREATE INDEX temp.spent_by_thread ON spent (thread_id);
CREATE INDEX temp.spent_by_stack ON spent (stack_id);
