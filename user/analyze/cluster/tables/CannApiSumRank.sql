SELECT name, round(100.0 * total_ns / sum(total_ns) OVER (PARTITION BY rank), 2) AS durationRatio,
	total_ns AS totalTimeNs, count AS totalCount, round(mean_ns, 1) AS averageNs, min_ns AS minNs,
	round(q1_ns, 1) AS Q1Ns, round(median_ns, 1) AS medNs, round(q3_ns, 1) AS Q3Ns, max_ns AS maxNs,
	round(deviation_ns, 1) AS stdev, rank
FROM rank_cann_call ORDER BY rank, total_ns DESC;
