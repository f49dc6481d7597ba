SELECT what || ' (' || count_text(count) || ')' || coalesce(': ' || nullif(detail, ''), '') FROM losses
LIMIT 50
