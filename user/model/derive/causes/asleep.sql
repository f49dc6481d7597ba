-- A thread that sleeps while it waits for a rank has two sets of causes for that time. Those of its
-- wakers lead only to the library's own threads, and give way.
UPDATE cause SET total_ns = CAST(total_ns * kept AS INTEGER), estimated = 1
FROM (
	SELECT thread_id AS waiter_id, stack_id AS waiter_stack_id,
		max(0, 1 - total(total_ns * (state = 'rank')) / total(total_ns * (state != 'rank'))) AS kept
	FROM cause WHERE thread_id IN (SELECT thread_id FROM rank_wait) GROUP BY 1, 2
) WHERE thread_id = waiter_id AND stack_id = waiter_stack_id AND state != 'rank' AND kept < 1;

DELETE FROM cause WHERE total_ns = 0 AND thread_id IN (SELECT thread_id FROM rank_wait);
