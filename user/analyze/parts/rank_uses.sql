-- needs: communication leads
-- What each rank's leading thread did with its time. All queueing is in runnable_ns, wherever it was.
-- A rank that uses no known library is taken to wait for its peers wherever it is idle.
CREATE TEMP TABLE rank_use AS
WITH divided AS (
	SELECT rank, thread_id, elapsed_ns, total_ns, state,
		coalesce(stack_id IN (SELECT stack_id FROM communication_stack), 0) AS is_inside,
		state IN ('cond', 'barrier', 'semaphore', 'futex', 'poll') AS is_idle
	FROM rank_lead JOIN spent USING (thread_id)
), summed AS (
	SELECT rank, thread_id, elapsed_ns, sum(total_ns * (state = 'running' AND NOT is_inside)) AS compute_ns,
		sum(total_ns * (state != 'runnable' AND is_inside)) AS communication_ns,
		sum(total_ns * (state = 'running' AND is_inside)) AS spinning_ns,
		sum(total_ns * (state = 'runnable')) AS runnable_ns,
		sum(total_ns * (state NOT IN ('running', 'runnable') AND NOT is_inside AND NOT is_idle)) AS blocked_ns,
		sum(total_ns * (is_idle AND NOT is_inside)) AS idle_ns
	FROM divided GROUP BY rank
), shared AS (
	-- Few stays in a run queue have a stack. Those that were sampled stand for all.
	SELECT *, CAST(runnable_ns * coalesce((
		SELECT total(queue_weight_ns * (stack_id NOT IN (SELECT stack_id FROM communication_stack)))
			/ total(queue_weight_ns)
		FROM off_cpu o WHERE o.thread_id = summed.thread_id AND queue_weight_ns > 0 AND stack_id IS NOT NULL
	), 1.0 * compute_ns / max(1, compute_ns + spinning_ns)) AS INTEGER) AS own_queue_ns
	FROM summed
)
SELECT *, compute_ns + own_queue_ns + blocked_ns + iif(communication_ns, idle_ns, 0) AS own_ns FROM shared;
