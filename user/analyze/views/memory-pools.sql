-- view: Memory pools that the program described with mstx: use over time, peak and leftovers
-- position: 140
-- empty: No memory pool was recorded. Record an app that calls mstxMemHeapRegister with --marks.

-- A batch can change a pool twice in one tick of the clock, so the rows' order breaks ties.
CREATE TEMP TABLE pool_step AS
SELECT p.id AS pool_id, c.time_ns, c.value AS used_bytes, lead(c.time_ns, 1, max(c.time_ns, min(
		coalesce(p.unregistered_ns, 1 << 62), coalesce(r.end_ns, c.time_ns))))
	OVER (PARTITION BY p.id ORDER BY c.time_ns, c.rowid) AS until_ns
FROM counter c JOIN memory_pool p ON p.process_id = c.process_id AND p.name = c.instance
LEFT JOIN process r ON r.id = p.process_id
WHERE c.name = 'pool.used_bytes' ORDER BY p.id, c.time_ns, c.rowid;

CREATE INDEX temp.pool_step_by_pool ON pool_step (pool_id);

CREATE TEMP TABLE pool_use AS
SELECT p.*, r.pid, u.*,
	(SELECT min(time_ns) FROM pool_step WHERE pool_id = p.id AND used_bytes = peak_bytes)
		AS peak_at_ns,
	(SELECT used_bytes FROM pool_step WHERE rowid = last_row) AS final_bytes
FROM (
	SELECT pool_id, max(used_bytes) AS peak_bytes, min(time_ns) AS from_ns, max(until_ns) AS to_ns,
		max(rowid) AS last_row,
		CAST(total(1.0 * used_bytes * (until_ns - time_ns)) / sum(until_ns - time_ns) AS INTEGER)
			AS mean_bytes
	FROM pool_step GROUP BY pool_id
) u JOIN memory_pool p ON p.id = u.pool_id LEFT JOIN process r ON r.id = p.process_id
ORDER BY peak_bytes DESC, p.id;

-- section: pools Memory pools
-- rows: 20
SELECT name AS pool, pid, device, size_bytes, peak_bytes, 100.0 * peak_bytes / size_bytes AS peak_pct,
	peak_at_ns, mean_bytes, final_bytes, regions
FROM pool_use ORDER BY rowid;

-- section: use Use over time
-- note: the most in each tenth of a pool's life
-- rows: 20
WITH RECURSIVE tenth(n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM tenth WHERE n < 9),
slice AS MATERIALIZED (
	SELECT p.rowid AS ordinal, p.id, p.name, max(coalesce(p.size_bytes, 0), p.peak_bytes) AS full_bytes,
		from_ns + (to_ns - from_ns) * n / 10 AS start_ns,
		from_ns + (to_ns - from_ns) * (n + 1) / 10 AS end_ns
	FROM pool_use p, tenth WHERE p.rowid <= 20 AND to_ns - from_ns >= 10
)
SELECT name AS pool, start_ns, max(used_bytes) AS used_bytes, 100.0 * max(used_bytes) / full_bytes AS bar
FROM slice JOIN pool_step ON pool_id = id AND time_ns <= end_ns AND until_ns >= start_ns
GROUP BY ordinal, start_ns ORDER BY ordinal, start_ns;

-- section: regions Still registered at the end
-- rows: 15
SELECT p.name AS pool, r.address, r.size_bytes, r.registered_ns AS registered_at_ns, r.tid
FROM memory_region r JOIN memory_pool p ON p.id = r.pool_id
ORDER BY r.size_bytes DESC, r.registered_ns;
