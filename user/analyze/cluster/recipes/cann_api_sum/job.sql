SELECT * FROM gathered ORDER BY sum(total_ns) OVER (PARTITION BY name, kind) DESC, name, rank;
