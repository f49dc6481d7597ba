-- title: Lock contention
-- group: schedule
-- needs: extent locks
-- advice: Hold the lock for less: move computing and IO out of the critical section, give each
--   thread or each part of the data its own lock, or gather results locally and merge them once.
-- param: min_pct = 10  Time waited for one lock, as a share of the run, or of half the threads' busy time
-- param: min_ms = 10  The same, in milliseconds
CREATE TEMP TABLE contended AS
SELECT l.* FROM ranked_lock l, extent
WHERE wait_ns >= max(:min_pct / 100.0 * max(elapsed_ns, active_ns / 2), :min_ms * 1e6)
	AND NOT EXISTS (SELECT 1 FROM deadlocks d WHERE d.pid = l.pid AND d.address = l.address)
ORDER BY ordinal LIMIT 3;

SELECT ordinal AS key, wait_ns AS cost_ns,
	format('%s waited %s for %s, in %s of up to %s.', plural(threads, 'thread'),
		duration_text(wait_ns), iif(kind = 'gil', 'Python''s GIL', short_name(name)),
		plural(waits, 'wait'), duration_text(max_ns)) AS summary,
	iif(kind = 'gil', 'Only one thread runs Python at a time. Use processes, or move the work into'
		|| ' code that releases the GIL.', NULL) AS advice
FROM contended;

SELECT ordinal AS key, p.wait_ns AS cost_ns, stack_id,
	format('%s %s', iif(role = 'holder', 'Held while others waited', 'Waited'),
		duration_text(p.wait_ns)) AS evidence
FROM contended JOIN lock_place p USING (ordinal) WHERE place_ordinal <= 2 AND share_pct >= 5
ORDER BY role, place_ordinal;
