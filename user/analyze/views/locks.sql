-- view: Contended locks: who waited, who held them, and what the holder was doing
-- position: 70
-- unmeasured_by: perf proc
-- needs: locks holders
-- empty: No thread waited for a lock.

-- section: locks Contended locks
-- rows: 15
SELECT wait_ns, waits, max_ns, threads, name, kind, pid, address
FROM ranked_lock ORDER BY ordinal;

-- section: holders Held by
-- note: where the holder let go, and the waiting that it caused
-- rows: 6
SELECT wait_ns, share_pct, label AS lock, place, stack_id, estimated
FROM lock_group_place WHERE role = 'holder' ORDER BY wait_ns DESC;

-- section: meanwhile What the holder was doing
-- note: while another thread waited
-- rows: 6
SELECT total_ns, share_pct, label AS lock, state,
	iif(state = 'runnable', '(waiting for a CPU)', function) AS function, stack_id, 1 AS estimated
FROM holder_activity JOIN lock_group USING (ordinal) WHERE share_pct >= 1 ORDER BY total_ns DESC;

-- section: waiters Waited for by
-- rows: 6
SELECT wait_ns, share_pct, label AS lock, place, stack_id, estimated
FROM lock_group_place WHERE role = 'waiter' ORDER BY wait_ns DESC;
