-- title: Steady growth of memory
-- group: computation
-- needs: run sites
-- advice: If this is no cache that is still filling, it is a leak. Record with -e page-faults to see
--   which code touches the new pages.
-- param: min_mb = 3  What a process gains
-- param: min_s = 2  The time over which it is watched
-- The floor of each ninth of its life must lie above the last, all but once by a fair part of the
-- whole gain. A start-up, one large allocation and a heap that is collected all fail that.
CREATE TEMP TABLE resident AS
SELECT process_id, time_ns, held_ns, value FROM counter_step WHERE name = 'process.resident_bytes';

CREATE INDEX temp.resident_by_process ON resident (process_id, time_ns);

CREATE TEMP TABLE growing AS
WITH watched AS MATERIALIZED (
	SELECT process_id, min(time_ns) AS start_ns, (max(time_ns + held_ns) - min(time_ns)) / 9 AS part_ns FROM resident
	GROUP BY process_id HAVING 9 * part_ns >= :min_s * 1e9 AND max(value) - min(value) >= :min_mb * 1048576
),
floors AS MATERIALIZED (
	SELECT w.process_id, part_ns, j.value AS part, min(r.value) AS bytes
	FROM watched w, json_each('[0, 1, 2, 3, 4, 5, 6, 7]') j CROSS JOIN resident r ON r.process_id = w.process_id
		AND r.time_ns < start_ns + (j.value + 1) * part_ns AND r.time_ns + r.held_ns > start_ns + j.value * part_ns
	GROUP BY 1, 3
),
-- The first ninth holds the start-up. The last, which is left out above, may hold the exit.
gains AS (
	SELECT a.process_id, a.part_ns, b.bytes - a.bytes AS gain, avg(b.bytes - a.bytes) OVER (PARTITION BY a.process_id) AS mean_gain,
		a.bytes AS from_bytes, b.bytes AS to_bytes
	FROM floors a JOIN floors b ON b.process_id = a.process_id AND b.part = a.part + 1 WHERE a.part > 0
)
SELECT process_id, sum(part_ns) AS span_ns, min(from_bytes) AS from_bytes, max(to_bytes) AS to_bytes,
	1e9 * sum(gain) / sum(part_ns) AS bytes_per_s
FROM gains GROUP BY process_id
HAVING count(*) = 6 AND min(gain) >= 0 AND sum(gain >= mean_gain / 4) >= 5 AND sum(gain) >= :min_mb * 1048576;

-- It costs no time yet, so it comes after the findings that do.
SELECT process_id AS key, 0 AS cost_ns,
	format('The memory of %s (%d) grew steadily, by %s a second: from %s to %s in %s. At that rate it gains %s an hour. See --view host.',
		name, pid, bytes_text(bytes_per_s), bytes_text(from_bytes), bytes_text(to_bytes), duration_text(span_ns),
		bytes_text(3600 * bytes_per_s)) AS summary,
	'Resident memory of ' || coalesce(nullif(cmdline, ''), name) AS evidence
FROM growing JOIN process p ON p.id = process_id ORDER BY bytes_per_s DESC LIMIT 5;
