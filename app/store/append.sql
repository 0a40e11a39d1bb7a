-- Store.append for SQLite. A connection keeps these to itself, in memory, so filling the tables takes no lock.
-- One insert into `appending` then does all the rest.

CREATE TEMP TABLE named (
    place INTEGER PRIMARY KEY, name TEXT, lifetime INTEGER,
    number INTEGER, expires INTEGER, cut_timestamp INTEGER, cut_position INTEGER
);
-- A history is a place in `named`. An event's `first` is its session's, or else its user's. Its `second` is its
-- user's if it has both, and else 0. Of events that arrive together with one fingerprint, only the first gets in.
CREATE TEMP TABLE arrived (
    place INTEGER PRIMARY KEY, record TEXT, timestamp INTEGER, ending TEXT, fingerprint BLOB UNIQUE,
    first INTEGER, second INTEGER
);
CREATE TEMP TABLE merging (session INTEGER, user INTEGER);
CREATE TEMP VIEW appending (now, start) AS SELECT 0, 0;

-- In place of the foreign key's cascade. To check that key would cost every other event one more page to read.
CREATE TEMP TRIGGER steps_go_with_visitor AFTER DELETE ON main.visitors
BEGIN DELETE FROM steps WHERE number = old.number; END;

CREATE TEMP TRIGGER append INSTEAD OF INSERT ON appending
BEGIN
    -- Each history's lifetime starts again, but one that awaits the sweep is not revived.
    UPDATE named SET (number, expires) = (SELECT number, expires FROM visitors WHERE visitor = name);
    UPDATE named SET number = place + (SELECT coalesce(max(number), 0) FROM visitors) WHERE number IS NULL;
    DELETE FROM visitors WHERE number IN (SELECT number FROM named WHERE expires <= new.now);
    INSERT INTO visitors SELECT name, new.now + lifetime, number FROM named
    WHERE coalesce(expires, 0) - new.now NOT BETWEEN (1 - {slack}) * lifetime AND lifetime
    ON CONFLICT (visitor) DO UPDATE SET expires = excluded.expires;

    -- Retries are dropped.
    DELETE FROM arrived WHERE place IN (
        SELECT arrived.place FROM named CROSS JOIN steps USING (number) CROSS JOIN arrived USING (fingerprint)
        WHERE fingerprint_expires > new.now AND named.place IN (SELECT first FROM arrived WHERE fingerprint NOT NULL)
        UNION ALL
        SELECT place FROM arrived CROSS JOIN fingerprints AS kept
        ON kept.fingerprint = lower(hex(arrived.fingerprint)) WHERE expires > new.now
    );

    INSERT INTO log SELECT new.start + place, CAST(record AS BLOB) FROM arrived;
    INSERT INTO steps
    SELECT number, timestamp, new.start + arrived.place, ending, fingerprint,
        iif(fingerprint IS NULL, NULL, new.now + {fingerprint_lifetime})
    FROM arrived CROSS JOIN named ON named.place = first;
    INSERT INTO steps (number, timestamp, position, ending)
    SELECT number, timestamp, new.start + arrived.place, ending FROM arrived CROSS JOIN named ON named.place = second;

    INSERT OR IGNORE INTO steps (number, timestamp, position, ending)
    SELECT users.number, timestamp, position, ending FROM merging
    CROSS JOIN named AS users ON users.place = user
    CROSS JOIN named AS sessions ON sessions.place = session
    CROSS JOIN steps ON steps.number = sessions.number;

    -- A history that is too long loses its oldest steps.
    UPDATE named SET (cut_timestamp, cut_position) = (
        SELECT timestamp, position FROM steps WHERE number = named.number
        ORDER BY timestamp DESC, position DESC LIMIT 1 OFFSET {most_steps}
    ) WHERE (SELECT 1 FROM steps WHERE number = named.number LIMIT 1 OFFSET {most_steps});
    DELETE FROM steps WHERE (number, timestamp, position) IN (
        SELECT number, timestamp, position FROM named CROSS JOIN steps USING (number)
        WHERE cut_position NOT NULL AND (timestamp, position) <= (cut_timestamp, cut_position)
    );
END;
