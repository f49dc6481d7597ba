SELECT rank, ltrim(parents || '/', '/') || module AS module, operator, count, total_ns,
	total_ns / count AS mean_ns, kernels
FROM gathered ORDER BY total_ns DESC, rank;
