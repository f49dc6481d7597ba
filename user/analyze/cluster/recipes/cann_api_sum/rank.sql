-- title: Host calls
-- position: 7
-- needs: trace_ranges
-- gathers: rank_cann_call
-- tables: CannApiSumRank CannApiSum
-- System calls, probed functions, and a trace's calls of the device's runtime.
SELECT rank, name, kind, sum(count) AS count, sum(total_ns) AS total_ns,
	sum(total_ns) / nullif(sum(count), 0) AS mean_ns, max(max_ns) AS max_ns
FROM (
	SELECT thread_id, name, 'syscall' AS kind, count, total_ns, max_ns FROM syscall_totals
	UNION ALL
	SELECT thread_id, name, 'probe', count, total_ns, max_ns FROM call_totals
	UNION ALL
	SELECT thread_id, name, 'runtime', 1, duration_ns, duration_ns FROM trace_range
	WHERE role IN ('runtime', 'sync')
) JOIN rank_thread USING (thread_id) GROUP BY rank, name, kind;
