-- Documents gain revisions, and exposures a log.
BEGIN IMMEDIATE;

ALTER TABLE documents ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
CREATE INDEX documents_by_revision ON documents (revision);

CREATE TABLE exposures (position INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL);

PRAGMA user_version = 2;
COMMIT;
