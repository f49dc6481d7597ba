SELECT type AS OpType,
	count(*) AS Count, avg(duration_ns) AS MeanNs, stdev(duration_ns) AS StdNs, min(duration_ns) AS MinNs,
	quantile(duration_ns, 0.25) AS Q1Ns, quantile(duration_ns, 0.5) AS MedianNs,
	quantile(duration_ns, 0.75) AS Q3Ns, max(duration_ns) AS MaxNs, sum(duration_ns) AS SumNs
FROM rank_collective GROUP BY type;
