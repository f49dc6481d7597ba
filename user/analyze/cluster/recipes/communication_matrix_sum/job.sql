-- title: Links by kind of transport
-- position: 9c
-- gathers: rank_group rank_hccl_link
-- tables: group_member ClusterCommunicationMatrix
-- empty: it needs an Ascend profile of Level1 or above, with collectives
SELECT rank, transport, CAST(round(1e6 * total(size)) AS INTEGER) AS moved_bytes,
	CAST(round(1e6 * total(transit)) AS INTEGER) AS transit_ns,
	round(total(size) / total(transit), 4) AS gb_per_s
FROM rank_hccl_link WHERE name GLOB '*total*' GROUP BY transport, rank;
