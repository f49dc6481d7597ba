-- title: Longest idle stretches
-- position: 8
-- needs: communication leads trace_ranges
-- tables: FreeAnalysis
-- param: top_num = 10  How many idle stretches to list for each rank
-- A device is idle between its kernels; a host's rank, while its leading thread is off the CPU.
CREATE TEMP TABLE idle AS
SELECT * FROM (
	SELECT *, row_number() OVER (PARTITION BY rank ORDER BY idle_ns DESC) AS position FROM (
		SELECT rank, start_ns, woken_ns - start_ns AS idle_ns, kind, stack_id
		FROM rank_lead JOIN off_cpu USING (thread_id) WHERE listed AND kind != 'runnable'
		UNION ALL
		SELECT (SELECT min(rank) FROM rank_thread), lag(end_ns) OVER by_time,
			start_ns - lag(end_ns) OVER by_time, NULL, NULL
		FROM trace_cover WHERE class = 'device' WINDOW by_time AS (ORDER BY start_ns)
	) WHERE idle_ns > 0
) WHERE position <= :top_num;

CREATE TEMP TABLE long_range AS
SELECT name, start_ns, end_ns, duration_ns FROM trace_range
WHERE role NOT IN ('overview', 'kernel', 'copy', 'collective', 'step')
	AND 2 * duration_ns > (SELECT min(idle_ns) FROM idle);

-- On Ascend, how far apart the host launched the tasks on either side of a gap that holds no other.
CREATE TEMP TABLE task AS
SELECT start_ns, end_ns, launch_end_ns, call_end_ns
FROM (SELECT 1 FROM ascend_task WHERE call_end_ns LIMIT 1) CROSS JOIN mark JOIN ascend_task USING (link)
WHERE category IS NOT 'npu_collective';

CREATE TEMP TABLE pause AS
SELECT i.start_ns, n.launch_end_ns - p.launch_end_ns AS launches_ns, n.call_end_ns - p.call_end_ns AS calls_ns
FROM idle i
JOIN task p ON p.rowid = (SELECT rowid FROM task WHERE end_ns <= i.start_ns ORDER BY end_ns DESC LIMIT 1)
JOIN task n ON n.rowid = (SELECT rowid FROM task WHERE start_ns >= i.start_ns + idle_ns ORDER BY start_ns LIMIT 1)
WHERE launches_ns IS NOT NULL
	AND NOT EXISTS (SELECT 1 FROM task WHERE start_ns > i.start_ns AND end_ns < i.start_ns + idle_ns);

SELECT rank, start_ns, launches_ns, calls_ns, start_ns - (SELECT min(start_ns) FROM thread) AS after_start_ns, idle_ns, coalesce(
	kind || ' in ' || short_name(coalesce(call, function, '[unknown]')), (
		SELECT 'the host is in ' || short_name(name) FROM long_range r
		WHERE 2 * (min(r.end_ns, i.start_ns + idle_ns) - max(r.start_ns, i.start_ns)) > idle_ns
		ORDER BY duration_ns LIMIT 1
	), 'the host is in no one range') AS reason
FROM idle i LEFT JOIN pause USING (start_ns) LEFT JOIN site USING (stack_id) LEFT JOIN communication_stack USING (stack_id);
