SELECT name AS function, sum(count) AS count, sum(total_ns) AS total_ns, min(min_ns) AS min_ns,
	max(max_ns) AS max_ns
FROM call_total GROUP BY name ORDER BY total_ns DESC, name
