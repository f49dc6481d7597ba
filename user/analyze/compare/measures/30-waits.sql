-- group: api
-- needs: sites
-- Waiting for a thread or a child to end, or parked with nothing to do, only mirrors the work of
-- others. It is in the overall figures.
SELECT 'waits' AS section, state || ' in ' || coalesce(function, '[unknown]') AS name,
	sum(total_ns) AS total_ns, total(total_ns * estimated) * 1e7 AS variance,
	state NOT IN ('sleep', 'page_fault', 'stopped') AS queued
FROM stack_time s JOIN thread t ON t.id = s.thread_id LEFT JOIN site USING (stack_id)
WHERE state NOT IN ('running', 'runnable', 'join', 'child')
	AND NOT (state IN ('cond', 'futex', 'poll', 'semaphore') AND t.switches <= 10)
GROUP BY 2;

SELECT 'waits' AS section, kind || ' in ' || coalesce(function, '[unknown]') AS name,
	sum(count) AS count
FROM off_cpu_group o JOIN thread t ON t.id = o.thread_id LEFT JOIN site USING (stack_id)
WHERE listed AND kind NOT IN ('runnable', 'join', 'child')
	AND NOT (kind IN ('cond', 'futex', 'poll', 'semaphore') AND t.switches <= 10)
GROUP BY 2;

-- Without the syscall hooks, a call's time is the same as its wait's, so it is not compared twice.
SELECT 'syscalls' AS section, name, sum(total_ns) AS total_ns, sum(count) AS count, 1 AS queued
FROM syscall_total WHERE name NOT IN ('futex', 'wait4', 'waitid') GROUP BY name;

SELECT 'calls' AS section, name, sum(total_ns) AS total_ns, sum(count) AS count, 1 AS queued
FROM call_total GROUP BY name;
