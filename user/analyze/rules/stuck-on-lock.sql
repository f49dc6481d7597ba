-- title: Stuck on a lock
-- group: schedule
-- share: busy
-- needs: deadlocks
-- advice: Look for locks that these threads take in different orders, or for a holder that never lets
--   go. With musl, a mutex of the type PTHREAD_MUTEX_ERRORCHECK keeps its owner.
SELECT sum(wait_ns) AS cost_ns,
	format('%s waited %s for %s until the end. No owner is known, so unspool cannot tell whether this is a'
		|| ' deadlock. See --view deadlocks.', plural(count(*), 'thread'), duration_text(sum(wait_ns)),
		iif(count(DISTINCT waits_for) = 1, waits_for, plural(count(DISTINCT waits_for), 'lock'))) AS summary
FROM unowned_row WHERE kind = 'lock' HAVING count(*) > 0;

SELECT format('%s (%d) waits for %s', thread, tid, waits_for) AS evidence,
	wait_ns AS cost_ns, stack_id
FROM unowned_row WHERE kind = 'lock' ORDER BY wait_ns DESC LIMIT 4;
