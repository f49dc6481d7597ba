-- title: Collectives whose transmission is out of line
-- position: 9f
-- gathers: rank_collective
-- tables: transmission SlowLinkOps SlowLinkSum
-- empty: no collective of an Ascend profile is three standard deviations from those of its type and size
-- param: top_num = 15  How many kinds of collective to list
SELECT opTypeRelatedRanksDataSize AS kind, Count AS count, CAST(MedianNs AS INTEGER) AS median_ns,
	MinNs AS min_ns, MaxNs AS max_ns, round(offsetRatio, 2) AS deviations, maxRank AS slowest_rank
FROM SlowLinkSum;
