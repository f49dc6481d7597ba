SELECT type || ranks || '_' || bytes AS opTypeRelatedRanksDataSize,
	count(*) AS Count, avg(transmit_ns) AS MeanNs, stdev(transmit_ns) AS StdNs, min(transmit_ns) AS MinNs,
	quantile(transmit_ns, 0.25) AS Q1Ns, quantile(transmit_ns, 0.5) AS MedianNs,
	quantile(transmit_ns, 0.75) AS Q3Ns, max(transmit_ns) AS MaxNs, sum(transmit_ns) AS SumNs,
	max(most_ns - mean_ns, mean_ns - least_ns) / stdev(transmit_ns) AS offsetRatio,
	min(rank) FILTER (WHERE transmit_ns = most_ns) AS maxRank,
	min(rank) FILTER (WHERE transmit_ns = least_ns) AS minRank
FROM transmission WHERE has_outlier GROUP BY type, bytes, ranks
ORDER BY offsetRatio DESC LIMIT CAST(:top_num AS INTEGER);
