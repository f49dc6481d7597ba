-- needs: chains file_waits communication
-- The blocked places that no other rule explains, and whose waiting somebody is likely to feel.

-- Threads serve others if those keep waking them at their resting place. Five times are proof enough.
CREATE TEMP TABLE serving (id INTEGER PRIMARY KEY, requests INTEGER);

INSERT INTO serving
SELECT i.thread_id, min(5, coalesce(sum(o.count), 0))
FROM idle_wait i LEFT JOIN off_cpu_group o ON (o.thread_id, o.kind, o.stack_id) = (i.thread_id, i.state, i.stack_id)
	AND waker_kind IN ('thread', 'interrupt')
WHERE is_rest GROUP BY i.thread_id;

CREATE TEMP TABLE holdup AS
WITH waiters AS MATERIALIZED (
	SELECT wait_id, iif(sum(own.requests) >= 5, sum(w.total_ns * (own.requests > 0)), 0) AS serving_ns,
		iif(count(*) > 2, total(w.total_ns * (parent.requests >= 5)), 0) AS spawned_ns
	FROM blocked_thread w JOIN thread t ON t.id = thread_id
	LEFT JOIN serving own ON own.id = t.id LEFT JOIN serving parent ON parent.id = t.creator_id
	GROUP BY wait_id
)
SELECT b.* FROM blocked_place b JOIN waiters USING (wait_id)
WHERE ordinal <= 20 AND state NOT IN ('lock', 'barrier', 'rank', 'page_fault', 'stopped')
	AND coalesce(stack_id, 0) NOT IN (SELECT stack_id FROM communication_stack)
	AND (linked_ns OR coalesce(stack_id, 0) NOT IN (SELECT coalesce(cause_stack_id, -1) FROM chain WHERE state = 'rank'))
	AND NOT EXISTS (SELECT 1 FROM file_wait f WHERE f.stack_id = b.stack_id)
	AND 2 * (
		SELECT total(end_ns - start_ns) FROM stall s JOIN site USING (stack_id)
		WHERE s.state = b.state AND site.place = b.place AND end_ns - start_ns >= 100e6) < total_ns
	AND (2 * serving_ns > total_ns OR state NOT IN ('join', 'child') AND (
		-- Threads that are started for one request each.
		2 * spawned_ns > total_ns
		-- Others held them up again and again, or did so without even working.
		OR 2 * linked_ns > total_ns AND (
			(SELECT total(o.count) FROM blocked_thread w JOIN off_cpu_group o USING (thread_id)
				WHERE w.wait_id = b.wait_id AND o.stack_id = b.stack_id AND o.kind = b.state
			) >= 5 * min(threads, 4096)
			OR (SELECT total(share_pct) FROM chain_end e WHERE e.ordinal = b.ordinal AND cause_is_idle) > 50)));
