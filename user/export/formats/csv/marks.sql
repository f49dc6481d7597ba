SELECT name AS mark, domain, kind, count(*) AS count, sum(end_ns - start_ns) AS total_ns,
	max(end_ns - start_ns) AS max_ns
FROM mark GROUP BY name, domain, kind ORDER BY total_ns DESC, name
