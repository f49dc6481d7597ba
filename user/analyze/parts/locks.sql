-- The locks, costliest first, and where each was waited for and held.
CREATE TEMP TABLE ranked_lock AS
SELECT *, row_number() OVER (ORDER BY wait_ns DESC) AS ordinal FROM locks;

-- Locks with one name are one problem: those that one line takes, or a global in each of many
-- processes. `label` counts them.
CREATE TEMP TABLE lock_group AS
SELECT name, kind, count(*) AS locks, sum(wait_ns) AS wait_ns, sum(waits) AS waits,
	name || iif(count(*) > 1, ' (×' || count_text(count(*)) || ')', '') AS label,
	row_number() OVER (ORDER BY sum(wait_ns) DESC) AS ordinal
FROM ranked_lock GROUP BY name, kind;

CREATE INDEX temp.lock_group_name ON lock_group (name, kind);

-- stack_id is the costliest of the stacks that share a place.
CREATE TEMP TABLE lock_group_place AS
SELECT g.ordinal, g.label, s.role, p.place, sum(s.wait_ns) AS wait_ns,
	min(100, 100.0 * sum(s.wait_ns) / g.wait_ns) AS share_pct, sum(s.wait_ns * s.estimated) > 0 AS estimated,
	s.stack_id, max(s.wait_ns) AS heaviest_ns
FROM lock_stack s JOIN lock l USING (process_id, address) JOIN lock_group g USING (name, kind)
JOIN site p USING (stack_id)
GROUP BY g.ordinal, s.role, p.place;

CREATE TEMP TABLE holder_time AS
SELECT g.ordinal, g.wait_ns AS lock_ns, h.state, h.stack_id, h.release_stack_id, sum(h.total_ns) AS total_ns,
	max(h.estimated) AS estimated
FROM lock_holding h JOIN thread t ON t.id = h.thread_id JOIN lock l USING (process_id, address)
JOIN lock_group g ON g.name = l.name AND g.kind = l.kind GROUP BY 1, 3, 4, 5;

-- What the holders were doing, weighed by the waiting that it caused.
CREATE TEMP TABLE holder_activity AS
SELECT t.ordinal, t.state, CASE t.state WHEN 'runnable' THEN NULL WHEN 'running' THEN p.function
		ELSE p.innermost END AS function,
	sum(t.total_ns) AS total_ns, min(100, 100.0 * sum(t.total_ns) / lock_ns) AS share_pct,
	t.stack_id, max(t.total_ns) AS heaviest_ns, max(estimated) AS estimated
FROM holder_time t LEFT JOIN site p USING (stack_id) GROUP BY 1, 2, 3;

-- Whose critical section that was: the function that then released the lock. Python drops its GIL
-- anywhere, so there it is the function that ran.
CREATE TEMP TABLE holder_function AS
SELECT t.ordinal, p.function, sum(t.total_ns) AS total_ns, min(100, 100.0 * sum(t.total_ns) / lock_ns) AS share_pct,
	p.place, max(t.total_ns)
FROM holder_time t JOIN lock_group g USING (ordinal)
JOIN site p ON p.stack_id = iif(g.kind = 'gil', t.stack_id, coalesce(t.release_stack_id, t.stack_id))
GROUP BY 1, 2;
