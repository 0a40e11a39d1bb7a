-- The embedded store's tables. Every time is in microseconds since 1970.
BEGIN IMMEDIATE;

-- AUTOINCREMENT has SQLite remember the last position, even when the log is trimmed to nothing.
CREATE TABLE log (position INTEGER PRIMARY KEY AUTOINCREMENT, record BLOB NOT NULL);

CREATE TABLE fingerprints (fingerprint TEXT PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX fingerprints_by_expiry ON fingerprints (expires);

CREATE TABLE visitors (visitor TEXT PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX visitors_by_expiry ON visitors (expires);

CREATE TABLE steps (
    visitor TEXT REFERENCES visitors ON DELETE CASCADE,
    timestamp INTEGER,
    position INTEGER,
    step TEXT NOT NULL,
    PRIMARY KEY (visitor, timestamp, position)
) WITHOUT ROWID;

CREATE TABLE imported (visitor TEXT PRIMARY KEY REFERENCES visitors ON DELETE CASCADE, history BLOB NOT NULL);

CREATE TABLE documents (name TEXT PRIMARY KEY, content BLOB NOT NULL);

CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, expires INTEGER NOT NULL);

PRAGMA user_version = 1;
COMMIT;
