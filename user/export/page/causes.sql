-- Blocked time by chain. A chain is one text of fields, in the order of `enum field` in causes.c.
-- With ?1 it leaves out which threads they were, and the stacks on the way, so that more are alike.
SELECT c.thread_id, c.time_ns, c.end_ns, c.total_ns,
	replace(format('%s|%d|%d|%d|%s|%d|%d|%d|%s|%d|%d|', c.state, c.stack_id, c.links, iif(?1, 0, c.next_id),
		iif(?1, '', c.next_state), iif(?1, 0, c.next_stack_id), iif(?1, 0, c.waker_stack_id),
		iif(?1, 0, c.cause_id), c.cause_state, c.cause_stack_id, c.cause_is_idle), '|', char(31)) ||
	replace(coalesce(iif(?1, '', c.next_name), ''), char(31), ' ') || char(31) ||
	replace(coalesce(c.cause_name, ''), char(31), ' ') || char(31) ||
	replace(coalesce(CASE c.ended_by
		WHEN 'outsider' THEN coalesce(c.outsider_name, 'a process that was not traced')
		WHEN 'interrupt' THEN 'a device'
		WHEN 'timer' THEN iif(c.cause_state = 'sleep', NULL, 'a timeout') END, ''), char(31), ' ') || char(31) ||
	coalesce(iif(c.address, (
		SELECT l.name FROM thread t JOIN lock l USING (process_id)
		WHERE t.id = c.thread_id AND l.address = c.address), NULL), '')
FROM cause c WHERE c.thread_id NOT IN kernel_thread
