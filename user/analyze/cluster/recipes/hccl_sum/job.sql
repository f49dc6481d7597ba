-- title: Collectives by type and rank
-- position: 9e
-- gathers: rank_collective
-- tables: HcclAllRankStats HcclPerRankStats HcclTopOpStats HcclGroupNameMap
-- empty: it needs a trace with collectives on a device
-- param: top_num = 15  How many of the longest collectives HcclTopOpStats lists
SELECT OpType AS function, Rank AS rank, Count AS count, SumNs AS total_ns,
	CAST(MeanNs AS INTEGER) AS mean_ns, MinNs AS min_ns, CAST(MedianNs AS INTEGER) AS median_ns,
	MaxNs AS max_ns
FROM HcclPerRankStats ORDER BY sum(SumNs) OVER (PARTITION BY OpType) DESC, 1, 2;
