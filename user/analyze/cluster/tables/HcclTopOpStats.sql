SELECT name AS OpName,
	count(*) AS Count, avg(duration_ns) AS MeanNs, stdev(duration_ns) AS StdNs, min(duration_ns) AS MinNs,
	quantile(duration_ns, 0.25) AS Q1Ns, quantile(duration_ns, 0.5) AS MedianNs,
	quantile(duration_ns, 0.75) AS Q3Ns, max(duration_ns) AS MaxNs, sum(duration_ns) AS SumNs,
	min(rank) FILTER (WHERE duration_ns = least_ns) AS MinRank,
	min(rank) FILTER (WHERE duration_ns = most_ns) AS MaxRank
FROM (
	SELECT *, min(duration_ns) OVER same AS least_ns, max(duration_ns) OVER same AS most_ns
	FROM rank_collective WINDOW same AS (PARTITION BY name)
) GROUP BY name ORDER BY MeanNs DESC LIMIT CAST(:top_num AS INTEGER);
