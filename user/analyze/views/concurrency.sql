-- view: How long 0, 1, 2... threads ran at once, and what ran while the program was serial
-- position: 110
-- unmeasured_by: proc
-- needs: concurrency sites
-- empty: Concurrency is unknown, as this recording does not say when threads ran.

-- section: levels Threads running at once
SELECT threads, total_ns, 100.0 * total_ns / sum(total_ns) OVER () AS share_pct,
	100.0 * total_ns / sum(total_ns) OVER () AS bar,
	NOT EXISTS (SELECT 1 FROM session WHERE key = 'trace_sched' AND value) AS estimated
FROM concurrency ORDER BY threads;

-- section: serial While one thread ran alone
-- rows: 10
WITH alone AS MATERIALIZED (
	SELECT stack_id, sum(weight) AS serial_ns FROM lone_sample GROUP BY stack_id
)
SELECT serial_ns, share_pct, function, stack_id, 1 AS estimated FROM (
	SELECT sum(serial_ns) AS serial_ns, 100.0 * sum(serial_ns) / sum(sum(serial_ns)) OVER () AS share_pct,
		p.leaf AS function, stack_id, max(serial_ns)
	FROM alone JOIN site p USING (stack_id) GROUP BY p.leaf, p.leaf_module
) ORDER BY serial_ns DESC;

-- section: spinning Spinning
-- note: counted as running above, but not work
-- rows: 5
SELECT spin_ns, place, stack_id, 1 AS estimated FROM (
	SELECT sum(total_ns) AS spin_ns, p.place, stack_id, max(total_ns)
	FROM spent JOIN site p USING (stack_id)
	WHERE state = 'running' AND stack_id IN spinning_stack GROUP BY p.place
) ORDER BY spin_ns DESC;
