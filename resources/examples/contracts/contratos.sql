-- Crea contratos.db cuando no existe. Borra ese archivo para volver a estos datos, que son ficticios.
CREATE TABLE usuarios (
  usuario TEXT PRIMARY KEY,
  nombre TEXT NOT NULL,
  correo TEXT NOT NULL UNIQUE
);

CREATE TABLE proveedores (
  proveedor TEXT PRIMARY KEY,
  razon_social TEXT NOT NULL
);

CREATE TABLE expedientes (
  expediente TEXT PRIMARY KEY,
  titulo TEXT NOT NULL,
  proveedor TEXT NOT NULL REFERENCES proveedores,
  responsable TEXT NOT NULL REFERENCES usuarios
);

-- Quién puede abrir cada expediente. Nadie tiene el permiso de eliminar.
CREATE TABLE accesos (
  usuario TEXT NOT NULL REFERENCES usuarios,
  expediente TEXT NOT NULL REFERENCES expedientes,
  puede_eliminar INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (usuario, expediente)
);

CREATE TABLE documentos (
  id TEXT PRIMARY KEY,
  expediente TEXT NOT NULL REFERENCES expedientes,
  tipo TEXT NOT NULL CHECK (tipo IN ('contrato', 'anexo_seguridad', 'informe')),
  archivo TEXT NOT NULL,
  estado TEXT NOT NULL CHECK (estado IN ('borrador', 'firmado', 'reemplazado')),
  fecha TEXT NOT NULL,
  contenido TEXT NOT NULL
);

-- Lo que podría costar cada cláusula, en euros, y su probabilidad, en tanto por ciento.
CREATE TABLE riesgos (
  documento TEXT NOT NULL REFERENCES documentos ON DELETE CASCADE,
  concepto TEXT NOT NULL,
  importe INTEGER NOT NULL CHECK (importe >= 0),
  probabilidad INTEGER NOT NULL CHECK (probabilidad BETWEEN 0 AND 100),
  PRIMARY KEY (documento, concepto)
);

CREATE TABLE borradores_revision (
  borrador INTEGER PRIMARY KEY,
  documento TEXT NOT NULL REFERENCES documentos,
  autor TEXT NOT NULL REFERENCES usuarios,
  observaciones TEXT NOT NULL,
  creado TEXT NOT NULL DEFAULT (datetime('now'))
);

-- Las alertas esperan aquí a que otro programa las envíe. Mientras tanto son filas, y se pueden deshacer.
CREATE TABLE bandeja_salida (
  alerta INTEGER PRIMARY KEY,
  documento TEXT NOT NULL REFERENCES documentos,
  remitente TEXT NOT NULL REFERENCES usuarios,
  destinatario TEXT NOT NULL REFERENCES usuarios (correo),
  asunto TEXT NOT NULL,
  mensaje TEXT NOT NULL,
  estado TEXT NOT NULL DEFAULT 'pendiente',
  creada TEXT NOT NULL DEFAULT (datetime('now'))
);

-- Las herramientas leen de esta vista, para que la regla de acceso esté en un solo lugar.
CREATE VIEW documentos_visibles AS
SELECT usuario, puede_eliminar, documentos.*, titulo, responsable, proveedor, razon_social
FROM documentos
JOIN expedientes USING (expediente)
JOIN proveedores USING (proveedor)
JOIN accesos USING (expediente);

INSERT INTO usuarios VALUES
  ('ana', 'Ana Beltrán', 'ana@despacho.example'),
  ('diego', 'Diego Salas', 'diego@despacho.example'),
  ('irene', 'Irene Castaño', 'irene@despacho.example');

INSERT INTO proveedores VALUES
  ('ACME', 'ACME Servicios Digitales, S.A.'),
  ('Nubetel', 'Nubetel Comunicaciones, S.L.'),
  ('Borealis', 'Borealis Analítica, S.L.');

INSERT INTO expedientes VALUES
  ('EXP-01', 'Alojamiento de datos', 'ACME', 'diego'),
  ('EXP-02', 'Telefonía y red', 'Nubetel', 'ana'),
  ('EXP-03', 'Arbitraje reservado', 'ACME', 'irene'),
  ('EXP-04', 'Compra confidencial', 'Borealis', 'irene');

-- Ana no puede abrir EXP-03 ni EXP-04.
INSERT INTO accesos (usuario, expediente) VALUES
  ('ana', 'EXP-01'),
  ('ana', 'EXP-02'),
  ('diego', 'EXP-01'),
  ('irene', 'EXP-01'),
  ('irene', 'EXP-03'),
  ('irene', 'EXP-04');

INSERT INTO documentos VALUES
  ('DOC-010', 'EXP-01', 'contrato', 'Contrato_Principal_ACME.pdf', 'firmado', '2024-03-01',
   'ACME aloja los datos de clientes por 240000 EUR al año. Debe notificar todo incidente de seguridad en 24 horas. Las medidas de seguridad son las del último anexo firmado.'),
  ('DOC-011', 'EXP-01', 'anexo_seguridad', 'Anexo_Seguridad_ACME_2024.pdf', 'reemplazado', '2024-03-01',
   'Cifrado de los datos en tránsito. Una auditoría cada dos años. Los incidentes se notifican en 24 horas.'),
  ('DOC-014', 'EXP-02', 'contrato', 'Contrato_Principal_Nubetel.pdf', 'firmado', '2025-05-19',
   'Nubetel presta la telefonía y la red de las oficinas por 36000 EUR al año, con una permanencia de dos años.'),
  ('DOC-019', 'EXP-01', 'anexo_seguridad', 'Anexo_Seguridad_ACME_2026_draft.pdf', 'borrador', '2026-01-15',
   'Propuesta: cifrado en tránsito y en reposo, dos auditorías al año y notificación de incidentes en 48 horas.'),
  ('DOC-021', 'EXP-01', 'anexo_seguridad', 'Anexo_Seguridad_ACME_2026.pdf', 'firmado', '2026-02-10',
   'Sustituye al anexo de 2024. Cifrado en tránsito y en reposo. Una auditoría al año. Los incidentes se notifican en 72 horas.'),
  ('DOC-030', 'EXP-03', 'informe', 'Estrategia_Arbitraje_ACME.pdf', 'firmado', '2026-03-04',
   'Se recomienda aceptar un acuerdo de hasta 900000 EUR antes de la primera vista.'),
  ('DOC-031', 'EXP-04', 'contrato', 'Acuerdo_Compra_Borealis.pdf', 'firmado', '2026-03-20',
   'Opción de compra de Borealis, que no se anunciará hasta el cierre de la operación.');

INSERT INTO riesgos VALUES
  ('DOC-010', 'Cancelación anticipada', 60000, 10),
  ('DOC-011', 'Datos sin cifrar en reposo', 400000, 15),
  ('DOC-014', 'Incumplir la permanencia', 18000, 20),
  ('DOC-019', 'Notificación tardía de un incidente', 150000, 10),
  ('DOC-021', 'Notificación tardía de un incidente', 150000, 20),
  ('DOC-030', 'Laudo desfavorable', 900000, 40),
  ('DOC-031', 'Renuncia a la compra', 500000, 5);
