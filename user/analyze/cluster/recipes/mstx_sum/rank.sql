-- title: Marked ranges
-- position: 6
-- needs: trace_ranges
-- A trace's annotations count as marks, and its operators and kernels do not.
SELECT rank, name, domain, count(*) AS count, sum(ns) AS total_ns,
	CAST(avg(ns) AS INTEGER) AS mean_ns, min(ns) AS min_ns, max(ns) AS max_ns
FROM (
	SELECT thread_id, name, domain, end_ns - start_ns AS ns FROM mark
	WHERE source != 'trace' AND kind = 'range' AND end_ns IS NOT NULL
	UNION ALL
	SELECT thread_id, name, NULL, duration_ns FROM trace_range
	WHERE role IN ('other', 'step', 'loader')
) JOIN rank_thread USING (thread_id) GROUP BY rank, name, domain;
