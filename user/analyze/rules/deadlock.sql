-- title: Deadlock
-- group: schedule
-- share: busy
-- needs: deadlocks
-- advice: Take these locks in one order everywhere, or take them together (std::scoped_lock), and
--   hold none while joining a thread.
SELECT cycle AS key, (
		SELECT sum(max(0, t.end_ns - max(t.start_ns, since_ns))) FROM thread t WHERE t.pid = c.pid
	) AS cost_ns,
	iif(threads = 1, 'Deadlock: a thread waits for a lock that it holds itself.',
		'Deadlock: ' || threads || ' threads wait for each other, and none can go on.') AS summary
FROM (SELECT cycle, pid, count(*) AS threads, min(start_ns) AS since_ns FROM deadlock_row GROUP BY 1) c;

SELECT cycle AS key, stack_id,
	format('%s (%d) waits for %s%s (%d)', thread, tid,
		iif(waits_for = '(join)', 'the end of ', coalesce(waits_for, 'a lock') || ', held by '),
		owner, owner_tid) AS evidence
FROM deadlock_row;
