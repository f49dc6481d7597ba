-- What thread ?1 is known to have done, in order: start, end, state, stack and weight. A row with a
-- weight is a sample, and one with no state is time that narrowing left out.
SELECT time_ns, time_ns, 'running', stack_id, weight FROM sample WHERE thread_id = ?1 AND event = 'cpu-clock'
UNION ALL
SELECT start_ns, woken_ns, kind, stack_id, iif(listed, NULL, wait_weight_ns) FROM off_cpu
WHERE thread_id = ?1 AND kind != 'runnable' AND (listed OR wait_weight_ns > 0)
UNION ALL
SELECT coalesce(woken_ns, start_ns), end_ns, 'runnable', iif(kind = 'runnable', stack_id, NULL),
	iif(listed, NULL, nullif(queue_weight_ns, 0))
FROM off_cpu WHERE thread_id = ?1 AND end_ns > coalesce(woken_ns, start_ns)
UNION ALL
SELECT * FROM (SELECT end_ns, lead(start_ns) OVER (ORDER BY start_ns) AS next_ns, NULL, NULL, NULL FROM covered_span)
WHERE next_ns IS NOT NULL
ORDER BY 1, 2;
