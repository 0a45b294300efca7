-- What format 2 adds to format 1: the files that a study's jobs read. Each text is kept once.

CREATE TABLE stored_text (
    sha256 TEXT PRIMARY KEY,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE stored_file (
    study INTEGER NOT NULL REFERENCES stored_study ON DELETE CASCADE,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL REFERENCES stored_text,
    PRIMARY KEY (study, path)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER delete_files BEFORE DELETE ON stored_study BEGIN
    DELETE FROM stored_file WHERE study = old.id;
    DELETE FROM stored_text WHERE sha256 NOT IN (SELECT sha256 FROM stored_file);
END;

CREATE VIEW files AS
SELECT study, path, sha256, text FROM stored_file JOIN stored_text USING (sha256);
