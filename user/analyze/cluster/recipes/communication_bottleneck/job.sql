-- title: Who was late for the longest collectives
-- position: 9k
-- gathers: rank_collective
-- tables: arrival CommunicationBottleneck
-- empty: it needs an Ascend profile with collectives on the rank --rank_id
-- param: rank_id = 0  The rank whose collectives are looked at
-- param: top_num = 10  How many of its longest
SELECT name, duration_ns, late_rank, late_ns, reason FROM arrival;
