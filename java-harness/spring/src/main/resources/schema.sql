-- The tables behind the pages, filled anew at each start. H2 and PostgreSQL both read this.
DROP TABLE IF EXISTS visit, patient, vet, client;
CREATE TABLE client (id INT PRIMARY KEY, name VARCHAR(40), address VARCHAR(80));
CREATE TABLE vet (id INT PRIMARY KEY, name VARCHAR(40), specialty VARCHAR(40));
CREATE TABLE patient (id INT PRIMARY KEY, name VARCHAR(40), born DATE, client_id INT REFERENCES client);
CREATE TABLE visit (
    id INT PRIMARY KEY, held DATE, notes VARCHAR(400), fee INT, patient_id INT REFERENCES patient, vet_id INT REFERENCES vet
);

INSERT INTO client SELECT n, 'Client ' || n, n || ' Harbour Street, Lisbon' FROM GENERATE_SERIES(1, 200) AS numbers(n);
INSERT INTO vet SELECT n, 'Vet ' || n, 'Specialty ' || MOD(n, 4) FROM GENERATE_SERIES(1, 12) AS numbers(n);
INSERT INTO patient SELECT n, 'Patient ' || n, DATE '2020-01-01' + CAST(n AS INT), (n + 1) / 2
    FROM GENERATE_SERIES(1, 400) AS numbers(n);
INSERT INTO visit
    SELECT n, DATE '2022-01-01' + CAST(n AS INT), REPEAT('Finding ' || MOD(n * 37, 1000) || ' was treated. ', 10),
        20 + MOD(n, 80), (n + 2) / 3, MOD(n, 12) + 1
    FROM GENERATE_SERIES(1, 1200) AS numbers(n);
