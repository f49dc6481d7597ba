-- A row of `cause`. The names are copied, so that narrowing to the waiter keeps them.
INSERT INTO cause
SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,
	n.id, n.pid, n.tid, n.name, ?11, ?12, ?13,
	c.id, c.pid, c.tid, c.name, ?15, ?16,
	EXISTS (SELECT 1 FROM idle_wait WHERE thread_id = c.id AND state = ?15 AND stack_id = coalesce(?16, 0)),
	?17, ?18, ?19
FROM (SELECT 1) LEFT JOIN thread n ON n.id = ?10 LEFT JOIN thread c ON c.id = ?14;
