SELECT * FROM gathered ORDER BY idle_ns DESC, rank;
