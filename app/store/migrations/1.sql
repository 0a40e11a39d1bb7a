-- The embedded store's tables in format 1, which the other files here take further.
-- Every time is in microseconds since 1970.
BEGIN IMMEDIATE;

CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(8))));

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

CREATE TABLE imports (version TEXT PRIMARY KEY, expires INTEGER NOT NULL, users INTEGER NOT NULL DEFAULT 0);

CREATE TABLE imported (
    version TEXT REFERENCES imports,
    visitor TEXT,
    history BLOB NOT NULL,
    PRIMARY KEY (version, visitor)
);

-- Workers ask for the number of users every second, which is too often to count them.
CREATE TRIGGER user_added AFTER INSERT ON imported
BEGIN UPDATE imports SET users = users + 1 WHERE version = new.version; END;
CREATE TRIGGER user_removed AFTER DELETE ON imported
BEGIN UPDATE imports SET users = users - 1 WHERE version = old.version; END;

CREATE TABLE documents (name TEXT PRIMARY KEY, content BLOB NOT NULL);

CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, expires INTEGER NOT NULL);

PRAGMA user_version = 1;
COMMIT;
