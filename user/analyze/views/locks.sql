-- view: Contended locks: who waited, who held them, and what the holder was doing
-- position: 70
-- unmeasured_by: perf proc
-- needs: locks largest_wait runtime_remarks

-- section: locks Contended locks
-- rows: 15
SELECT wait_ns, waits, max_ns, threads, name, kind, pid, address
FROM ranked_lock ORDER BY ordinal;

-- section: holders Held by
-- note: each critical section, the waiting that it caused, and where its time went
-- rows: 6
SELECT h.wait_ns, share_pct, label AS lock, place, doing AS meanwhile, stack_id,
	ordinal IN (SELECT ordinal FROM waiter_place WHERE estimated) AS estimated
FROM holder_place h JOIN lock_group g USING (ordinal) ORDER BY h.wait_ns DESC;

-- section: meanwhile What the holder was doing
-- note: weighed by the waiting of others
-- rows: 6
SELECT total_ns, share_pct, label AS lock, state,
	iif(state = 'runnable', '(waiting for a CPU)', function) AS function, stack_id, estimated
FROM holder_activity JOIN lock_group USING (ordinal) WHERE share_pct >= 1 ORDER BY total_ns DESC;

-- section: waiters Waited for by
-- rows: 6
SELECT wait_ns, share_pct, label AS lock, place, stack_id, estimated
FROM waiter_place ORDER BY wait_ns DESC;

-- section: remarks
-- layout: lines
SELECT 'No thread waited for a lock that unspool knows as one. ' || text AS text, '' AS tone
FROM largest_wait WHERE is_measured AND NOT EXISTS (SELECT 1 FROM ranked_lock)
UNION ALL
SELECT text, 'warning' FROM runtime_remark WHERE trait = 'unseen'
UNION ALL
SELECT 'The holder is unknown for ' || percent_text(unknown_pct) || ' of the waiting: no release was seen,' ||
	' and the lock names no owner.', 'faint'
FROM (SELECT 100 - 100.0 * (SELECT total(total_ns) FROM holder_time) / sum(wait_ns) AS unknown_pct FROM lock_group)
WHERE unknown_pct >= 5;
