-- A row of `cause` for a wait for a rank. See insert_causes() for the parameters.
INSERT INTO cause (thread_id, time_ns, end_ns, state, stack_id, total_ns, estimated, links,
	next_id, next_pid, next_tid, next_name, next_state, next_stack_id,
	cause_id, cause_pid, cause_tid, cause_name, cause_state, cause_stack_id, cause_is_idle)
SELECT ?1, ?2, ?3, 'rank', nullif(?4, 0), ?5, ?13 OR ?14 = 'running', ?6,
	n.id, n.pid, n.tid, 'rank ' || ?8, iif(?6 > 1, 'rank', ?14), nullif(?9, 0),
	c.id, c.pid, c.tid, 'rank ' || ?11, ?14, nullif(?12, 0), 0
FROM thread n, thread c WHERE n.id = ?7 AND c.id = ?10;
