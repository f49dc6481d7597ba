SELECT k.type AS OpType, core AS TaskType,
	count(*) AS Count, avg(value) AS MeanNs, stdev(value) AS StdNs, min(value) AS MinNs,
	quantile(value, 0.25) AS Q1Ns, quantile(value, 0.5) AS MedianNs,
	quantile(value, 0.75) AS Q3Ns, max(value) AS MaxNs, sum(value) AS SumNs
FROM rank_kernel k, json_each(durations) GROUP BY 1, 2 ORDER BY SumNs DESC;
