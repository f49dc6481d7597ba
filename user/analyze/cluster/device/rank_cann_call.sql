-- needs: device_tasks trace_ranges
-- A trace puts the call's level before its name, as in AscendCL@aclrtMemcpy.
SELECT rank, substr(name, instr(name, '@') + 1) AS name, count(*) AS count, sum(duration_ns) AS total_ns,
	avg(duration_ns) AS mean_ns, min(duration_ns) AS min_ns, quantile(duration_ns, 0.25) AS q1_ns,
	quantile(duration_ns, 0.5) AS median_ns, quantile(duration_ns, 0.75) AS q3_ns,
	max(duration_ns) AS max_ns,
	coalesce(stdev(duration_ns) * sqrt(1 - 1.0 / count(*)), 0) AS deviation_ns
FROM trace_rank, trace_range WHERE role IN ('runtime', 'sync')
	AND process_id NOT IN (SELECT id FROM process WHERE name = 'Python')
	AND EXISTS (SELECT 1 FROM ascend_task) GROUP BY 2;
