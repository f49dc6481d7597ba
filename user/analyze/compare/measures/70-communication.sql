-- group: communication
-- needs: peer_waits
-- param: by_shape = 0
SELECT 'communication' AS section, name, iif(:by_shape, ' ' || shape, NULL) AS shape,
	sum(duration_ns) AS total_ns, count(*) AS count, sum(peers_ns) AS peers_ns,
	max(0, total(1.0 * duration_ns * duration_ns) - total(duration_ns) * avg(duration_ns)) AS variance
FROM peer_range WHERE role IN ('collective', 'communication') GROUP BY 2, 3;
