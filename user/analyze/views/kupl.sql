-- view: KUPL's tasks and calls by thread, as KUPL PROF counts them
-- position: 155
-- empty: No KUPL task was seen. Record with --kupl statistic.

-- Numbered as enum kupl_message is.
CREATE TEMP VIEW kupl_message (number, name) AS VALUES
	(0, 'task_execute'), (1, 'task_finish'), (2, 'sched_add_taskbase'),
	(3, 'sched_get_taskbase'), (4, 'sched_get_taskbase_1'), (5, 'sched_get_taskbase_0'),
	(6, 'parallel_for_execute'), (7, 'kupl_graph_submit'), (8, 'kupl_queue_submit'),
	(9, 'kupl_sgraph_add_node'), (10, 'kupl_parallel_for'), (11, 'kupl_parallel_for_reduce'),
	(12, 'kupl_graph_wait'), (13, 'kupl_queue_wait'), (14, 'kupl_queue_wait_all'),
	(15, 'kupl_event_wait'), (16, 'kupl_egroup_barrier'), (17, 'kupl_shm_fence');

-- Tasks' names are numbered after the messages.
CREATE TEMP TABLE kupl_total AS
SELECT c.*, coalesce(m.number, (SELECT max(number) FROM kupl_message) +
		dense_rank() OVER (PARTITION BY m.number IS NULL ORDER BY c.name)) AS number,
	nullif(c.count - coalesce(u.count, 0), 0) AS timed
FROM call_totals c LEFT JOIN kupl_message m USING (name) LEFT JOIN (
	SELECT thread_id, name, sum(count) AS count FROM untimed_call GROUP BY 1, 2
) u USING (thread_id, name)
WHERE m.number IS NOT NULL OR c.name GLOB 'task:*';

-- section: messages
-- note: threads are numbered within their process
SELECT pid, dense_rank() OVER (PARTITION BY pid ORDER BY thread_id) - 1 AS thread_id,
	number AS msg_id, name AS msg, iif(timed, total_ns, NULL) AS total_ns, count,
	total_ns / timed AS mean_ns, max_ns, min_ns
FROM kupl_total ORDER BY 1, 2, 3;

-- section: remarks
-- layout: lines
SELECT format('Times are approximate: the probes add up to %.1f us to each call. A time includes ' ||
	'the tasks that ran inside it.', value / 1e3) AS text
FROM session WHERE key = 'probe_cost_ns' AND EXISTS (SELECT * FROM kupl_total)
UNION ALL
SELECT 'This libkupl is stripped. task_execute counts the functions that were submitted through ' ||
	'the C calls while recording, and not std::functions or KUPL''s own tasks. task_finish and ' ||
	'sched_* take a build with symbols.'
FROM session WHERE key = 'kupl_stripped'
UNION ALL
SELECT 'Counted but not timed: ' || group_concat(count || ' ' || name, ', ') || '.' ||
	iif(sum(name = 'task_finish'), ' An untimed task_finish is in its task_execute.', '')
FROM (
	SELECT name, sum(count) AS count FROM untimed_call JOIN kupl_message USING (name)
	GROUP BY name HAVING sum(count) > 0
) HAVING count(*) > 0
UNION ALL
SELECT 'Idle workers spun, so their probes were taken away: sched_get_taskbase and ' ||
	'sched_get_taskbase_0 are lower bounds.'
FROM session WHERE key = 'kupl_polling_paused';
