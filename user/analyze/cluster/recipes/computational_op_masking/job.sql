SELECT rank, step, parallel_type, communication_ns, exposed_ns,
	100.0 * exposed_ns / (end_ns - start_ns) AS exposed_pct
FROM gathered ORDER BY rank, position, step;
