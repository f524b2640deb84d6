-- Crea gimnasio.db cuando no existe. Borra ese archivo para volver a estos datos.
-- Sirve también para PostgreSQL, igual que el SQL de las herramientas.
CREATE TABLE rutinas (
  rutina_id TEXT PRIMARY KEY,
  nombre TEXT NOT NULL,
  nivel TEXT NOT NULL,
  duracion_semanas INTEGER NOT NULL
);

CREATE TABLE socios (
  socio_id TEXT PRIMARY KEY,
  nombre TEXT NOT NULL
);

CREATE TABLE inscripciones (
  inscripcion_id INTEGER PRIMARY KEY,
  socio_id TEXT NOT NULL REFERENCES socios,
  rutina_id TEXT NOT NULL REFERENCES rutinas,
  fecha TEXT NOT NULL DEFAULT CURRENT_DATE,
  UNIQUE (socio_id, rutina_id)
);

CREATE TABLE asistencias (
  inscripcion_id INTEGER NOT NULL REFERENCES inscripciones ON DELETE CASCADE,
  fecha TEXT NOT NULL,
  PRIMARY KEY (inscripcion_id, fecha)
);

INSERT INTO rutinas VALUES
  ('R001', 'Fuerza full body', 'principiante', 6),
  ('R002', 'Hipertrofia push/pull/legs', 'intermedio', 8),
  ('R003', 'Powerlifting 5/3/1', 'avanzado', 12);

INSERT INTO socios VALUES
  ('S001', 'Ana Torres'),
  ('S002', 'Luis Romero'),
  ('S003', 'Marta Vidal');

INSERT INTO inscripciones VALUES
  (1, 'S001', 'R001', '2026-01-12'),
  (2, 'S002', 'R002', '2026-02-02'),
  (3, 'S003', 'R002', '2026-02-16');

INSERT INTO asistencias VALUES
  (1, '2026-01-13'),
  (2, '2026-02-03'),
  (2, '2026-02-05'),
  (3, '2026-02-17');
