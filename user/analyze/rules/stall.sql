-- title: Stall
-- group: schedule
-- needs: stalls busy
-- advice: The loop served nothing meanwhile. Move this off it, to a worker or another process, or do
--   it in small pieces.
-- param: min_ms = 100  One absence from the loop
-- Running with no stack is time that a hypervisor took from the whole machine.
CREATE TEMP TABLE stalled AS
SELECT row_number() OVER (ORDER BY sum(length_ns) DESC) AS key, count(*) AS stalls,
	count(DISTINCT thread_id) AS threads, sum(length_ns) AS total_ns, max(length_ns) AS longest_ns,
	thread_id, usual_ns, time_of_day, doing, cause, stack_id, cause_stack_id, state
FROM stall_row WHERE length_ns >= :min_ms * 1e6 AND (state != 'running' OR stack_id IS NOT NULL)
GROUP BY coalesce(cause_key, doing) ORDER BY 1 LIMIT 5;

SELECT key, total_ns AS cost_ns,
	iif(threads = 1, label, plural(threads, 'thread')) || ' stalled ' ||
	iif(stalls > threads, plural(stalls, 'time') || ', at worst ', '') ||
	'for ' || duration_text(longest_ns) || ' at ' || time_of_day || ', ' || doing ||
	coalesce(', while ' || cause, '') || '.' ||
	coalesce(' The loop is usually back within ' || duration_text(usual_ns) || '.', '') ||
	' See --view stalls.' AS summary,
	100.0 * total_ns / threads / (SELECT elapsed_ns FROM run) AS share_pct, 'the run' AS share_of,
	iif(state = 'runnable', 'The loop had work, and no CPU. --view placement shows who had it.', NULL) AS advice
FROM stalled JOIN thread_label USING (thread_id);

SELECT key, 'Stalled ' || duration_text(longest_ns) AS evidence, longest_ns AS cost_ns, stack_id FROM stalled
UNION ALL
SELECT key, 'The cause', NULL, cause_stack_id FROM stalled WHERE cause_stack_id IS NOT NULL;
