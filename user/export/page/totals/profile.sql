-- Rows from listed waits are kept apart, as the script takes those waits out of them again.
SELECT thread_id, time_ns, end_ns, state, iif(estimated, '', 'listed ') || iif(is_idle, 'idle', ''),
	stack_id, total_ns, 0, 0, 0
FROM classed_stack_time
