-- view: Threads that wait for each other for ever, with their locks and stacks
-- position: 90
-- unmeasured_by: perf proc
-- needs: deadlocks
-- empty: No deadlock was found.

-- section: deadlocks Deadlock
-- note: each thread waits for a lock that the next one owns
-- stacks: full
SELECT * FROM deadlock_row;

-- section: behind Stuck behind it
-- rows: 10
SELECT t.pid, t.tid, t.name AS thread, CASE o.kind WHEN 'join' THEN '(join)' ELSE o.object END
	AS waits_for, d.tid AS owner_tid, o.stack_id
FROM deadlocks d CROSS JOIN off_cpu o ON o.owner_id = d.thread_id JOIN thread t ON t.id = o.thread_id
WHERE o.unfinished AND o.thread_id NOT IN (SELECT thread_id FROM deadlock)
ORDER BY t.tid;

-- section: unowned Cannot tell
-- note: what these wait for names no owner, so they may or may not be in a deadlock
-- rows: 10
SELECT pid, tid, thread, waits_for, start_ns, stack_id FROM unowned_row;
