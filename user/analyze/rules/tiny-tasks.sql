-- title: Tasks too small for their scheduling
-- group: schedule
-- share: busy
-- needs: run sites
-- advice: Make each task larger: hand out items in batches, raise the chunk or grain size, or open
--   the parallel region around the outer loop.
-- param: min_count = 1000  Tasks, parallel regions, or wake-ups of a worker
-- param: max_task_us = 50  Their mean length
-- param: min_overhead_pct = 25  For KUPL, the scheduler's time as a share of the tasks'
-- param: handover_us = 5  The assumed cost of handing over one task, where it is not measured
CREATE TEMP TABLE kupl AS
SELECT sum(count) FILTER (WHERE name = 'task_execute') AS tasks,
	sum(total_ns) FILTER (WHERE name = 'task_execute') AS task_ns,
	sum(total_ns) FILTER (WHERE name != 'task_execute') AS overhead_ns
FROM (
	SELECT name, count, total_ns FROM call_total
	UNION ALL
	SELECT lower(name), 1, duration_ns FROM trace_range WHERE role = 'other'
) WHERE name IN ('task_execute', 'task_finish', 'sched_add_taskbase', 'sched_get_taskbase_1',
	'task_enqueue', 'task_dequeue');

SELECT 'kupl' AS key, overhead_ns AS cost_ns,
	format('%s run for %s each, and scheduling one takes %s.', plural(tasks, 'KUPL task'),
		duration_text(task_ns / tasks), duration_text(overhead_ns / tasks)) AS summary,
	format('%s in tasks, %s in adding, getting and finishing them', duration_text(task_ns),
		duration_text(overhead_ns)) AS evidence
FROM kupl WHERE tasks >= :min_count AND overhead_ns >= :min_overhead_pct / 100.0 * task_ns;

-- One stall would spoil a mean, so this asks whether most instances of a region are short.
SELECT name AS key, min(sum(end_ns - start_ns), count(*) * :handover_us * 1000) * max(threads) AS cost_ns,
	format('The parallel region %s is opened %s, mostly for under %d us.', short_name(name),
		plural(count(*), 'time'), :max_task_us) AS summary,
	format('%s in all', duration_text(sum(end_ns - start_ns))) AS evidence, stack_id
FROM parallel_region GROUP BY name
HAVING count(*) >= :min_count AND 2 * sum(end_ns - start_ns <= :max_task_us * 1000) > count(*);

CREATE TEMP TABLE worker AS
SELECT thread_id, sum(count) AS wakes, t.running_ns AS ran_ns FROM wait_total JOIN thread t ON t.id = thread_id
WHERE kind IN ('cond', 'semaphore', 'futex', 'barrier') GROUP BY thread_id
HAVING wakes >= :min_count AND ran_ns <= wakes * :max_task_us * 1000;

SELECT 'workers' AS key, min(sum(ran_ns), sum(wakes) * :handover_us * 1000) AS cost_ns,
	format('%s woke %s, to run for %s each time.', plural(count(*), 'thread'),
		plural(sum(wakes), 'time'), duration_text(sum(ran_ns) / sum(wakes))) AS summary
FROM worker HAVING sum(ran_ns) >= (SELECT running_ns FROM run) / 5 AND cost_ns >= (SELECT unqueued_ns FROM run) / 20;

SELECT 'workers' AS key, format('%s woke %s', label, plural(wakes, 'time')) AS evidence, (
		SELECT stack_id FROM spent s WHERE s.thread_id = w.thread_id
			AND state IN ('cond', 'semaphore', 'futex', 'barrier') ORDER BY total_ns DESC
	) AS stack_id
FROM worker w JOIN thread_label USING (thread_id) ORDER BY wakes DESC LIMIT 3;
