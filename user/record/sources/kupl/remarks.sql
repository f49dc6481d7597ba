-- What is approximate in the table, or missing from it.
SELECT format('Times are approximate: the probes add up to %.1f us to each call. A time includes ' ||
	'the tasks that ran inside it.', value / 1e3)
FROM session WHERE key = 'probe_cost_ns'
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
