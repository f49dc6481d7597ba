#include "model/derive/causes/steps.h"
#include "model/derive/steps.h"

int derive_causes(struct off_cpu_store *store, sqlite3 *db, struct error *err)
{
	struct history history;
	struct chains chains;
	int rc = history_load(&history, store, db, err);

	chains_follow(&chains, &history);
	if (rc == 0)
		rc = sql_run(
			db,
			"DELETE FROM idle_wait; DELETE FROM cause WHERE state != 'rank'; DELETE FROM stall",
			err);
	if (rc == 0)
		rc = derive_idle(db, &history, &chains, err);
	if (rc == 0)
		rc = derive_blame(db, &history, &chains, err);
	if (rc == 0)
		rc = sql_run_file(db, "model/derive/causes/asleep.sql", err);
	if (rc == 0)
		rc = derive_stalls(db, &history, err);
	if (rc == 0)
		rc = derive_places(db, &history, err);
	chains_clear(&chains);
	history_clear(&history);
	return rc;
}
