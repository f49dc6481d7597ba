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

-- stack_id is the costliest of the stacks that share a place.
CREATE TEMP TABLE lock_group_place AS
SELECT g.ordinal, g.label, s.role, p.place, sum(s.wait_ns) AS wait_ns,
	100.0 * sum(s.wait_ns) / g.wait_ns AS share_pct, sum(s.wait_ns * s.estimated) > 0 AS estimated,
	s.stack_id, max(s.wait_ns) AS heaviest_ns
FROM lock_stack s JOIN lock l USING (process_id, address) JOIN lock_group g USING (name, kind)
JOIN site p USING (stack_id)
GROUP BY g.ordinal, s.role, p.place;
