-- needs: state_phrases
-- The locks, costliest first, and where each was waited for and held.
CREATE TEMP TABLE ranked_lock AS
SELECT name, kind, min(pid) AS pid, iif(address < 1 << 61, address, NULL) AS address, sum(waits) AS waits,
	sum(wait_ns) AS wait_ns, sum(threads) AS threads, max_ns,
	row_number() OVER (ORDER BY sum(wait_ns) DESC) AS ordinal
FROM (
	SELECT lock_id, name, kind, pid, address, waits, wait_ns, threads, max(max_ns) OVER (PARTITION BY lock_id) AS max_ns
	FROM locks
)
GROUP BY lock_id;

-- Locks with one name are one problem: those that one line takes, or a global in each of many
-- processes. `label` counts them.
CREATE TEMP TABLE lock_group AS
SELECT name, kind, count(*) AS locks, sum(wait_ns) AS wait_ns, sum(waits) AS waits,
	name || iif(count(*) > 1, ' (×' || count_text(count(*)) || ')', '') AS label,
	row_number() OVER (ORDER BY sum(wait_ns) DESC) AS ordinal
FROM ranked_lock GROUP BY name, kind;

CREATE INDEX temp.lock_group_name ON lock_group (name, kind);

-- stack_id is the costliest of the stacks that share a place.
CREATE TEMP TABLE waiter_place AS
SELECT g.ordinal, g.label, p.place, sum(s.wait_ns) AS wait_ns,
	min(100, 100.0 * sum(s.wait_ns) / g.wait_ns) AS share_pct, sum(s.wait_ns * s.estimated) > 0 AS estimated,
	s.stack_id, max(s.wait_ns) AS heaviest_ns
FROM lock_stack s JOIN lock l USING (process_id, address) JOIN lock_group g USING (name, kind)
JOIN site p USING (stack_id) WHERE s.role = 'waiter'
GROUP BY g.ordinal, p.place;

-- A critical section is known by the place that released the lock. Python drops its GIL anywhere, so
-- there it is the function that ran.
CREATE TEMP TABLE holder_time AS
SELECT h.*, iif(kind = 'gil', held.function, held.place) AS section, held.place, held.stack_id AS section_stack_id,
	CASE state WHEN 'runnable' THEN NULL WHEN 'running' THEN p.function ELSE p.innermost END AS function
FROM (
	SELECT g.ordinal, g.kind, g.wait_ns AS lock_ns, h.state, h.stack_id, h.release_stack_id,
		sum(h.total_ns) AS total_ns, max(h.estimated) AS estimated
	FROM lock_holding h JOIN thread t ON t.id = h.thread_id JOIN lock l USING (process_id, address)
	JOIN lock_group g ON g.name = l.name AND g.kind = l.kind GROUP BY 1, 4, 5, 6
) h
LEFT JOIN site p USING (stack_id)
LEFT JOIN site held ON held.stack_id = iif(kind = 'gil', h.stack_id, coalesce(release_stack_id, h.stack_id));

-- What the holders were doing, weighed by the waiting that it caused.
CREATE TEMP TABLE holder_activity AS
SELECT ordinal, state, function, sum(total_ns) AS total_ns, min(100, 100.0 * sum(total_ns) / lock_ns) AS share_pct,
	stack_id, max(total_ns) AS heaviest_ns, sum(estimated) > 0 AS estimated
FROM holder_time GROUP BY 1, 2, 3;

-- Each critical section, and where most of its time went. That is `doing` if it is over half.
CREATE TEMP TABLE holder_place AS
SELECT ordinal, place, section_stack_id, stack_id, sum(total_ns) AS wait_ns, max(total_ns) AS activity_ns,
	min(100, 100.0 * sum(total_ns) / lock_ns) AS share_pct,
	iif(2 * max(total_ns) > sum(total_ns) AND (kind != 'gil' OR state != 'running'),
		phrase || coalesce(' in ' || short_name(function), ''), NULL) AS doing
FROM (
	SELECT ordinal, kind, lock_ns, section, state, function, place, section_stack_id, stack_id, max(total_ns),
		sum(total_ns) AS total_ns
	FROM holder_time WHERE section IS NOT NULL GROUP BY ordinal, section, state, function
) JOIN state_phrase USING (state) GROUP BY ordinal, section;
