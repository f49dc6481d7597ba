-- The stalls of at least ?2 if ?1 is true, or else such waits for locks, that reach past ?3.
-- Running with no stack is time that a hypervisor took from the whole machine.
SELECT thread_id, s.start_ns, s.end_ns, s.end_ns >= t.end_ns AND NOT t.exited
FROM stall s JOIN thread t ON t.id = thread_id
WHERE ?1 AND s.end_ns - s.start_ns >= ?2 AND s.end_ns > ?3
	AND (state != 'running' OR stack_id IS NOT NULL OR EXISTS (SELECT 1 FROM session WHERE key = 'stack_depth' AND NOT value))
UNION ALL
SELECT * FROM (
	-- The window cuts off the start of an older wait.
	SELECT thread_id, iif(o.start_ns > t.start_ns, o.start_ns, coalesce((
			SELECT max(start_ns) FROM open_wait w WHERE w.thread_id = t.id AND w.start_ns <= o.start_ns),
		o.start_ns)) AS start_ns, woken_ns, coalesce(unfinished, 0) AND NOT t.exited
	FROM off_cpu o JOIN thread t ON t.id = thread_id WHERE NOT ?1 AND kind = 'lock' AND woken_ns > ?3
) WHERE woken_ns - start_ns >= ?2
ORDER BY 2;
