-- Its quartiles are the widest of the ranks', and its median is the median of theirs.
SELECT name, round(100.0 * sum(totalTimeNs) / sum(sum(totalTimeNs)) OVER (), 1) AS timeRatio,
	sum(totalTimeNs) AS totalTimeNs, sum(totalCount) AS totalCount, round(mean_ns, 1) AS averageNs,
	min(Q1Ns) AS Q1Ns, round(quantile(medNs, 0.5), 1) AS medNs, max(Q3Ns) AS Q3Ns, least_ns AS minNs,
	most_ns AS maxNs,
	round(iif(count(*) = 1, stdev, sqrt(
		total((totalCount - 1) * pow(stdev, 2) + totalCount * pow(averageNs - mean_ns, 2))
		/ (sum(totalCount) - 1))), 1) AS stdev,
	group_concat(rank, ', ') FILTER (WHERE minNs = least_ns) AS minRank,
	group_concat(rank, ', ') FILTER (WHERE maxNs = most_ns) AS maxRank
FROM (
	SELECT *, total(totalTimeNs) OVER same / sum(totalCount) OVER same AS mean_ns,
		min(minNs) OVER same AS least_ns, max(maxNs) OVER same AS most_ns
	FROM CannApiSumRank WINDOW same AS (PARTITION BY name) ORDER BY name, rank
) GROUP BY name ORDER BY 3 DESC;
