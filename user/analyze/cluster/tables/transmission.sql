-- temporary: yes
-- The quickest rank waited least for the others, so its time in a collective is the link's. Sends
-- and receives have no such partner, and count as 0. Those of one type, size and number of ranks
-- should take equally long.
WITH timed AS (
	SELECT *, iif(is_pair, 0, min(duration_ns) OVER same) AS transmit_ns,
		iif(is_pair, 0, count(*) OVER same) AS ranks
	FROM (SELECT *, name GLOB '*send*' OR name GLOB '*receive*' AS is_pair FROM rank_collective)
	WHERE is_ascend WINDOW same AS (PARTITION BY group_name, name)
), usual AS (
	SELECT type, bytes, ranks, avg(transmit_ns) AS mean_ns, min(transmit_ns) AS least_ns,
		max(transmit_ns) AS most_ns,
		max(max(transmit_ns) - avg(transmit_ns), avg(transmit_ns) - min(transmit_ns))
			> 3 * stdev(transmit_ns) * sqrt(1 - 1.0 / count(*)) AS has_outlier
	FROM timed GROUP BY 1, 2, 3
)
SELECT * FROM timed JOIN usual USING (type, bytes, ranks) ORDER BY type, bytes, ranks, rank, start_ns;
